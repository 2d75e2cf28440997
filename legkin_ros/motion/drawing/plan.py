"""A drawing solved and timed: where the pen should be, and the trajectory that puts it there."""

import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import Array
from legkin_ros.motion.drawing.arm import PenArm
from legkin_ros.motion.drawing.route import Route, find_route
from legkin_ros.motion.drawing.timing import (
    KNOT_TIME,
    SPEEDING_SHARE,
    Timing,
    constant_timing,
    planned_timing,
)
from legkin_ros.motion.trajectory import MAX_DURATION, Trajectory

SPEED_RANGE = (1e-4, 10.0)  # m/s

_PIECE = 100  # points: few enough that taking one in does not hold up a control cycle
_OVERLAP = 2  # points, so that a piece is still moving when the next takes over

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Piece:
    """A trajectory that takes over at `start`, in seconds from the start of the plan."""

    start: float
    trajectory: Trajectory


@dataclass(frozen=True, eq=False)
class Plan:
    """Times run from the start of the approach. The drawing itself is `begin` to `end`."""

    arm: PenArm
    strokes: list[Array]
    route: Route
    timing: Timing
    plain: bool

    @cached_property
    def begin(self) -> float:
        return float(self.timing.times[:-1][self.route.inked][0])

    @cached_property
    def end(self) -> float:
        return float(self.timing.times[1:][self.route.inked][-1])

    @property
    def duration(self) -> float:
        return self.end - self.begin

    @property
    def total_time(self) -> float:
        return float(self.timing.times[-1])

    @property
    def size(self) -> Array:
        """The drawing's width and height."""
        return np.ptp(np.concatenate(self.strokes), axis=0)

    @property
    def length(self) -> float:
        """Of all the ink."""
        return float(self.route.lengths[self.route.inked & (self.route.seconds == 0)].sum())

    def _along(self, values: Array, times: Array) -> Array:
        step, fraction = self.timing.locate(times)
        return values[step] + fraction[:, None] * (values[step + 1] - values[step])

    def joints(self, times: Array) -> Array:
        return self._along(self.route.q, times)

    def goals(self, times: Array) -> Array:
        """Where the lowered pen should be."""
        return self._along(self.route.points, times)

    def inked(self, times: Array) -> NDArray[np.bool_]:
        return self.route.inked[self.timing.locate(times)[0]]

    def pieces(self) -> Iterator[Piece]:
        """The trajectory in order. Each piece is made only when it is asked for."""
        if self.plain:
            # Steps too short to be told apart in whole nanoseconds are left to their neighbours.
            times = np.unique(self.timing.times.round(4))
        else:
            times = np.arange(math.ceil(self.total_time / KNOT_TIME) + 1) * KNOT_TIME
        for first in range(0, len(times) - 1, _PIECE):
            part = times[first : first + 1 + _PIECE + _OVERLAP]
            yield self._straight(part) if self.plain else self._smooth(part, self.joints)

    def _straight(self, times: Array) -> Piece:
        positions = self.joints(times[1:])
        return Piece(times[0], Trajectory(self.arm.joint_names, times[1:] - times[0], positions))

    def _smooth(self, times: Array, joints: Callable[[Array], Array]) -> Piece:
        """The cubic B-spline whose control points are samples of `joints`.

        Its speed and acceleration are averages of theirs, so it keeps their limits, and its
        acceleration has no jumps for the feed-forward to turn into steps of the goal.
        """
        q = joints(np.append(times, times[-1] + KNOT_TIME))
        positions = q[1:-1] + np.diff(q, 2, axis=0) / 6
        velocities = (q[2:] - q[:-2]) / (2 * KNOT_TIME)
        names = self.arm.joint_names
        return Piece(times[0], Trajectory(names, times[1:] - times[0], positions, velocities))

    def brake(self, time: float) -> Piece:
        """What to follow instead from about `time`: stop along the line, then lift the pen."""
        arm, start = self.arm, math.ceil(max(time, 0.0) / KNOT_TIME) * KNOT_TIME
        around = start + np.array([0.0, KNOT_TIME])
        pen = np.linalg.norm(np.diff(self.goals(around), axis=0))
        joint = np.abs(np.diff(self.joints(around), axis=0))[0, : len(arm.home)].max()
        quickest = max(pen / arm.paper.acceleration, joint / arm.paper.joint_acceleration)
        stopping = max(float(quickest) / KNOT_TIME / SPEEDING_SHARE, KNOT_TIME)
        lifting = 0.0
        if arm.lift:
            at_limit = abs(arm.lift.up - arm.lift.down) / arm.robot.max_speed[arm.indices[-1]]
            lifting = max(arm.lift.seconds, 1.5 * at_limit)

        def joints(times: Array) -> Array:
            since = times - around[1]
            slowed = np.clip(since, 0.0, stopping)
            q = self.joints(around[1] + np.minimum(since, stopping) - slowed**2 / (2 * stopping))
            if arm.lift:
                s = np.clip((since - stopping) / lifting, 0.0, 1.0)
                q[:, -1] += (arm.lift.up - q[:, -1]) * s * s * (3 - 2 * s)
            return q

        count = math.ceil((stopping + lifting) / KNOT_TIME) + 3
        return self._smooth(start + np.arange(count) * KNOT_TIME, joints)


def plan_strokes(
    arm: PenArm,
    strokes: list[Array],
    start: Array,
    *,
    speed: float | None = None,
    plain: bool = False,
) -> Plan:
    """Solve and time strokes on the paper, from rest at `start`, over all the robot's joints.

    Raises:
        JobError: if any point is out of reach.
    """
    speed = arm.paper.speed if speed is None else speed
    if not SPEED_RANGE[0] <= speed <= SPEED_RANGE[1]:
        raise LegkinError(
            f"the speed is in metres a second, from {SPEED_RANGE[0]} to {SPEED_RANGE[1]:g}, "
            f"such as 0.08; not {speed:g}"
        )
    route = find_route(arm, strokes, start[arm.indices])
    timing = (constant_timing if plain else planned_timing)(arm, route, speed)
    if timing.times[-1] > MAX_DURATION:
        raise LegkinError(
            f"the drawing would take {timing.times[-1] / 3600:.0f} hours; "
            f"the limit is {MAX_DURATION / 3600:.0f}"
        )
    if arm.lift is None and len(strokes) > 1:
        _log.warning(
            "%s has no pen lift, so travel between the %d strokes leaves ink",
            arm.robot.name,
            len(strokes),
        )
    return Plan(arm, strokes, route, timing, plain)
