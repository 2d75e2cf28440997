"""A path of joints as a smooth curve, which is what can be timed."""

import numpy as np
from scipy.interpolate import BSpline

from legkin_ros.model.transforms import Array

SPACING = 0.01  # rad between the curve's control points


class JointCurve:
    """A cubic B-spline along a path, over 0 to 1 in proportion to its length in joint space.

    A B-spline stays within the hull of its control points, so it passes no limit or margin that
    the path keeps, and it leaves the tips on their lines to the square of the spacing.

    Args:
        rows: the path's knots. The first columns are joints (rad, or m for a slide); any further
            ones, such as the distance that a tip has come, are carried along.
        units: for each joint, the step that counts as much as one radian.
    """

    def __init__(self, rows: Array, units: Array) -> None:
        length = lengths_along(rows[:, : len(units)], units)
        self.spans = spans = int(length[-1] / SPACING) + 1
        points = interpolate(np.linspace(0, length[-1], spans + 1), length, rows)
        # Mirrored ends make the curve start and end on the path's own ends.
        points = np.vstack([2 * points[0] - points[1], points, 2 * points[-1] - points[-2]])
        self._spline = BSpline(np.arange(-3, spans + 4) / spans, points, 3)
        self.ends = rows[[0, -1]]

    def __call__(self, u: Array, derivative: int = 0) -> Array:
        """A row, or its derivative by `u`, for each of these fractions of the length."""
        return self._spline(u, derivative)


def lengths_along(q: Array, units: Array) -> Array:
    """How far each row of `q` is along the path through them all, in multiples of `units`."""
    return np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(q, axis=0) / units, axis=1))])


def subdivide(q: Array, units: Array, step: float) -> Array:
    """The rows of `q` and others evenly between them, at most `step` times `units` apart."""
    counts = np.diff(lengths_along(q, units)) // step + 1
    ends = np.concatenate([[0.0], np.cumsum(counts)])
    return interpolate(np.arange(ends[-1] + 1), ends, q)


def interpolate(at: Array, knots: Array, rows: Array) -> Array:
    """The `rows` of a table at the places `at`: linear between rising `knots`, held beyond."""
    return np.array([np.interp(at, knots, column) for column in rows.T]).T
