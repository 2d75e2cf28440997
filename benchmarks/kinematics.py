"""Speed and success of IK and FK beside other solvers, and how batches scale.

Runs in the peers' environment (requirements/peers.txt). docs/figures.md gives the method.
"""

import math
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pybullet_data
from scipy.spatial.transform import Rotation

import legkin_ros as lk
from benchmarks import kinematics_peers as peers
from benchmarks.kinematics_peers import IkCase, Solver
from benchmarks.report import Row, report
from legkin_ros.kinematics.parallel import cores
from legkin_ros.model.parts import Link
from legkin_ros.model.urdf.write import to_urdf

TARGETS, LAP, ROUNDS = 1000, 20, 7
METRES, RADIANS = 1e-5, 1e-4

OURS, TOOLBOX, EAIK = "legkin_ros", "roboticstoolbox", "EAIK with a limit filter"
PEERS = {
    TOOLBOX: peers.toolbox,
    EAIK: peers.eaik,
    "ssik": peers.ssik,
    "OptIK": peers.opt_ik,
    "PyBullet": peers.bullet,
}
UNABLE = {"A1 leg": ["ssik"], "iiwa": [EAIK], "Panda": [EAIK]}
FASTEST = "the fastest peer"
SPEED_UPS = {
    "A1 leg": {EAIK: 5, TOOLBOX: 9},
    "iiwa": {FASTEST: 6},
    "Panda": {FASTEST: 6},
    "UR5": {EAIK: 3},
}


def chains() -> dict[str, lk.Chain]:
    data = Path(pybullet_data.getDataPath())
    ur5 = [
        {"d": 0.089159, "alpha": 90},
        {"a": -0.425},
        {"a": -0.39225},
        {"d": 0.10915, "alpha": 90},
        {"d": 0.09465, "alpha": -90},
        {"d": 0.0823},
    ]
    limits = {"lower": -360, "upper": 360}
    return {
        "A1 leg": lk.Chain(lk.load("a1"), "FR_toe"),
        "iiwa": lk.Chain(lk.load(data / "kuka_iiwa/model.urdf"), "lbr_iiwa_link_7"),
        "Panda": lk.Chain(lk.load(data / "franka_panda/panda.urdf"), "panda_link8"),
        "UR5": lk.Chain(lk.from_dh([row | limits for row in ur5], degrees=True)),
    }


def make_case(chain: lk.Chain, urdf: Path) -> IkCase:
    path = {joint.name: joint for joint in chain.robot.path(chain.tip)}
    links = {name: Link(name) for name in chain.link_names}
    urdf.write_text(to_urdf(replace(chain.robot, links=links, joints=path)))
    fk = peers.pinocchio_fk(urdf, chain.tip)
    poses = np.array([fk(q).homogeneous for q in chain.sample(TARGETS)])
    return IkCase(chain, urdf, poses, position_only=len(chain.joint_names) == 3)


def ours(case: IkCase) -> Solver:
    ik, seed = case.chain.ik, case.seed
    targets = case.poses[:, :3, 3].copy() if case.position_only else case.poses
    return lambda target: ik(target, seed).q, list(targets)


def success(case: IkCase, solver: Solver) -> float:
    """The fraction of answers that are within the limits and, by Pinocchio's FK, the tolerance."""
    (solve, targets), chain = solver, case.chain
    fk, good = peers.pinocchio_fk(case.urdf, chain.tip), 0
    for target, pose in zip(targets, case.poses, strict=True):
        if (answer := solve(target)) is None:
            continue
        q = np.array(answer)
        reached = fk(q).homogeneous
        angle = Rotation.from_matrix(reached[:3, :3].T @ pose[:3, :3]).magnitude()
        good += (
            np.all((chain.lower - 1e-9 <= q) & (q <= chain.upper + 1e-9))
            and math.dist(reached[:3, 3], pose[:3, 3]) <= METRES
            and (case.position_only or angle <= RADIANS)
        )
    return good / len(targets)


def race(jobs: Mapping[Any, Callable[[], object]], rounds: int = ROUNDS) -> dict[Any, float]:
    """Each job's least time in µs. They take turns, so that a busy spell falls on all alike."""
    times = dict.fromkeys(jobs, math.inf)
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name] = min(times[name], 1e6 * (time.perf_counter() - start))
    return times


