"""Moves: each is a path of the joints, which is timed and then checked whole."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from legkin_ros.errors import LegkinError
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion import streams
from legkin_ros.motion.clearance import Clearance, Collides
from legkin_ros.motion.corners import Stretch, joined, most_reach
from legkin_ros.motion.detours import TIMEOUT, Detours, check_search
from legkin_ros.motion.home import way_home
from legkin_ros.motion.line import CartesianLine
from legkin_ros.motion.line_solver import LineSolver
from legkin_ros.motion.pace import Pace, check_pace, time_path
from legkin_ros.motion.rest import brake_time, stopping_point
from legkin_ros.motion.route import JointPath, Present
from legkin_ros.motion.solver import Solution, Solver
from legkin_ros.motion.streams import STREAM_STEP
from legkin_ros.motion.targets import Outcome, RefusedError, Target
from legkin_ros.motion.trajectory import Trajectory

SPEED = 0.25  # m/s, a tip's peak in a move with no duration
BLEND = 0.01  # m from a waypoint, within which its corner is rounded
MAX_WAYPOINTS = 1000
STREAM_SPEED = 1.0  # m/s, at which a tip chases streamed targets

_TOLERANCE = 2e-6  # m; the line of an arm that is planar only to a file's rounding needs some
_MOVE_STEP = 0.005  # rad between solved knots
_ATTEMPTS = 3  # paths of a search that may fail the last check
_LEAST_BLEND = 1e-5  # m
_PAST_LIMIT = 0.01  # rad by which a goal, such as a measured pose, is eased inside its limits
_MOST_TURNING = 1000.0  # rad in one move of a joint with no limits

# All the robot's joints in the order of `joint_names`, or some of them by name.
JointGoal = ArrayLike | Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Move:
    """A planned move."""

    trajectory: Trajectory
    solution: Solution  # where it ends
    route: JointPath
    # For each target, a line that ends on it and can judge a miss.
    aims: Sequence[CartesianLine] = ()


class Planner:
    """Every method either plans for all the tips or raises, and moves nothing itself.

    They raise `RefusedError` for a move that cannot be made, and `LegkinError` for bad input.
    Targets are in the base frame, and `present` is the command that the move takes over from.

    Args:
        robot: what moves.
        collides: a `CollisionChecker`, or None to check no collisions.
        speed: m/s, a tip's peak in a move with no duration.
        stream_speed: m/s, at which a tip chases streamed targets.
    """

    def __init__(
        self,
        robot: Robot,
        collides: Collides | None = None,
        speed: float = SPEED,
        stream_speed: float = STREAM_SPEED,
    ) -> None:
        for name, value in (("speed", speed), ("stream_speed", stream_speed)):
            if not 1e-4 <= value < math.inf:
                raise LegkinError(
                    f"{name} must be a finite speed of 0.0001 m/s or more, not {value}"
                )
        self.robot, self.solver = robot, Solver(robot, _TOLERANCE)
        self._speed, self._stream_speed = speed, stream_speed
        self.collides, self._clearance = collides, Clearance(robot, collides)
        self._detours = Detours(self.solver, self._clearance)
        self._lines = LineSolver(self.solver)
        self._knees = self._lines.knees

    def joints_of(self, tips: Sequence[str]) -> list[int]:
        """The indices, among the robot's joints, of those that move the links `tips`."""
        limbs = self.solver.limbs(tuple(tips))
        return sorted(joint for limb, _ in limbs for joint in limb.indices.tolist())

    def move(
        self,
        present: Present,
        targets: Sequence[Target],
        duration: float = 0.0,
        pace: Pace = "smooth",
    ) -> Move:
        """Each tip along a straight line, from rest to rest, after braking if it is moving.

        A `duration` of zero seconds asks for an easy pace; one that is too short for the joints'
        limits is stretched. `pace` is "smooth" (minimum jerk) or "fastest" (time-optimal).
        """
        check_pace(duration, pace)
        start = stopping_point(self.robot, present.position, present.velocity)
        path = self._lines.path(start, targets, _MOVE_STEP)
        trajectory, note = self._timed(present, path, duration, pace)
        return Move(trajectory, self._solution(start, path, path.lines, note), path, path.lines)

    def move_joints(
        self, present: Present, goal_q: JointGoal, duration: float = 0.0, pace: Pace = "smooth"
    ) -> Move:
        """Along a straight line in joint space to `goal_q` (rad, or m for a slide).

        A mapping of names to positions moves only those joints. The rest is as for `move`.
        """
        check_pace(duration, pace)
        start = stopping_point(self.robot, present.position, present.velocity)
        indices, goal = self._joint_goal(start, goal_q)
        path = JointPath.through(self.solver, indices, [np.array([start, goal])])
        trajectory, note = self._timed(present, path, duration, pace)
        return Move(trajectory, self._solution(start, path, (), note), path)

    def move_to(
        self,
        present: Present,
        goal: Sequence[Target] | JointGoal,
        duration: float = 0.0,
        pace: Pace = "smooth",
        *,
        timeout: float = TIMEOUT,
        seed: int = 0,
    ) -> Move:
        """To targets, or to joints as for `move_joints`, by any way that is free of collisions.

        The search gives up after `timeout` seconds, and the same `seed` finds the same way. The
        rest is as for `move`.
        """
        check_pace(duration, pace)
        check_search(timeout, seed)
        start = stopping_point(self.robot, present.position, present.velocity)
        targets: Sequence[Target] = ()
        if isinstance(goal, Sequence) and goal and isinstance(goal[0], Target):
            targets = self.solver.in_base("", cast(Sequence[Target], goal))
            goals = self._detours.goals(start, targets)
            limbs = self.solver.limbs(tuple(target.tip for target in targets))
            indices = np.concatenate([limb.indices for limb, _ in limbs])
        else:
            indices, *goals = self._joint_goal(start, cast(JointGoal, goal))
        ways, tips = (
            self._detours.corners(start, goals, indices, timeout, seed),
            [self.solver.chain(target.tip).tip for target in targets],
        )
        for attempt in range(_ATTEMPTS, 0, -1):
            path = JointPath.through(self.solver, indices, self._detours.rounded(next(ways)), tips)
            try:
                trajectory, note = self._timed(present, path, duration, pace)
                break
            except RefusedError:  # a limb that is under way, or the curve's own rounding
                if attempt == 1:
                    raise
        lines = self._lines.lines(start, path.end(start), targets)
        return Move(trajectory, self._solution(start, path, lines, note), path, lines)

    def move_through(
        self,
        present: Present,
        waypoints: Sequence[Target],
        duration: float = 0.0,
        pace: Pace = "smooth",
        *,
        blend: float = BLEND,
    ) -> Move:
        """One tip along straight lines through `waypoints`, to rest at the last.

        Each corner is rounded within `blend` metres of it; with zero the tip stops at each. The
        rest is as for `move`.
        """
        check_pace(duration, pace)
        if not 0 <= blend < math.inf:
            raise LegkinError(f"a blend must be 0 m or more, not {blend}")
        if not 0 < len(waypoints) <= MAX_WAYPOINTS:
            raise LegkinError(f"give 1 to {MAX_WAYPOINTS} waypoints, not {len(waypoints)}")
        if len(tips := {self.solver.chain(waypoint.tip).tip for waypoint in waypoints}) > 1:
            raise LegkinError(f"waypoints are for one tip, not for {' and '.join(sorted(tips))}")
        if len(waypoints) == 1:
            return self.move(present, waypoints, duration, pace)
        start = stopping_point(self.robot, present.position, present.velocity)
        stretches, blends, here = [], [], start
        for number, waypoint in enumerate(waypoints, 1):
            try:
                line = self._lines.path(here, [waypoint], _MOVE_STEP)
            except RefusedError as error:
                raise RefusedError(error.status, f"waypoint {number}: {error}") from None
            q = np.tile(here, (len(line.s) + 1, 1))
            q[1:, line.indices] = line.q
            stretches.append(Stretch(np.append(0.0, line.s) * line.extent, q))
            blends.append(0.0 if line.swings else blend)
            here = q[-1]
        reaches = np.minimum(blends[1:], [most_reach(*pair) for pair in pairwise(stretches)])
        parts = joined(
            stretches, [r if r > _LEAST_BLEND else 0.0 for r in reaches], self.solver.units
        )
        parts = [np.clip(part, self.robot.lower, self.robot.upper) for part in parts]
        path = JointPath.through(self.solver, line.indices, parts, list(tips))
        trajectory, note = self._timed(present, replace(path, rounded=blend > 0), duration, pace)
        return Move(trajectory, self._solution(start, path, line.lines, note), path, line.lines)

    def home(
        self, present: Present, kept: Collection[int] = (), measured: Array | None = None
    ) -> tuple[Trajectory, str]:
        """As `way_home`: slowly to the home pose, but for the joints with the indices `kept`."""
        return way_home(self.solver, self._clearance, present, kept, measured)

    def brake(self, present: Present, route: JointPath) -> Trajectory:
        """Bring the joints of `route` to rest, as a move along it would first do."""
        stop = stopping_point(self.robot, present.position, present.velocity)[None, route.indices]
        self._check_braking(present, route, stop[0])
        seconds = np.array([brake_time(self.robot, present.velocity)])
        return Trajectory(route.joint_names, seconds, stop, 0 * stop, 0 * stop)

    def chase(self, present: Present, targets: Sequence[Target], horizon: float) -> Trajectory:
        """Towards streamed targets at an even speed, to be there in `horizon` seconds or later.

        It neither brakes nor eases in, unless the joints have acceleration limits, since the next
        one will replace it in mid-flight.
        """
        streams.check_fresh(present)
        path = self._lines.path(present.position, targets, STREAM_STEP)
        return streams.chase(present, path, self._clearance, horizon, self._stream_speed)

    def jog(
        self, present: Present, velocity: ArrayLike, tip: str = "", frame: str = ""
    ) -> tuple[Trajectory, str]:
        """Move `tip` at a velocity for 0.2 s and then brake, short of limits and obstacles.

        Args:
            present: the command to take over from.
            velocity: m/s (3,), and perhaps then rad/s (6,). Joints that the travel leaves free
                turn the tip as asked, or hold its orientation. It is cut to `stream_speed`.
            tip: any link; empty for the robot's only tip.
            frame: the link along whose axes the velocity is given; empty for the base.

        Returns:
            The trajectory, and what it stops short of, or "".
        """
        twist = _twist(velocity)
        twist /= max(math.hypot(*twist[:3]) / self._stream_speed, 1.0)
        [(limb, _)] = self.solver.limbs((tip,))
        chain, axes = limb.chains[0], self.solver.chain(frame or self.robot.root)
        streams.check_fresh(present)

        def in_base(q: Array) -> Array:
            pose = present.position.copy()
            pose[chain.indices] = q
            return (twist.reshape(2, 3) @ axes.fk(pose[axes.indices])[:3, :3].T).ravel()

        return streams.jog(present, chain, limb.units, in_base, self._clearance)

    def _joint_goal(self, start: Array, goal_q: JointGoal) -> tuple[NDArray[np.intp], Array]:
        """The joints that are given, and all the robot's joints at the goal."""
        robot = self.robot
        names = list(goal_q) if isinstance(goal_q, Mapping) else robot.joint_names
        given = list(goal_q.values()) if isinstance(goal_q, Mapping) else goal_q
        try:
            values = np.array(given, dtype=float)
        except (TypeError, ValueError):
            raise LegkinError(f"joint positions must be numbers, not {given!r:.80}") from None
        if not names:
            raise LegkinError("no joint is named; give at least one")
        if values.shape != (len(names),):
            raise LegkinError(
                f"{values.size} positions were given for {len(names)} joints: {', '.join(names)}"
            )
        indices = np.array([robot.index(name) for name in names], dtype=np.intp)
        goal = self.solver.with_joints(start, names, values.tolist())
        within = np.clip(goal, robot.lower, robot.upper)
        for i in np.flatnonzero(np.abs(goal - within) > _PAST_LIMIT * self.solver.units):
            raise RefusedError(
                Outcome.JOINT_LIMIT,
                f"{robot.joint_names[i]} cannot go to {goal[i]:.4g}; its limits are "
                f"{robot.lower[i]:.4g} to {robot.upper[i]:.4g}",
            )
        if np.abs((within - start) / self.solver.units).max() > _MOST_TURNING:
            raise LegkinError(f"a joint can go at most {_MOST_TURNING:g} rad in one move")
        return indices, within

    def _timed(
        self, present: Present, path: JointPath, duration: float, pace: Pace
    ) -> tuple[Trajectory, str]:
        """The path, timed and checked; and a note if it takes longer than was asked."""
        brakes = bool(present.velocity[path.indices].any())
        lead = brake_time(self.robot, present.velocity) if brakes else 0.0
        trajectory, s = time_path(path, lead, duration, pace, self._speed)
        if brakes:
            # The joints do not stay there, so where other limbs will be later does not count.
            self._check_braking(replace(present, running=()), path, path.start)
        self._clearance.check(present, path, path.start, trajectory.times, s, trajectory.positions)
        if duration and (seconds := trajectory.duration) > duration + 1e-3:
            note = f"takes {seconds:.3f} s, not {duration:g} s, to stay within the joints' limits"
            return trajectory, note
        return trajectory, ""

    def _check_braking(self, present: Present, path: JointPath, stop: Array) -> None:
        """Braking leaves the running move's line, and so what was checked of it."""
        moving = present.position[path.indices]
        count = int(np.abs((stop - moving) / path.units).max() / STREAM_STEP) + 2
        way = np.linspace(moving, stop, count)
        for j, name in enumerate(path.joint_names):
            if name in self._knees and self._knees[name].first_straightening(way[:, j]):
                raise RefusedError(
                    Outcome.BUSY, f"braking now would straighten {name}; try again once it is still"
                )
        times = np.linspace(0, brake_time(self.robot, present.velocity), count)
        self._clearance.check(present, path, moving, times, np.zeros(count), way)

    def _solution(
        self, start: Array, path: JointPath, lines: Sequence[CartesianLine], note: str
    ) -> Solution:
        poses = self.solver.poses([line.tip for line in lines], path.end(start))
        misses = [line.miss(pose) for line, pose in zip(lines, poses, strict=True)]
        errors, angles = [miss[0] for miss in misses], [miss[1] for miss in misses]
        return Solution(Outcome.OK, note, path.joint_names, path.q[-1].tolist(), errors, angles)


def _twist(velocity: ArrayLike) -> Array:
    try:
        values = np.array(velocity, dtype=float)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.shape not in ((3,), (6,)) or not (np.abs(values) < 1e6).all():
        raise LegkinError(f"a velocity is 3 or 6 finite numbers, not {velocity!r:.80}")
    return np.append(values, np.zeros(6 - len(values)))
