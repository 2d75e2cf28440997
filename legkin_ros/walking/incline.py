"""How a balanced trot changes up and down a slope."""

from typing import NamedTuple

from legkin_ros.walking.gait import Gait
from legkin_ros.walking.ground import Ground

_DESCENT = 0.05, 0.4  # fall over run, between which level ground turns into a full descent
_SLOWEST = 0.05  # of the gait's pace: a slower command has less and less of a direction


class Manner(NamedTuple):
    """Lengths are in units of the gait's height, and speeds of its pace."""

    period: float = 1.0  # of the gait's
    lift: float = 1.0  # of the gait's low one
    high_lift: float = 1.0  # of what a careful walk adds to that
    sink: float = 1.0  # of the speed that a careful walk adds to a landing
    follow: float = 0.0  # of the ground's rise over a step, that the foot follows on its way
    deeper: float = 0.0  # than the ground is thought to be, that a foot is aimed
    press: float = 0.04  # below its touchdown that a foot is sent, or it would bounce
    crouch: float = 0.0
    catch: float = 0.5  # a foot lands further out by this much of the velocity error
    traction: float = 0.07  # over the ground's gradient, the largest such error that is pushed at


EASY = Manner()
# The feet are near to sliding, and do so whenever a high or hard step bounces the trunk.
_UP = Manner(period=0.88, lift=0.7, high_lift=0.0, sink=0.0, follow=1.0, press=0.004, traction=0.04)
# A foot that finds the ground late lets the trunk fall forward, and the robot runs away.
_DOWN = Manner(period=0.88, high_lift=0.6, deeper=0.08, crouch=0.06, catch=0.3)


def manner_on(ground: Ground, gait: Gait, velocity: complex) -> Manner:
    """For a walk over `ground` at a commanded `velocity`, in m/s along odom's axes."""
    fall = -ground.rise(velocity) / max(abs(velocity), _SLOWEST * gait.pace)
    down = min(max((fall - _DESCENT[0]) / (_DESCENT[1] - _DESCENT[0]), 0.0), 1.0)
    up = ground.rampness * max(1 - 3 * down, 0.0)  # along a slope too
    if not (up or down):
        return EASY
    return Manner._make(
        easy + (climb - easy) * up + (descent - easy) * down
        for easy, climb, descent in zip(EASY, _UP, _DOWN, strict=True)
    )
