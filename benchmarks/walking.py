"""The trot, judged by the simulators' ground truth, and the cost of one control step."""

import math
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pybullet_data

import legkin_ros as lk
from benchmarks.report import Row, report
from legkin_ros.connection.walk_rig import WalkRig, simulate_walk
from legkin_ros.model.files import read_xml
from legkin_ros.sim.dynamics import InverseDynamics
from legkin_ros.sim.simulator import ENGINES, Simulator
from legkin_ros.sim.walk_record import Walk
from legkin_ros.walking.gait import Twist
from legkin_ros.walking.walker import PERIOD, Walker

SECONDS = 30.0
TARGET = "speed ±10 %, tilt < 10°, drift < 5 %"
# Forward, sideways, turning, shove.
FIGURES = {"a1": (1.5, 0.7, 2.0, 1.0), "quadruped": (1.0, 0.5, 2.0, 0.4)}
BARE = {
    "aliengo": "aliengo/aliengo.urdf",
    "mini_cheetah": "mini_cheetah/mini_cheetah.urdf",
    "laikago": "laikago/laikago_toes_zup.urdf",
}
FLIPPED = "flipped a1"


@dataclass(frozen=True)
class Case:
    robot: str
    engine: str
    twist: Twist
    shove: float = 0.0

    def __str__(self) -> str:
        names = "forward", "sideways", "turning", "shoved"
        values = zip(names, (*astuple(self.twist), self.shove), strict=True)
        return f"{self.robot}, {self.engine}: " + ", ".join(f"{n} {v:g}" for n, v in values if v)

    def walk(self, seconds: float, seed: int = 0) -> Walk:
        walker = Walker(load(self.robot), InverseDynamics(load(self.robot)))
        return simulate_walk(walker, self.twist, seconds, self.engine, shove=self.shove, seed=seed)


def top_cases() -> Iterator[Case]:
    for engine in ENGINES:
        for robot, (forward, sideways, turning, shove) in FIGURES.items():
            yield Case(robot, engine, Twist(forward))
            yield Case(robot, engine, Twist(sideways=sideways))
            yield Case(robot, engine, Twist(yaw_rate=turning))
            yield Case(robot, engine, Twist(0.5), shove)


def slower_cases() -> Iterator[Case]:
    for engine in ENGINES:
        for robot, (forward, sideways, turning, _) in FIGURES.items():
            for speed in (-forward / 2, 0.1, forward / 2):
                yield Case(robot, engine, Twist(speed))
            yield Case(robot, engine, Twist(sideways=-sideways / 2))
            yield Case(robot, engine, Twist(yaw_rate=-turning / 4))


def untuned_cases() -> Iterator[Case]:
    return (Case(robot, engine, Twist(0.5)) for engine in ENGINES for robot in (*BARE, FLIPPED))


@cache
def load(name: str) -> lk.Robot:
    data = Path(pybullet_data.getDataPath())
    if name != FLIPPED:
        return lk.load(data / BARE[name] if name in BARE else name)
    urdf = read_xml(data / "a1/a1.urdf")
    for mesh in urdf.iter("mesh"):
        mesh.set("filename", str(data / "a1/meshes" / Path(mesh.get("filename")).name))
    random = np.random.default_rng(1)
    for joint in urdf.findall("joint[@type='revolute']"):
        if random.random() < 0.5:
            axis, limit = joint.find("axis"), joint.find("limit")
            axis.set("xyz", " ".join(str(-float(v)) for v in axis.get("xyz").split()))
            lower, upper = float(limit.get("lower")), float(limit.get("upper"))
            limit.attrib.update({"lower": str(-upper), "upper": str(-lower)})
    with tempfile.TemporaryDirectory() as folder:
        urdf.getroottree().write(f"{folder}/flipped.urdf")
        return lk.load(f"{folder}/flipped.urdf")


