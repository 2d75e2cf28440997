"""How often, and how fast beside placo, a position with a direction is solved.

Runs in the peers' environment (requirements/peers.txt). docs/figures.md gives the method.
"""

import math
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import placo
import pybullet_data

import legkin_ros as lk
from benchmarks.kinematics import METRES, RADIANS, at_least, chains, make_case
from benchmarks.kinematics_peers import IkCase, pinocchio_fk
from benchmarks.report import Row, report
from legkin_ros.model.transforms import Array
from legkin_ros.sim.quiet import silenced

TARGETS, RACED, LAP, ROUNDS = 10_000, 500, 50, 3
STARTS, STEPS = 20, 30

Solve = Callable[[Array, Array], Array]


def arms() -> dict[str, lk.Chain]:
    four = [{"d": 0.077, "alpha": 90}, {"a": 0.13}, {"a": 0.124}, {"a": 0.126}]
    limits = {"lower": -110, "upper": 110}
    xarm = lk.load(Path(pybullet_data.getDataPath(), "xarm/xarm6_robot.urdf"))
    others = chains()
    return {
        "four joints": lk.Chain(lk.from_dh([row | limits for row in four], degrees=True)),
        "SO-101": lk.Chain(lk.load("so101")),
        "xArm6": lk.Chain(xarm, "link6"),
        **{name: others[name] for name in ("UR5", "iiwa", "Panda")},
    }


def aims(case: IkCase, q: Array) -> tuple[Array, Array]:
    """The tool's positions and directions, by Pinocchio's FK."""
    fk = pinocchio_fk(case.urdf, case.chain.tip)
    poses = np.array([fk(row).homogeneous for row in q])
    return poses[:, :3, 3].copy(), poses[:, :3, :3] @ case.chain.axis


def solved(case: IkCase, q: Array, points: Array, ways: Array) -> float:
    reached, pointing = aims(case, q)
    within = ((case.chain.lower - 1e-9 <= q) & (q <= case.chain.upper + 1e-9)).all(axis=1)
    near = np.linalg.norm(reached - points, axis=1) <= METRES
    return float((within & near & (np.linalg.norm(pointing - ways, axis=1) <= RADIANS)).mean())


def with_restarts(case: IkCase) -> Solve:
    """placo's position and axis tasks, stepped until they are met, from up to 20 starts."""
    chain = case.chain
    with silenced():
        robot = placo.RobotWrapper(str(case.urdf), placo.Flags.ignore_collisions)
    solver = placo.KinematicsSolver(robot)
    solver.mask_fbase(True)
    solver.enable_joint_limits(True)
    position = solver.add_position_task(chain.tip, np.zeros(3))
    position.configure("position", "soft", 1.0)
    axis = solver.add_axisalign_task(chain.tip, np.array(chain.axis), np.array([0.0, 0, 1]))
    axis.configure("axis", "soft", 0.01)
    solver.add_regularization_task(1e-7)
    starts = [case.seed.tolist(), *chain.sample(STARTS - 1, 1).tolist()]
    names, tool = chain.joint_names, chain.axis

    def solve(point: Array, way: Array) -> Array:
        position.target_world, axis.targetAxis_world = point, way
        for start in starts:
            for name, value in zip(names, start, strict=True):
                robot.set_joint(name, value)
            robot.update_kinematics()
            for _ in range(STEPS):
                solver.solve(True)
                robot.update_kinematics()
                pose = robot.get_T_world_frame(chain.tip)
                if math.dist(pose[:3, 3], point) <= METRES and (
                    math.dist(pose[:3, :3] @ tool, way) <= RADIANS
                ):
                    return np.array([robot.get_joint(name) for name in names])
        return case.seed

    return solve


def race_rows(case: IkCase) -> list[Row]:
    """The solvers take turns in short laps, and each lap's least CPU time counts."""
    ik, seed = case.chain.ik, case.seed
    points, ways = aims(case, case.chain.sample(RACED))
    solvers: dict[str, Solve] = {
        "legkin_ros": lambda point, way: ik(point, seed, direction=way).q,
        "placo with restarts": with_restarts(case),
    }
    targets, laps = list(zip(points, ways, strict=True)), range(0, RACED, LAP)
    times = {name: dict.fromkeys(laps, math.inf) for name in solvers}
    answers = {name: np.empty((RACED, len(seed))) for name in solvers}
    for lap in [*laps] * ROUNDS:
        for name, solve in solvers.items():
            start = time.process_time()
            found = [solve(point, way) for point, way in targets[lap : lap + LAP]]
            times[name][lap] = min(times[name][lap], time.process_time() - start)
            answers[name][lap : lap + LAP] = found
    each = {name: 1e6 * sum(times[name].values()) / RACED for name in solvers}
    rows = [
        Row(f"SO-101: {name}", f"{each[name]:.1f} µs, {solved(case, q, points, ways):.1%} solved")
        for name, q in answers.items()
    ]
    ours, theirs = each.values()
    return [*rows, at_least("SO-101: speed over placo", theirs / ours, 50)]


def success_row(name: str, case: IkCase) -> Row:
    points, ways = aims(case, case.chain.sample(TARGETS))
    share = solved(case, case.chain.ik_batch(points, case.seed, direction=ways).q, points, ways)
    what = f"{name} ({len(case.seed)} joints, {case.chain.method_for(directions=True)})"
    return Row(what, f"{share:.2%} of {TARGETS:,} solved", "99.9%", share >= 0.999)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        cases = {
            name: make_case(chain, Path(folder, f"arm{number}.urdf"))
            for number, (name, chain) in enumerate(arms().items())
        }
        rows = [success_row(name, case) for name, case in cases.items()]
        rows += race_rows(cases["SO-101"])
    return report("Directions", rows)


if __name__ == "__main__":
    sys.exit(main())
