"""Keeping the feet's goals within the legs' reach, without a kink.

A hard limit would put a corner in the trajectory. The servos answer that with a spike of torque,
which reads as a touchdown.
"""

import math

import numpy as np

from legkin_ros.model.transforms import Array
from legkin_ros.motion.legs import Legs

_FOLDED, _STRETCHED = 0.08, 0.04  # of the gait's height, over which each limit takes hold


def within_reach(legs: Legs, size: float, feet: Array, velocities: Array) -> tuple[Array, Array]:
    """`feet` (m) and `velocities` (m/s) in the body frame, eased. `size` is the gait's height."""
    rows = []
    top = -1.05 * legs.shortest
    for (x, y, z), (vx, vy, vz), reach in zip(
        (feet - legs.hips).tolist(), velocities.tolist(), legs.reach.tolist(), strict=True
    ):
        z, slope = _soft_limit(z, top, _FOLDED * size)
        vz *= slope
        length = math.hypot(x, y, z)
        allowed, slope = _soft_limit(length, 1.02 * reach, _STRETCHED * size)
        scale = allowed / length
        outwards = (x * vx + y * vy + z * vz) / length**2 * (1 - slope)
        vx, vy, vz = vx - outwards * x, vy - outwards * y, vz - outwards * z
        rows.append((x * scale, y * scale, z * scale, vx, vy, vz))
    eased = np.array(rows)
    return eased[:, :3] + legs.hips, eased[:, 3:]


def _soft_limit(value: float, limit: float, margin: float) -> tuple[float, float]:
    """The value, bent from `margin` under the limit so that it never gets there; and the slope."""
    excess = value - (limit - margin)
    if excess <= 0:
        return value, 1.0
    slope = math.exp(-excess / margin)
    return limit - margin * slope, slope