def judge(what: str, walk: Walk) -> Row:
    """Turning on the spot covers no distance, so there speed and drift are those of the yaw."""
    asked = np.array(astuple(walk.asked))
    errors = walk.mean_velocity - asked
    if asked[:2].any():
        speed = np.linalg.norm(errors[:2]) / np.linalg.norm(asked[:2])
        drift = walk.drift / walk.distance
    else:
        speed = abs(errors[2] / asked[2])
        drift = walk.yaw_drift / abs(walk.poses[-1, 5] - walk.poses[0, 5])
    tilt = math.degrees(walk.max_tilt)
    measured = f"speed off {speed:.1%}, tilt {tilt:.1f}°, drift {drift:.1%}"
    if walk.fell:
        return Row(what, f"fell after {walk.times[-1]:.1f} s", TARGET, False)
    return Row(what, measured, TARGET, bool(speed < 0.1 and tilt < 10 and drift < 0.05))


def falls_when_halted(robot: str, twist: Twist, moment: float) -> bool:
    """The walker stops dead at this share of a stride."""
    with Simulator(load(robot)) as simulator:
        rig = WalkRig(Walker(simulator.robot, simulator.dynamics), simulator)
        rig.run(0.5)
        rig.run(2.0 + moment * rig.walker.gait.period, twist)
        rig.controller.run(1.5)
        return bool(np.abs(rig.body_pose()[3:5]).max() > 0.5)


def halts(robot: str, share: float) -> Row:
    """At six moments of a stride, at a share of the top speeds."""
    forward, sideways, *_ = FIGURES[robot]
    falls = [
        sum(falls_when_halted(robot, twist, moment / 6) for moment in range(6))
        for twist in (Twist(share * forward), Twist(sideways=share * sideways))
    ]
    what = f"{robot}, mujoco: halted at {share:.0%} of top speed"
    measured = "fell {} of 6 times forward, {} of 6 sideways".format(*falls)
    return Row(what, measured, "no fall", not any(falls))


def sprint(engine: str, seconds: float) -> Row:
    """The A1 at 2.5 m/s, which its gait's settings have to allow."""
    walker = Walker(load("a1"), InverseDynamics(load("a1")))
    walker.set_gait(max_forward=2.5)
    return judge(f"a1, {engine}: forward 2.5", simulate_walk(walker, Twist(2.5), seconds, engine))


def step_cost() -> Row:
    """Both sensors in and a trajectory out, as the median over 5 s of trotting."""
    walker, costs = Walker(load("a1"), InverseDynamics(load("a1"))), []
    with Simulator(walker.legs.robot) as simulator:
        rig = WalkRig(walker, simulator)
        rig.run(0.5)
        rig.run(2.0, Twist(1.0))
        for _ in range(500):
            state, imu, command = simulator.read(), simulator.imu(), rig.controller.command
            start = time.perf_counter()
            walker.drive(state.time, Twist(1.0))
            walker.sense_imu(imu)
            walker.sense_joints(state.time, *(row[walker.legs.indices] for row in state[1:]))
            trajectory = walker.step(state.time, command)
            costs.append(time.perf_counter() - start)
            assert trajectory is not None
            rig.controller.submit(trajectory, "walk:")
            rig.controller.run(PERIOD)
    cost = float(np.median(costs))
    measured = f"{cost * 1e6:.0f} µs, {cost / PERIOD:.1%} of the period"
    return Row("one control step", measured, "< 10 %", cost < PERIOD / 10)


def main() -> int:
    cases = [*top_cases(), *slower_cases(), *untuned_cases()]
    rows = [judge(str(case), case.walk(SECONDS, seed)) for seed, case in enumerate(cases)]
    rows += [sprint(engine, SECONDS) for engine in ENGINES]
    rows += [halts(robot, share) for robot in FIGURES for share in (0.5, 1.0)]
    return report(f"Walking, {SECONDS:.0f} s each (m/s, rad/s)", [*rows, step_cost()])


if __name__ == "__main__":
    sys.exit(main())
