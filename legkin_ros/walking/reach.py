"""Keeping the feet's goals within the legs' reach, without a kink.

A hard limit would put a corner in the trajectory. The servos answer that with a spike of torque,
which reads as a touchdown.
"""

from legkin_ros.model.transforms import Array
from legkin_ros.motion.legs import Legs
from legkin_ros.walking.kernels import ease_into_reach

_FOLDED, _STRETCHED = 0.08, 0.04  # of the gait's height, over which each limit takes hold


def within_reach(legs: Legs, size: float, motion: Array) -> Array:
    """`motion` from `Trunk.in_body`, eased in place. `size` is the gait's height, in m."""
    outer, inner = _STRETCHED * size, _FOLDED * size
    ease_into_reach()(motion, legs.hips, legs.reach, 1.02, outer, -1.05 * legs.shortest, inner)
    return motion
