"""A drawing solved and timed: where the pen should be, and the trajectory that puts it there."""

import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.route import Route, find_route
from legkin_ros.drawing.timing import (
    KNOT_TIME,
    SPEEDING_SHARE,
    Timing,
    constant_timing,
    planned_timing,
)
from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import Array
from legkin_ros.motion.trajectory import MAX_DURATION, Trajectory

SPEED_RANGE = (1e-4, 10.0)  # m/s

_PIECE = 100  # knots: few enough that taking one in does not hold up a control cycle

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
        """The trajectory in order. Each piece is made only when it is asked for.

        Every piece ends by braking and lifting the pen, which the next one forestalls. So the
        arm comes to rest on its line if no next one comes.
        """
        for first in range(0, math.ceil(self.total_time / KNOT_TIME), _PIECE):
            yield self._piece(first, first + _PIECE + 1)

    def brake(self, time: float) -> Piece:
        """What to follow instead from about `time`: stop along the line, then lift the pen."""
        first = math.ceil(max(time, 0.0) / KNOT_TIME)
        return self._piece(first, first + 1)

    def _piece(self, first: int, last: int) -> Piece:
        """The plan from one knot to another, and then the way to rest."""
        last = min(last, max(first + 1, math.ceil(self.total_time / KNOT_TIME)))
        joints, seconds = self._stopping(last * KNOT_TIME)
        times: Array = KNOT_TIME * np.arange(first, last + math.ceil(seconds / KNOT_TIME) + 2.0)
        start, names = float(times[0]), self.arm.joint_names
        if self.plain:
            corners = self.timing.times[slice(*np.searchsorted(self.timing.times, times[[0, -1]]))]
            times = np.unique(np.append(times, corners).round(3))[1:]
            return Piece(start, Trajectory(names, times - start, joints(times)))
        # The cubic B-spline whose control points are samples of the plan. Its speed and
        # acceleration are averages of theirs, so it keeps their limits, and its acceleration has
        # no jumps for the feed-forward to turn into steps of the goal.
        q = joints(np.append(times, times[-1] + KNOT_TIME))
        positions = q[1:-1] + np.diff(q, 2, axis=0) / 6
        velocities = (q[2:] - q[:-2]) / (2 * KNOT_TIME)
        return Piece(start, Trajectory(names, times[1:] - start, positions, velocities))

    def _stopping(self, time: float) -> tuple[Callable[[Array], Array], float]:
        """The joints, if the plan slows to a stop from `time` and the pen rises; and how long."""
        arm, around = self.arm, np.array([time - KNOT_TIME, time])
        pen = np.linalg.norm(np.diff(self.goals(around), axis=0))
        joint = np.abs(np.diff(self.joints(around), axis=0))[0, : len(arm.home)].max()
        quickest = max(pen / arm.paper.acceleration, joint / arm.paper.joint_acceleration)
        slowing = max(float(quickest) / KNOT_TIME / SPEEDING_SHARE, KNOT_TIME)
        lifting = 0.0
        if arm.lift:
            at_limit = abs(arm.lift.up - arm.lift.down) / arm.robot.max_speed[arm.indices[-1]]
            lifting = max(arm.lift.seconds, 1.5 * at_limit)

        def joints(times: Array) -> Array:
            since = times - time
            slowed = np.clip(since, 0.0, slowing)
            q = self.joints(time + np.minimum(since, slowing) - slowed**2 / (2 * slowing))
            if arm.lift:
                s = np.clip((since - slowing) / lifting, 0.0, 1.0)
                q[:, -1] += (arm.lift.up - q[:, -1]) * s * s * (3 - 2 * s)
            return q

        return joints, slowing + lifting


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
