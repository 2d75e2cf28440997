"""Moves of one or more tips along straight lines: checked whole, then timed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from legkin_ros.errors import LegkinError
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.clearance import Clearance, Collides
from legkin_ros.motion.knees import MARGIN, find_knees
from legkin_ros.motion.line import LimbPath, Line
from legkin_ros.motion.pacing import Glide
from legkin_ros.motion.rest import BRAKE_TIME, stopping_point
from legkin_ros.motion.route import Present, Route
from legkin_ros.motion.solver import Solution, Solver
from legkin_ros.motion.targets import Outcome, RefusedError, Target
from legkin_ros.motion.trajectory import Trajectory

SPEED = 0.25  # m/s, a tip's peak in a move with no duration
STREAM_SPEED = 1.0  # m/s, at which a tip chases streamed targets
MAX_DURATION = 3600.0  # s

_TOLERANCE = 2e-6  # m; the line of an arm that is planar only to a file's rounding needs some
_MOVE_STEP, _STREAM_STEP = 0.005, 0.02  # rad between solved knots
_EASY_SPEED, _EASY_ACCELERATION = 3.0, 40.0  # rad/s and rad/s² of a joint, with no duration
_EASY_TIME, _LEAST_TIME = 0.3, 0.02  # s
_OLDEST = 0.1  # s since the present command, for a chase to start from it
_LEAD = 0.015  # s to a chase's first point, at the least


@dataclass(frozen=True, eq=False)
class Move:
    trajectory: Trajectory
    solution: Solution  # where it ends
    route: Route


class Planner:
    """Every method either plans for all the tips or raises, and moves nothing itself.

    They raise `RefusedError` for a move that cannot be made, and `LegkinError` for bad input.
    Targets are in the base frame.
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

    def move(self, present: Present, targets: Sequence[Target], duration: float = 0.0) -> Move:
        """From rest to rest, after braking if the joints are moving.

        A `duration` of zero asks for an easy pace; one that is too short for the joints' speed
        limits is stretched.
        """
        if not 0 <= duration <= MAX_DURATION:
            raise LegkinError(f"a duration must be 0 to {MAX_DURATION:g} s, not {duration}")
        start = stopping_point(self.robot, present.position, present.velocity)
        route = self._route(start, targets, _MOVE_STEP)
        glides = [Glide(route.s, route.q, route.units)]
        if route.swings:
            glides.insert(0, Glide(np.zeros(2), np.array([route.start, route.q[0]]), route.units))
        brakes = bool(present.velocity[route.indices].any())
        lead = BRAKE_TIME if brakes else 0.0

        limits = self.robot.max_speed[route.indices]
        least = np.array([max((g.peak_speeds / limits).max(), _LEAST_TIME) for g in glides])
        spans = np.maximum(2 * least, [self._easy_time(glide, route) for glide in glides])
        if duration:
            spans = least * max((duration - lead) / least.sum(), 1.0)
        pieces = [glide.points(span) for glide, span in zip(glides, spans, strict=True)]
        # The follower joins its command to the first point: the stop, or else the second sample.
        firsts = [0 if brakes else 1] + [1] * (len(pieces) - 1)
        for piece, begins in zip(pieces, lead + np.cumsum(spans) - spans, strict=True):
            piece[0][:] += begins
        times, s, q, velocities, accelerations = (
            np.concatenate([column[first:] for column, first in zip(columns, firsts, strict=True)])
            for columns in zip(*pieces, strict=True)
        )
        q = np.clip(q, self.robot.lower[route.indices], self.robot.upper[route.indices])

        if brakes:
            # The joints do not stay there, so where other limbs will be later does not count.
            self._check_braking(replace(present, running=()), route, route.start)
        self._clearance.check(present, route, route.start, times, s, q)
        note = ""
        if duration and times[-1] > duration + 1e-3:
            note = f"takes {times[-1]:.3f} s, not {duration:g} s, to stay within the speed limits"
        trajectory = Trajectory(route.joint_names, times, q, velocities, accelerations)
        return Move(trajectory, self._solution(start, route, note), route)

    def brake(self, present: Present, route: Route) -> Trajectory:
        """Bring a route's joints to rest, as a move along it would first do."""
        stop = stopping_point(self.robot, present.position, present.velocity)[None, route.indices]
        self._check_braking(present, route, stop[0])
        return Trajectory(route.joint_names, np.array([BRAKE_TIME]), stop, 0 * stop, 0 * stop)

    def chase(self, present: Present, targets: Sequence[Target], horizon: float) -> Trajectory:
        """Towards streamed targets at an even speed, to be there in `horizon` seconds or later.

        It neither brakes nor eases in, since the next one will replace it in mid-flight.
        """
        if present.age > _OLDEST:
            reason = f"the present command is {present.age:.2f} s old; is this machine overloaded?"
            raise RefusedError(Outcome.NOT_READY, reason)
        route = self._route(present.position, targets, _STREAM_STEP)
        s, q = route.s, route.q
        if route.swings:
            count = int(np.abs((q[0] - route.start) / route.units).max() / _STREAM_STEP) + 1
            s = np.concatenate([np.zeros(count), s])
            q = np.concatenate([np.linspace(route.start, q[0], count, endpoint=False), q])
        steps = q[1:] - q[:-1]
        at_limit = (np.abs(steps) / self.robot.max_speed[route.indices]).max(axis=1)
        at_speed = (s[1:] - s[:-1]) * (route.extent / self._stream_speed)
        spans = np.maximum(np.maximum(at_limit, at_speed), 1e-6)
        times, s, q = np.cumsum(spans), s[1:], q[1:]
        self._clearance.check(present, route, route.start, times, s, q)

        # The follower has gone on since it reported, and must not be called back.
        pace = steps[0] / spans[0]
        share = present.velocity[route.indices] @ pace / (pace @ pace + 1e-30)
        times -= present.age * min(max(share, 0.0), 1.0)
        # Where it really is, is the less certain the older the report.
        lead = max(_LEAD, present.age)
        if times[-1] <= lead:
            return Trajectory(route.joint_names, np.array([max(horizon, lead)]), q[-1:])
        times *= max(horizon / times[-1], 1.0)
        return Trajectory(route.joint_names, times[times >= lead], q[times >= lead])

    def _route(self, start: Array, targets: Sequence[Target], step: float) -> Route:
        targets = self.solver.in_base("", targets)
        # A target that is itself out of reach is better told so than where its line gives out.
        end = self.solver.solve(targets, start)
        if end.status:
            raise RefusedError(end.status, end.message)
        tips = tuple(target.tip for target in targets)
        lines = [
            Line(chain.tip, chain.fk(start[chain.indices]), target)
            for chain, target in zip(map(self.solver.chain, tips), targets, strict=True)
        ]
        paths = []
        for limb, members in self.solver.limbs(tips):
            path = LimbPath(limb, [lines[i] for i in members], start[limb.indices], step)
            self._check_knees(path)
            paths.append(path)
        return Route(paths, lines)

    def _easy_time(self, glide: Glide, route: Route) -> float:
        return max(
            glide.peak_progress * route.extent / self._speed,
            (glide.peak_speeds / route.units).max() / _EASY_SPEED,
            math.sqrt((glide.peak_accelerations / route.units).max() / _EASY_ACCELERATION),
            _EASY_TIME,
        )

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

    def _check_braking(self, present: Present, route: Route, stop: Array) -> None:
        """Braking leaves the running move's line, and so what was checked of it."""
        moving = present.position[route.indices]
        count = int(np.abs((stop - moving) / route.units).max() / _STREAM_STEP) + 2
        way = np.linspace(moving, stop, count)
        for j, name in enumerate(route.joint_names):
            if name in self._knees and self._knees[name].first_straightening(way[:, j]):
                raise RefusedError(
                    Outcome.BUSY, f"braking now would straighten {name}; try again once it is still"
                )
        times = np.linspace(0, BRAKE_TIME, count)
        self._clearance.check(present, route, moving, times, np.zeros(count), way)

    def _solution(self, start: Array, route: Route, note: str) -> Solution:
        end = start.copy()
        end[route.indices] = route.q[-1]
        poses = self.solver.poses([line.tip for line in route.lines], end)
        errors, angle_errors = map(list, zip(*map(Line.miss, route.lines, poses), strict=True))
        q = route.q[-1].tolist()
        return Solution(Outcome.OK, note, route.joint_names, q, errors, angle_errors)
