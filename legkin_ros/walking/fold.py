"""Lying down and standing up: slow lines in joint space, which work from any pose."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from legkin_ros.model.transforms import Array
from legkin_ros.motion.legs import Legs
from legkin_ros.walking.stream import TIMES

_SPEED = 1.0  # rad/s, at the peak
_LEAST_TIME = 0.8  # s


class Fold:
    """Goes through `poses`, from the first, and rests at each."""

    def __init__(self, legs: Legs, poses: Array) -> None:
        speed = np.minimum(_SPEED, legs.robot.max_speed[legs.indices] / 2)
        needed = 1.5 * (np.abs(np.diff(poses, axis=0)) / speed).max(axis=(1, 2))
        times = np.cumsum([0.0, *np.maximum(needed, _LEAST_TIME)])
        self._curve = CubicHermiteSpline(times, poses, np.zeros_like(poses))
        self._duration = float(times[-1])
        self._time = -float(TIMES[0])

    @property
    def finished(self) -> bool:
        return self._time >= self._duration

    def advance(self, dt: float) -> tuple[Array, Array]:
        """Move on by `dt`, and return the joints' positions and velocities at `TIMES`."""
        self._time += dt
        times = np.clip(self._time + TIMES, 0.0, self._duration)
        return self._curve(times), self._curve(times, 1)
