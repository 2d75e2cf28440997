"""A path of joints as a smooth motion from rest to rest."""

import math

import numpy as np
from scipy.interpolate import BSpline

from legkin_ros.model.transforms import Array
from legkin_ros.motion.line import interpolate
from legkin_ros.motion.trajectory import QUINTIC_PEAK

_SPACING = 0.01  # rad, between the curve's control points and between the points sent
_LEAST_POINTS = 16
_SPARE = 1.01  # for the speed between the samples at which it is looked at


class Glide:
    """The path, rounded to a cubic B-spline and run through at a pace of least jerk.

    A B-spline stays within the hull of its control points, so it passes no limit or margin that
    the path keeps, and it leaves the tips on their lines to the square of the spacing. The pace
    is set along the path's length in joint space, so the tip slows down near a singularity.
    """

    def __init__(self, s: Array, q: Array, units: Array) -> None:
        steps = np.linalg.norm(np.diff(q, axis=0) / units, axis=1)
        length = np.concatenate([[0.0], np.cumsum(steps)])
        spans = int(length[-1] / _SPACING) + 1
        points = interpolate(np.linspace(0, length[-1], spans + 1), length, np.column_stack([q, s]))
        # Mirrored ends make the curve start and end on the path's own ends.
        points = np.vstack([2 * points[0] - points[1], points, 2 * points[-1] - points[-2]])
        self._curve = BSpline(np.arange(-3, spans + 4) / spans, points, 3)
        self._ends = q[[0, -1]]
        self._count = max(_LEAST_POINTS, math.ceil(QUINTIC_PEAK * spans))
        _, speeds, accelerations = self._sample(np.linspace(0, 1, 3 * self._count + 1))
        peaks = np.abs(speeds).max(axis=0) * _SPARE
        # If the whole motion took one second:
        self.peak_speeds, self.peak_progress = peaks[:-1], float(peaks[-1])
        self.peak_accelerations = np.abs(accelerations[:, :-1]).max(axis=0)

    def points(self, duration: float) -> tuple[Array, Array, Array, Array, Array]:
        """Times, fractions of the line, positions, velocities and accelerations."""
        t = np.linspace(0, 1, self._count + 1)
        values, speeds, accelerations = self._sample(t)
        values[[0, -1], :-1] = self._ends
        return (
            t * duration,
            values[:, -1],
            values[:, :-1],
            speeds[:, :-1] / duration,
            accelerations[:, :-1] / duration**2,
        )

    def _sample(self, t: Array) -> tuple[Array, Array, Array]:
        u = t**3 * (10 - 15 * t + 6 * t**2)
        rate = (30 * (t * (1 - t)) ** 2)[:, None]
        rise = (60 * t * (1 - t) * (1 - 2 * t))[:, None]
        slope = self._curve(u, 1)
        return self._curve(u), slope * rate, self._curve(u, 2) * rate**2 + slope * rise