def per_call(solvers: Mapping[str, Solver]) -> dict[str, float]:
    """The mean µs of a call. Short laps give each a fair chance of an undisturbed round."""

    def run(solve: Callable[[Any], object], targets: Any) -> None:
        for target in targets:
            solve(target)

    laps = range(0, TARGETS, LAP)
    times = race(
        {
            (name, lap): partial(run, solve, targets[lap : lap + LAP])
            for name, (solve, targets) in solvers.items()
            for lap in laps
        }
    )
    return {name: sum(times[name, lap] for lap in laps) / TARGETS for name in solvers}


def at_least(what: str, ratio: float, least: float) -> Row:
    return Row(what, f"{ratio:.1f} times", f"at least {least:g}", ratio >= least)


def at_most(what: str, ratio: float, most: float) -> Row:
    return Row(what, f"{ratio:.1f} times", f"at most {most:g}", ratio <= most)


def ik_rows(name: str, case: IkCase) -> list[Row]:
    makers = {OURS: ours} | {p: make for p, make in PEERS.items() if p not in UNABLE.get(name, [])}
    solvers = {solver: make(case) for solver, make in makers.items()}
    solved = {solver: success(case, solvers[solver]) for solver in solvers}
    times = per_call(solvers)
    rows = [
        Row(f"{name}: {solver}", f"{times[solver]:.2f} µs, {solved[solver]:.1%} solved")
        for solver in solvers
    ]
    rows[0] = replace(rows[0], target="99.9% solved", met=solved[OURS] >= 0.999)
    times[FASTEST] = min(times[solver] for solver in solvers if solver != OURS)
    for peer, least in SPEED_UPS[name].items():
        rows.append(at_least(f"{name}: speed over {peer}", times[peer] / times[OURS], least))
    if case.position_only:
        targets = case.chain.fk(case.chain.sample(100_000))[:, :3, 3].copy()
        each = race({0: partial(case.chain.ik_batch, targets, case.seed)}, 30)[0] / len(targets)
        rows.append(Row(f"{name}: a target in a batch of 100,000", f"{each:.3f} µs"))
        rows.append(at_least(f"{name}: a batch's speed over {EAIK}", times[EAIK] / each, 50))
    return rows


def fk_row(name: str, case: IkCase) -> Row:
    q = list(case.chain.sample(TARGETS))
    theirs = peers.pinocchio_fk(case.urdf, case.chain.tip)
    mine, other = per_call({OURS: (case.chain.fk, q), "Pinocchio": (theirs, q)}).values()
    return at_most(f"{name}: FK takes {mine:.2f} µs, Pinocchio's {other:.2f}", mine / other, 2)


def scaling_rows(name: str, case: IkCase, count: int) -> list[Row]:
    chain = case.chain
    poses = chain.fk(chain.sample(10 * count))
    targets = poses[:, :3, 3].copy() if case.position_only else poses
    small, large = (partial(chain.ik_batch, part, case.seed) for part in (targets[:count], targets))

    def tenfold() -> None:  # as long as the large batch, and so as likely to be disturbed
        for _ in range(10):
            small()

    def peak(job: Callable[[], object]) -> int:
        tracemalloc.start()
        job()
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    def busy_cores() -> float:
        cpu, wall = time.process_time(), time.perf_counter()
        large()
        return (time.process_time() - cpu) / (time.perf_counter() - wall)

    times = race({"small": tenfold, "large": large})
    busy, enough = max(busy_cores() for _ in range(3)), 0.75 * cores()
    what = f"{name}: {10 * count:,} targets over {count:,}"
    return [
        at_most(f"{what}, in time", 10 * times["large"] / times["small"], 11),
        at_most(f"{what}, in memory", peak(large) / peak(small), 11),
        Row(
            f"{name}: busy cores", f"{busy:.2f} of {cores()}", f"at least {enough}", busy >= enough
        ),
    ]


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        cases = {
            name: make_case(chain, Path(folder, f"arm{number}.urdf"))
            for number, (name, chain) in enumerate(chains().items())
        }
        rows = [row for name, case in cases.items() for row in ik_rows(name, case)]
        rows += [fk_row(name, case) for name, case in cases.items()]
    rows += scaling_rows("A1 leg", cases["A1 leg"], 100_000)
    rows += scaling_rows("iiwa", cases["iiwa"], 10_000)
    return report("Kinematics", rows)


if __name__ == "__main__":
    sys.exit(main())
