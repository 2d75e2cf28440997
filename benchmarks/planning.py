"""Paths round obstacles against OMPL's RRTConnect, and the fastest timing against toppra's.

An argument is the number of problems of each family. docs/figures.md gives the method.
"""

import sys
import time
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np
import pybullet as pb
import toppra
from ompl import base, geometric, util

import legkin_ros as lk
from benchmarks.panda_scenes import FAMILIES, PlanningCase, cluttered, panda, problems
from benchmarks.report import Row, report
from legkin_ros.model.transforms import Array
from legkin_ros.motion.curve import lengths_along, subdivide
from legkin_ros.motion.detours import MARGIN
from legkin_ros.motion.planner import Move, Planner
from legkin_ros.motion.route import Present
from legkin_ros.motion.search import EDGE_STEP, Free, PathSearch
from legkin_ros.motion.targets import RefusedError
from legkin_ros.motion.timing import MotionLimits, TimeOptimal
from legkin_ros.sim.collision import CollisionChecker
from legkin_ros.sim.simulator import Simulator

EACH = 70  # problems of a family
LIMIT, PATIENCE = 1.0, 30.0  # s of CPU time in which a plan counts, and of real time to give up
PADDING = 0.001  # m, that PyBullet adds round every mesh of a URDF, whatever collisionMargin says
ARM = 7  # joints; any further one is the gripper's, and stays still


class PlanningRun(NamedTuple):
    """Seconds are of CPU time, and lengths in radians. A failure has the length infinity."""

    ours: float
    our_length: float
    theirs: float
    their_length: float
    whole: float  # for all of `move_to`
    move: Move | None


def length(path: Array | None) -> float:
    return np.inf if path is None else float(lengths_along(path, np.ones(1))[-1])


def search(robot: lk.Robot, free: Free, problem: PlanningCase) -> tuple[float, float]:
    bounds = np.array([problem.start, problem.start])
    bounds[:, :ARM] = robot.lower[:ARM], robot.upper[:ARM]
    began = time.process_time()
    searcher = PathSearch(free, bounds, np.ones(len(problem.start)), 0)
    path = searcher.find(problem.start, [problem.goal], time.monotonic() + PATIENCE)
    return time.process_time() - began, length(path)


def rrt_connect(robot: lk.Robot, free: Free, problem: PlanningCase) -> tuple[float, float]:
    """With a range of 1 rad, which is several times as fast here as its default."""
    space, bounds = base.RealVectorStateSpace(ARM), base.RealVectorBounds(ARM)
    start, goal, pose = space.allocState(), space.allocState(), problem.start.copy()
    for j in range(ARM):
        bounds.setLow(j, robot.lower[j] - 1e-3)  # an end may lie on a limit
        bounds.setHigh(j, robot.upper[j] + 1e-3)
        start[j], goal[j] = problem.start[j], problem.goal[j]
    space.setBounds(bounds)

    def valid(state: base.State) -> bool:
        pose[:ARM] = state[0:ARM]
        return free(pose)

    setup = geometric.SimpleSetup(space)
    setup.setStateValidityChecker(valid)
    setup.setStartAndGoalStates(start, goal)
    information = setup.getSpaceInformation()
    information.setStateValidityCheckingResolution(EDGE_STEP / space.getMaximumExtent())
    planner = geometric.RRTConnect(information)
    planner.setRange(1.0)
    setup.setPlanner(planner)
    setup.setup()
    began = time.process_time()
    setup.solve(PATIENCE)
    if not setup.haveExactSolutionPath():
        return time.process_time() - began, np.inf
    setup.simplifySolution()
    return time.process_time() - began, setup.getSolutionPath().length()


def whole_plan(
    robot: lk.Robot, collides: CollisionChecker, problem: PlanningCase
) -> tuple[float, Move | None]:
    planner, goal = (
        Planner(robot, collides),
        dict(zip(robot.joint_names[:ARM], problem.goal, strict=False)),
    )
    began = time.process_time()
    try:
        move = planner.move_to(Present.at_rest(problem.start), goal, timeout=PATIENCE)
    except RefusedError:
        move = None
    return time.process_time() - began, move


def trial(robot: lk.Robot, problem: PlanningCase) -> PlanningRun:
    collides = CollisionChecker(robot, problem.scene)
    free = collides.with_margin(MARGIN, [problem.start, problem.goal])
    both = *search(robot, free, problem), *rrt_connect(robot, free, problem)
    return PlanningRun(*both, *whole_plan(robot, collides, problem))


