"""A drawing at its own size, before it meets the paper."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import Array

MAX_POINTS = 1_000_000
ARC_STEP = np.radians(15)  # a cubic follows this much of a circle to 2e-7 of the radius


def check_points(count: float) -> None:
    """Refuse a drawing that has `count` points, if those are too many."""
    if not count <= MAX_POINTS:
        raise LegkinError(
            f"the drawing has more than {MAX_POINTS:,} points; simplify it or draw it in parts"
        )


@dataclass(frozen=True, eq=False)
class Outline:
    """Cubic Bézier curves: they stay exact under any transform, so they are flattened last."""

    curves: Array  # (n, 4, 2) control points
    starts: NDArray[np.bool_]  # (n,), true where a curve begins a stroke

    @staticmethod
    def polyline(points: Array) -> "Outline":
        """One stroke of straight lines through the (n, 2) `points`."""
        curves = _straight(points[:-1], points[1:])
        return Outline(curves, np.arange(len(curves)) == 0)

    @staticmethod
    def segments(pairs: Array) -> "Outline":
        """Lines between (n, 2, 2) `pairs` of points. Those that follow on make one stroke."""
        gaps = np.append(True, (pairs[1:, 0] != pairs[:-1, 1]).any(axis=1))
        return Outline(_straight(pairs[:, 0], pairs[:, 1]), gaps[: len(pairs)])

    @staticmethod
    def merge(parts: Sequence["Outline"]) -> "Outline":
        """The strokes of all `parts`, in order."""
        if len(parts) == 1:
            return parts[0]
        check_points(sum(map(len, parts)))
        return Outline(
            np.concatenate([np.empty((0, 4, 2)), *(part.curves for part in parts)]),
            np.concatenate([np.empty(0, bool), *(part.starts for part in parts)]),
        )

    def __len__(self) -> int:
        return len(self.curves)

    def transformed(self, linear: Array, shift: Array | float = 0.0) -> "Outline":
        """After the 2×2 matrix `linear` and then `shift`."""
        return Outline(self.curves @ linear.T + shift, self.starts)

    def extent(self) -> Array:
        """The width and height, to about a per cent."""
        return np.ptp(self.bounds(), axis=0)

    def bounds(self) -> Array:
        """The least and the greatest x and y, as two rows, to about a per cent of the size."""
        weights = _evaluate(np.eye(4)[None], np.linspace(0.0, 1.0, 9))
        samples = (weights @ self.curves[..., axis].T for axis in (0, 1))
        return np.array([(s.min(initial=np.inf), s.max(initial=-np.inf)) for s in samples]).T

    def flatten(self, tolerance: float) -> list[Array]:
        """Each stroke as (n, 2) points, whose lines stay within `tolerance` of the curves."""
        if not len(self):
            return []
        # A chord over a step h strays by at most h²/8 of the largest second derivative.
        bend = 6 * np.linalg.norm(np.diff(self.curves, 2, axis=1), axis=2).max(axis=1)
        needed = np.maximum(np.ceil(np.sqrt(bend / (8 * tolerance))), 1)
        check_points(needed.sum())
        steps = needed.astype(int)
        counts = steps + self.starts
        ends = np.cumsum(counts)
        curve = np.repeat(np.arange(len(self)), counts)
        t = 1 - (ends[curve] - 1 - np.arange(len(curve))) / steps[curve]
        return np.split(_evaluate(self.curves[curve], t), (ends - counts)[self.starts][1:])


def _straight(first: Array, last: Array) -> Array:
    third = (last - first) / 3
    return np.stack([first, first + third, last - third, last], axis=1)


def _evaluate(curves: Array, t: Array) -> Array:
    t = t[:, None]
    s = 1 - t
    return (
        s**3 * curves[:, 0]
        + 3 * s * t * (s * curves[:, 1] + t * curves[:, 2])
        + t**3 * curves[:, 3]
    )
