"""Pick and place by friction alone, and slip in a long hold.  grasping.py [TRIES]

docs/figures.md gives the method.
"""

import math
import sys
from dataclasses import replace
from typing import NamedTuple

import numpy as np

import legkin_ros as lk
from benchmarks.panda_scenes import READY, panda
from benchmarks.report import Row, report
from legkin_ros.model.parts import Box
from legkin_ros.model.scene import Floor, Scene, SceneObject
from legkin_ros.model.transforms import Array, inverse, transform
from legkin_ros.sim.simulator import ENGINES

TRIES, HOLD = 50, 10.0  # and s
CUBE, MASS = 0.025, 0.02  # m, kg
TOLERANCE, MOST_SLIP = 0.006, 0.002  # m


class Arm(NamedTuple):
    robot: lk.Robot
    reach: tuple[float, float]  # m from the base, between which the cube lies
    height: float  # m, of the tip at the grasp
    jaw: float = 0.0  # m from the tip to a fixed jaw, along the tip's x; 0 if both jaws move


def arms() -> dict[str, Arm]:
    ready = dict(zip(panda().joint_names, READY, strict=True))
    return {
        "so101": Arm(lk.load("so101"), (0.17, 0.23), 0.015, jaw=0.018),
        "Panda": Arm(replace(panda(), home=ready), (0.4, 0.6), 0.0125),
    }


def attempt(arm: Arm, engine: str, seed: int, hold: float = 0.0) -> tuple[float, float]:
    """How far from its place the cube ends, and how far it slips in a `hold` of so many seconds.

    The first is infinite if the cube was not in the air, or if any goal was refused or failed.
    """
    random = np.random.default_rng(seed)
    yaw, reach = random.uniform(-0.6, 0.6), random.uniform(*arm.reach)
    turn = -math.copysign(0.15 / reach, yaw)  # it is carried 15 cm
    pick, place = (transform(rpy=(0, 0, a)) @ transform((reach, 0, 0)) for a in (yaw, yaw + turn))
    misplaced = transform((*random.uniform(-0.002, 0.002, 2), CUBE / 2))
    misplaced = misplaced @ transform(rpy=(0, 0, math.radians(random.uniform(-5, 5))))
    cube = SceneObject("cube", Box((CUBE,) * 3), pick @ misplaced, MASS, friction=1.0)
    with lk.connect(arm.robot, engine=engine, scene=Scene(Floor(), (cube,))) as robot:
        try:
            return _carry(robot, arm, pick[:2, 3], place[:2, 3], hold)
        except lk.JobError as error:
            print(f"{arm.robot.name}, {engine}, seed {seed}: {error}")
            return math.inf, math.inf


def _carry(
    robot: lk.Connection, arm: Arm, pick: Array, place: Array, hold: float
) -> tuple[float, float]:
    low, high, tip = arm.height, arm.height + 0.045, robot.robot.tips[0]

    def in_hand() -> Array:
        return (inverse(robot.true_pose(tip)) @ robot.true_pose("cube"))[:3, 3]

    robot.release()
    robot.move_to([*pick, high], direction="down")
    robot.move_line([*pick, low], direction="down")
    holding = robot.grip().holding
    robot.move_line([*pick, high], direction="down")
    before = in_hand()
    robot.sleep(hold)
    slip = float(np.linalg.norm(in_hand() - before))
    robot.move_to([*place, high], direction="down")
    carried = holding and robot.true_pose("cube")[2, 3] > 0.04
    # Closing has pushed the cube onto the fixed jaw, which must also let go of it before rising.
    across = robot.pose()[:2, 0] * (arm.jaw > 0)
    aim = place - (arm.jaw - CUBE / 2) * across
    robot.move_line([*aim, low], direction="down")
    robot.release()
    robot.move_through([[*place, low], [*place, high]], direction="down", blend=0.002)
    error = float(np.linalg.norm(robot.true_pose("cube")[:3, 3] - [*place, CUBE / 2]))
    return (error, slip) if carried else (math.inf, math.inf)


def rows(name: str, arm: Arm, engine: str, tries: int) -> list[Row]:
    results = [attempt(arm, engine, seed, HOLD * (seed == 0)) for seed in range(tries)]
    errors, slips = np.transpose(results)
    placed, slip = int((errors <= TOLERANCE).sum()), slips[0]
    spread = f"median {np.median(errors) * 1e3:.1f} mm, worst {errors.max() * 1e3:.1f} mm"
    what = f"{name} in {engine}:"
    return [
        Row(
            f"{what} within 6 mm", f"{placed} of {tries} ({spread})", "95 %", placed >= 0.95 * tries
        ),
        Row(f"{what} slip in 10 s", f"{slip * 1e3:.2f} mm", "2 mm", slip < MOST_SLIP),
    ]


def main() -> int:
    tries = int(sys.argv[1]) if sys.argv[1:] else TRIES
    table = [row for each in arms().items() for e in ENGINES for row in rows(*each, e, tries)]
    return report("Picking and placing a 25 mm cube", table)


if __name__ == "__main__":
    sys.exit(main())