def least_gap(robot: lk.Robot, problem: PlanningCase, move: Move) -> float:
    """By PyBullet's distances between the moving links and the scene, every 0.005 rad."""
    with Simulator(robot, "pybullet", scene=problem.scene) as simulator:
        client, gaps, pose = simulator.engine.client, [1.0], problem.start.copy()
        way = subdivide(move.trajectory.positions, np.ones(1), 0.005)
        steps = lengths_along(way, np.ones(1)) // 0.005
        for q in way[np.unique(steps, return_index=True)[1]]:
            pose[:ARM] = q
            simulator.engine.place(pose, robot.base_pose)
            for body in range(1, len(problem.scene.objects) + 1):
                points = pb.getClosestPoints(0, body, 0.005, physicsClientId=client)
                gaps += [point[8] + PADDING for point in points if point[3] >= 0]
    return min(gaps)


def search_rows(robot: lk.Robot, cases: list[PlanningCase], trials: list[PlanningRun]) -> list[Row]:
    ours, our_length, theirs, their_length, whole = np.array([t[:5] for t in trials]).T
    solved = np.mean([t.move is not None and t.whole <= LIMIT for t in trials])
    speed, mean = np.median(theirs) / np.median(ours), theirs.mean() / ours.mean()
    both = np.isfinite(our_length + their_length)
    longer = our_length[both].sum() / their_length[both].sum()
    gaps = [least_gap(robot, case, t.move) for case, t in zip(cases, trials, strict=True) if t.move]
    times = f"median {np.median(whole) * 1e3:.0f} ms, worst {whole.max() * 1e3:.0f} ms"
    medians = f"{np.median(ours) * 1e3:.1f} against {np.median(theirs) * 1e3:.1f} ms"
    lengths = f"{our_length[both].mean():.2f} against {their_length[both].mean():.2f} rad"
    hits = sum(gap < 0 for gap in gaps)
    return [
        Row(
            f"move_to within 1 s, of {len(trials)}",
            f"{solved:.1%} ({times})",
            "99.5 %",
            solved >= 0.995,
        ),
        Row(
            "search and shortening, speed over OMPL's",
            f"{speed:.2f} times ({medians}); {mean:.2f} by the means",
            "2 times",
            speed >= 2,
        ),
        Row("path length over OMPL's", f"{longer:.3f} ({lengths})", "1", longer <= 1),
        Row(
            "paths that collide, by PyBullet",
            f"{hits} (the least gap is {min(gaps) * 1e3:.2f} mm)",
            "0",
            not hits,
        ),
    ]


def clutter_row(cases: list[PlanningCase], trials: list[PlanningRun]) -> Row:
    crowded = [cluttered(case, 10, seed) for seed, case in enumerate(cases)]
    plans = [whole_plan(panda(), CollisionChecker(panda(), case.scene), case) for case in crowded]
    ratio = sum(seconds for seconds, _ in plans) / sum(t.whole for t in trials)
    solved = sum(move is not None for _, move in plans)
    measured = f"{ratio:.1f} times ({solved} of {len(plans)} solved)"
    return Row("time with ten times the obstacles", measured, "10 times", ratio <= 10)


class Curve(toppra.interpolator.AbstractGeometricPath):
    """One of our curves, as toppra takes a path."""

    def __init__(self, curve):
        self._curve = curve

    def __call__(self, path_positions, order=0):
        return self._curve(path_positions, order)[..., :ARM]

    dof = ARM
    path_interval = np.array([0.0, 1.0])


def timing_row(moves: Iterable[Move]) -> Row:
    limits, ratios = MotionLimits.of(panda(), range(ARM)).capped(acceleration=10.0), []
    constraints = [
        toppra.constraint.JointVelocityConstraint(limits.speed),
        toppra.constraint.JointAccelerationConstraint(limits.acceleration),
    ]
    for curve in (curve for move in moves for curve in move.route.curves()):
        grid = np.linspace(0, 1, 8 * max(curve.spans, 16) + 1)
        peer = toppra.algorithm.TOPPRA(
            constraints, Curve(curve), grid, parametrizer="ParametrizeConstAccel"
        )
        ours = TimeOptimal(curve, limits.with_column()).least_time(limits.with_column())
        ratios.append(ours / peer.compute_trajectory().duration)
    measured = f"{np.median(ratios):.4f}, at worst {max(ratios):.4f}, on {len(ratios)} curves"
    return Row("fastest duration over toppra's", measured, "1.02", max(ratios) <= 1.02)


def main() -> int:
    util.setLogLevel(util.LOG_NONE)
    util.RNG.setSeed(1)
    each = int(sys.argv[1]) if sys.argv[1:] else EACH
    cases = [case for family in FAMILIES for case in islice(problems(family), each)]
    trials = [trial(panda(), case) for case in cases]
    rows = search_rows(panda(), cases, trials)
    rows.append(clutter_row(cases[::7], trials[::7]))
    rows.append(timing_row(t.move for t in trials[::7] if t.move))
    return report("Planning for the Panda", rows)


if __name__ == "__main__":
    sys.exit(main())
