"""Lying down and standing up: slow lines in joint space, which work from any pose."""

import numpy as np

from legkin_ros.model.transforms import Array
from legkin_ros.motion.legs import Legs
from legkin_ros.motion.timing import MotionLimits, minimum_jerk, rest_to_rest_times
from legkin_ros.walking.stream import TIMES

_SPEED = 1.25  # rad/s, at the peak
_LEAST_TIME = 0.8  # s


class SitStand:
    """Goes through `poses` (rad, a row for each leg), from the first, and rests at each."""

    def __init__(self, legs: Legs, poses: Array) -> None:
        speed = np.minimum(_SPEED, legs.max_speed.ravel() / 2)
        limits = MotionLimits.of(legs.robot, legs.indices.ravel()).capped(speed)
        self._spans = rest_to_rest_times(poses.reshape(len(poses), -1), limits, _LEAST_TIME)
        self._starts = np.cumsum(self._spans) - self._spans
        self._first, self._steps = poses[0], np.diff(poses, axis=0)
        self._time = -float(TIMES[0])

    @property
    def finished(self) -> bool:
        """Whether it has reached the last pose."""
        return bool(self._time >= self._spans.sum())

    def advance(self, dt: float) -> tuple[Array, Array]:
        """Move on by `dt` s, and return the joints' positions and velocities at `TIMES`."""
        self._time += dt
        shares = np.clip((self._time + TIMES[:, None] - self._starts) / self._spans, 0.0, 1.0)
        gone, rate, _ = minimum_jerk(shares)
        return (
            self._first + np.tensordot(gone, self._steps, 1),
            np.tensordot(rate / self._spans, self._steps, 1),
        )
