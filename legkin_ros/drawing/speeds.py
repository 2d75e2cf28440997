"""How fast the pen may go along a route, within its own limits and those of the joints.

The route has corners, where the velocity jumps. The plan spreads each jump over one KNOT_TIME,
so a corner may be taken at the speed whose jump is no more than an acceleration gives in that
time, or in the time between corners where they crowd into a curve.
"""

import numpy as np

from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.route import PenRoute, Step
from legkin_ros.model.transforms import Array
from legkin_ros.motion.timing import MotionLimits, SpeedProfile

KNOT_TIME = 0.01  # s

# Shares of an acceleration limit. Both act at once at a sharp corner, and what is left covers
# corners that fall unevenly between the knots.
SPEEDING_SHARE = 0.5
_TURNING_SHARE = 0.4


def joint_limits(arm: PenArm) -> MotionLimits:
    """Over the joints of `arm`. The paper's limit on acceleration spares a lift joint."""
    cap = np.full(len(arm.indices), np.inf)
    cap[: len(arm.home)] = arm.paper.joint_acceleration
    return MotionLimits.of(arm.robot, arm.indices).capped(acceleration=cap)


def _over(limit: Array | float, rate: Array) -> Array:
    return limit / np.maximum(np.abs(rate), 1e-12)


def _rates(route: PenRoute, values: Array) -> Array:
    """The change per metre of route, in each step."""
    return np.diff(values, axis=0) / route.lengths[:, None]


def _top_speeds(arm: PenArm, route: PenRoute, speed: float) -> Array:
    lifting = 2 * (arm.rise + arm.depth) / arm.lifting.seconds
    cases = [route.seconds > 0, route.inked, route.kinds == Step.LIFT]
    asked = np.select(cases, [np.inf, speed, lifting], arm.paper.travel_speed)
    return np.minimum(asked, _over(joint_limits(arm).speed, _rates(route, route.q)).min(axis=1))


def constant_timing(arm: PenArm, route: PenRoute, speed: float) -> SpeedProfile:
    """The `route` of `arm` at `speed` (m/s), from the first instant and through every corner."""
    top = np.minimum(_top_speeds(arm, route, speed), _over(route.lengths, route.seconds))
    return SpeedProfile.even(route.lengths, top)


def planned_timing(arm: PenArm, route: PenRoute, speed: float) -> SpeedProfile:
    """The `route` of `arm` from rest to rest, as quick as the limits and `speed` (m/s) allow."""
    paper, lengths, timed = arm.paper, route.lengths, route.seconds > 0
    pen, joints = _rates(route, route.points), _rates(route, route.q)
    limits = joint_limits(arm).acceleration
    for_joints = _over(limits, joints).min(axis=1)
    acceleration = SPEEDING_SHARE * np.minimum(paper.acceleration, for_joints)
    on_time = 4 * lengths[timed] / route.seconds[timed] ** 2
    acceleration[timed] = np.minimum(on_time, for_joints[timed])

    # At a corner: speed ≤ room · (the mean time of its two steps, each counted up to KNOT_TIME).
    room = _TURNING_SHARE * np.minimum(
        _over(paper.acceleration, np.linalg.norm(np.diff(pen, axis=0), axis=1)),
        _over(limits, np.diff(joints, axis=0)).min(axis=1),
    )
    quarter = room * KNOT_TIME / 4
    corners = np.minimum.reduce([
        room * KNOT_TIME,
        np.sqrt(room * (lengths[:-1] + lengths[1:]) / 2),
        quarter + np.sqrt(quarter**2 + room * np.minimum(lengths[:-1], lengths[1:]) / 2),
    ])  # fmt: skip
    corners[timed[:-1] | timed[1:]] = 0.0
    return SpeedProfile.quickest(lengths, _top_speeds(arm, route, speed), acceleration, corners)
