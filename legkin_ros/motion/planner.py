"""Moves: each is a path of the joints, which is timed and then checked whole."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from legkin_ros.errors import LegkinError
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.clearance import Clearance, Collides
from legkin_ros.motion.curve import SPACING, subdivide
from legkin_ros.motion.knees import MARGIN, find_knees
from legkin_ros.motion.line import CartesianLine, LimbPath
from legkin_ros.motion.pace import Pace, check_pace, time_path
from legkin_ros.motion.rest import brake_time, homing, stopping_point
from legkin_ros.motion.route import JointPath, Present
from legkin_ros.motion.solver import Solution, Solver
from legkin_ros.motion.targets import Outcome, RefusedError, Target
from legkin_ros.motion.timing import MotionLimits
from legkin_ros.motion.trajectory import Trajectory

SPEED = 0.25  # m/s, a tip's peak in a move with no duration
STREAM_SPEED = 1.0  # m/s, at which a tip chases streamed targets

_TOLERANCE = 2e-6  # m; the line of an arm that is planar only to a file's rounding needs some
_MOVE_STEP, _STREAM_STEP = 0.005, 0.02  # rad between solved knots
_OLDEST = 0.1  # s since the present command, for a chase to start from it
_LEAD = 0.015  # s to a chase's first point, at the least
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
        self._clearance = Clearance(robot, collides)
        self._knees = find_knees(robot)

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
        path = self._along_lines(start, targets, _MOVE_STEP)
        trajectory, note = self._timed(present, path, duration, pace)
        return Move(trajectory, self._solution(start, path, note), path)

    def move_joints(
        self, present: Present, goal_q: JointGoal, duration: float = 0.0, pace: Pace = "smooth"
    ) -> Trajectory:
        """Along a straight line in joint space to `goal_q` (rad, or m for a slide).

        A mapping of names to positions moves only those joints. The rest is as for `move`.
        """
        check_pace(duration, pace)
        start = stopping_point(self.robot, present.position, present.velocity)
        indices, goal = self._joint_goal(start, goal_q)
        path = JointPath.through(self.solver, indices, np.array([start, goal]))
        return self._timed(present, path, duration, pace)[0]

    def homing_collision(self, present: Present) -> str:
        """What would hit what on the way that `rest.homing` takes, or "" if that way is free."""
        corners = homing(self.robot, present.position, present.velocity).positions
        way = subdivide(corners, self.solver.units, SPACING)
        if hit := self._clearance.first_hit(way):
            row, (first, second) = hit
            return f"{100 * row / (len(way) - 1):.0f} % of the way home, {first} would hit {second}"
        return ""

    def brake(self, present: Present, route: JointPath) -> Trajectory:
        """Bring the joints of `route` to rest, as a move along it would first do."""
        stop = stopping_point(self.robot, present.position, present.velocity)[None, route.indices]
        self._check_braking(present, route, stop[0])
        seconds = np.array([brake_time(self.robot, present.velocity)])
        return Trajectory(route.joint_names, seconds, stop, 0 * stop, 0 * stop)

    def chase(self, present: Present, targets: Sequence[Target], horizon: float) -> Trajectory:
        """Towards streamed targets at an even speed, to be there in `horizon` seconds or later.

        It neither brakes nor eases in, since the next one will replace it in mid-flight.
        """
        if present.age > _OLDEST:
            reason = f"the present command is {present.age:.2f} s old; is this machine overloaded?"
            raise RefusedError(Outcome.NOT_READY, reason)
        path = self._along_lines(present.position, targets, _STREAM_STEP)
        s, q = path.s, path.q
        if path.swings:
            count = int(np.abs((q[0] - path.start) / path.units).max() / _STREAM_STEP) + 1
            s = np.concatenate([np.zeros(count), s])
            q = np.concatenate([np.linspace(path.start, q[0], count, endpoint=False), q])
        steps = q[1:] - q[:-1]
        at_limit = MotionLimits.of(self.robot, path.indices).time_for(steps)
        at_speed = (s[1:] - s[:-1]) * (path.extent / self._stream_speed)
        spans = np.maximum(np.maximum(at_limit, at_speed), 1e-6)
        times, s, q = np.cumsum(spans), s[1:], q[1:]
        self._clearance.check(present, path, path.start, times, s, q)

        # The follower has gone on since it reported, and must not be called back.
        pace = steps[0] / spans[0]
        share = present.velocity[path.indices] @ pace / (pace @ pace + 1e-30)
        times -= present.age * min(max(share, 0.0), 1.0)
        # Where it really is, is the less certain the older the report.
        lead = max(_LEAD, present.age)
        if times[-1] <= lead:
            return Trajectory(path.joint_names, np.array([max(horizon, lead)]), q[-1:])
        times *= max(horizon / times[-1], 1.0)
        return Trajectory(path.joint_names, times[times >= lead], q[times >= lead])

    def _along_lines(self, start: Array, targets: Sequence[Target], step: float) -> JointPath:
        targets = self.solver.in_base("", targets)
        # A target that is itself out of reach is better told so than where its line gives out.
        end = self.solver.solve(targets, start)
        if end.status:
            raise RefusedError(end.status, end.message)
        tips = tuple(target.tip for target in targets)
        lines = [
            CartesianLine(chain.tip, chain.fk(start[chain.indices]), target)
            for chain, target in zip(map(self.solver.chain, tips), targets, strict=True)
        ]
        paths = []
        for limb, members in self.solver.limbs(tips):
            path = LimbPath(limb, [lines[i] for i in members], start[limb.indices], step)
            self._check_knees(path)
            paths.append(path)
        return JointPath.along_lines(paths, lines)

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

    def _check_knees(self, path: LimbPath) -> None:
        for j, name in enumerate(path.limb.joint_names):
            if name in self._knees:
                i = self._knees[name].first_straightening(np.append(path.start[j], path.q[:, j]))
                if i is not None:
                    raise RefusedError(
                        Outcome.SINGULAR,
                        f"{path.lines[0].place(path.s[i - 1])}, "
                        f"{name} would straighten to within {MARGIN} rad",
                    )

    def _check_braking(self, present: Present, path: JointPath, stop: Array) -> None:
        """Braking leaves the running move's line, and so what was checked of it."""
        moving = present.position[path.indices]
        count = int(np.abs((stop - moving) / path.units).max() / _STREAM_STEP) + 2
        way = np.linspace(moving, stop, count)
        for j, name in enumerate(path.joint_names):
            if name in self._knees and self._knees[name].first_straightening(way[:, j]):
                raise RefusedError(
                    Outcome.BUSY, f"braking now would straighten {name}; try again once it is still"
                )
        times = np.linspace(0, brake_time(self.robot, present.velocity), count)
        self._clearance.check(present, path, moving, times, np.zeros(count), way)

    def _solution(self, start: Array, path: JointPath, note: str) -> Solution:
        end = start.copy()
        end[path.indices] = path.q[-1]
        poses = self.solver.poses([line.tip for line in path.lines], end)
        errors, angle_errors = map(
            list, zip(*map(CartesianLine.miss, path.lines, poses), strict=True)
        )
        q = path.q[-1].tolist()
        return Solution(Outcome.OK, note, path.joint_names, q, errors, angle_errors)
