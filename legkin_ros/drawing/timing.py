"""Speed along a route, within the pen's and the joints' limits, in time linear in its steps.

The route has corners, where the velocity jumps. The plan spreads each jump over one KNOT_TIME,
so a corner may be taken at the speed whose jump is no more than an acceleration gives in that
time, or in the time between corners where they crowd into a curve.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.route import Route
from legkin_ros.model.transforms import Array

KNOT_TIME = 0.01  # s

# Shares of an acceleration limit. Both act at once at a sharp corner, and what is left covers
# corners that fall unevenly between the knots.
SPEEDING_SHARE = 0.5
_TURNING_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Timing:
    """In each step the speed rises from `first` to `peak`, holds, and falls to `last`."""

    lengths: Array
    first: Array
    peak: Array
    last: Array
    acceleration: Array
    times: Array  # of each corner, s

    @staticmethod
    def of(lengths: Array, first: Array, peak: Array, last: Array, acceleration: Array) -> "Timing":
        lost = ((peak - first) ** 2 + (peak - last) ** 2) / (2 * acceleration)
        times = np.concatenate([[0.0], np.cumsum((lengths + lost) / peak)])
        return Timing(lengths, first, peak, last, acceleration, times)

    def locate(self, times: Array) -> tuple[NDArray[np.intp], Array]:
        """For each time, the index of its step and the fraction of that step that is done."""
        times = np.clip(times, 0.0, self.times[-1])
        i = np.minimum(np.searchsorted(self.times, times, "right"), len(self.lengths)) - 1
        peak, a = self.peak[i], self.acceleration[i]
        elapsed = times - self.times[i]
        rise, fall = (peak - self.first[i]) / a, (peak - self.last[i]) / a
        to_rise = np.maximum(rise - elapsed, 0.0)
        fallen = np.maximum(times - (self.times[i + 1] - fall), 0.0)
        distance = peak * elapsed - a / 2 * (rise**2 - to_rise**2 + fallen**2)
        return i, np.clip(distance / self.lengths[i], 0.0, 1.0)


def _over(limit: Array | float, rate: Array) -> Array:
    return limit / np.maximum(rate, 1e-12)


def _rates(route: Route, values: Array) -> Array:
    """The change per metre of route, in each step."""
    return np.diff(values, axis=0) / route.lengths[:, None]


def _top_speeds(arm: PenArm, route: Route, speed: float) -> Array:
    asked = np.where(route.inked, speed, arm.paper.travel_speed)
    allowed = _over(arm.robot.max_speed[arm.indices], np.abs(_rates(route, route.q))).min(axis=1)
    return np.minimum(np.where(route.seconds > 0, np.inf, asked), allowed)


def constant_timing(arm: PenArm, route: Route, speed: float) -> Timing:
    """Full speed from the first instant and through every corner."""
    top = np.minimum(_top_speeds(arm, route, speed), _over(route.lengths, route.seconds))
    return Timing.of(route.lengths, top, top, top, np.ones_like(top))


def planned_timing(arm: PenArm, route: Route, speed: float) -> Timing:
    """The quickest timing within the limits, from rest to rest."""
    paper, lengths, timed = arm.paper, route.lengths, route.seconds > 0
    pen, joints = _rates(route, route.points), _rates(route, route.q[:, : len(arm.home)])
    top = _top_speeds(arm, route, speed)
    for_joints = _over(paper.joint_acceleration, np.abs(joints).max(axis=1))
    acceleration = SPEEDING_SHARE * np.minimum(paper.acceleration, for_joints)
    acceleration[timed] = 4 * lengths[timed] / route.seconds[timed] ** 2

    # At a corner: speed ≤ room · (the mean time of its two steps, each counted up to KNOT_TIME).
    room = _TURNING_SHARE * np.minimum(
        _over(paper.acceleration, np.linalg.norm(np.diff(pen, axis=0), axis=1)),
        _over(paper.joint_acceleration, np.abs(np.diff(joints, axis=0)).max(axis=1)),
    )
    quarter = room * KNOT_TIME / 4
    corner = np.minimum.reduce([
        top[:-1],
        top[1:],
        room * KNOT_TIME,
        np.sqrt(room * (lengths[:-1] + lengths[1:]) / 2),
        quarter + np.sqrt(quarter**2 + room * np.minimum(lengths[:-1], lengths[1:]) / 2),
    ])  # fmt: skip
    corner[timed[:-1] | timed[1:]] = 0.0

    # Squared speed changes by at most 2·a·length a step, so the usual forward and backward
    # passes are running minima.
    gain = np.concatenate([[0.0], np.cumsum(2 * acceleration * lengths)])
    squared = np.pad(corner, 1) ** 2
    forward = gain + np.minimum.accumulate(squared - gain)
    backward = np.minimum.accumulate((squared + gain)[::-1])[::-1] - gain
    speeds = np.sqrt(np.clip(np.minimum(forward, backward), 0.0, squared))
    first, last = speeds[:-1], speeds[1:]
    peak = np.minimum(top, np.sqrt((first**2 + last**2) / 2 + acceleration * lengths))
    return Timing.of(lengths, first, np.maximum.reduce([peak, first, last]), last, acceleration)
