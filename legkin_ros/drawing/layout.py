"""Putting an outline on the paper, as strokes in the order in which to draw them."""

import logging

import numpy as np
from numba import types
from numpy.typing import NDArray

from legkin_ros.drawing.ordering import join, order
from legkin_ros.drawing.outline import Outline
from legkin_ros.errors import LegkinError
from legkin_ros.kinematics.kernels.jit import entry
from legkin_ros.model.profile.paper import Paper
from legkin_ros.model.transforms import Array

TOLERANCE = 1e-5  # m: how far flattening, and then thinning, may each move a line

_WINDOW = 500  # points thinned together: it bounds the quadratic worst case

_log = logging.getLogger(__name__)


def lay_out(outline: Outline, paper: Paper, *, max_scale: float | None = np.inf) -> list[Array]:
    """Strokes of (n, 2) points in the base frame, centred on the paper.

    They fill the paper as far as `max_scale` allows. With None they keep their size.
    """

    def scale_for(extent: Array) -> float:
        if max_scale is None:
            return 1.0
        if extent.max() < 1e-12:
            raise LegkinError("the drawing is a single point, so it cannot be fitted to the paper")
        return min(max_scale, 1 / float((extent / paper.size).max()))

    strokes = outline.flatten(TOLERANCE / scale_for(outline.extent()))
    points = np.concatenate(strokes)
    low, high = points.min(axis=0), points.max(axis=0)
    scale, middle = scale_for(high - low), (low + high) / 2
    if np.any((high - low) * scale > np.add(paper.size, TOLERANCE)):
        sizes = (*(high - low) * 1e3, *np.multiply(paper.size, 1e3))
        _log.warning("the drawing, %.0f × %.0f mm, runs off the paper, %.0f × %.0f mm", *sizes)
    placed = join([(stroke - middle) * scale + paper.center for stroke in strokes])
    return order([thin(stroke, TOLERANCE) for stroke in placed])


def thin(stroke: Array, tolerance: float) -> Array:
    """The stroke without the points that it can lose and stay within `tolerance`."""
    keep = np.zeros(len(stroke), bool)
    keep[::_WINDOW] = keep[-1] = True
    _mark_needed()(np.array(stroke, dtype=float, order="C"), keep, tolerance)
    return stroke[keep]


@entry((types.float64[:, ::1], types.boolean[::1], types.float64))
def _mark_needed(points: Array, keep: NDArray[np.bool_], tolerance: float) -> None:
    """Douglas-Peucker. Rounded coordinates make a dense line a zigzag, which would be slow."""
    first = 0
    while first < len(points) - 1:
        last = first + 1
        while not keep[last]:
            last += 1
        dx, dy = points[last, 0] - points[first, 0], points[last, 1] - points[first, 1]
        worst, farthest = tolerance**2, -1
        for i in range(first + 1, last):
            x, y = points[i, 0] - points[first, 0], points[i, 1] - points[first, 1]
            along = min(max((x * dx + y * dy) / max(dx * dx + dy * dy, 1e-300), 0.0), 1.0)
            squared = (x - along * dx) ** 2 + (y - along * dy) ** 2
            if squared > worst:
                worst, farthest = squared, i
        if farthest < 0:
            first = last
        else:
            keep[farthest] = True
