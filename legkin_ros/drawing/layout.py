"""Putting artwork on the paper, as strokes in the order in which to draw them."""

import logging
import math
from dataclasses import dataclass

import numpy as np
from numba import types
from numpy.typing import NDArray

from legkin_ros.drawing import regions
from legkin_ros.drawing.artwork import Artwork, Layer
from legkin_ros.drawing.ordering import join, order
from legkin_ros.drawing.outline import check_points
from legkin_ros.errors import LegkinError
from legkin_ros.kinematics.kernels.jit import entry
from legkin_ros.model.profile.paper import Paper
from legkin_ros.model.transforms import Array

TOLERANCE = 1e-5  # m: how far flattening, and then thinning, may each move a line

_WINDOW = 500  # points thinned together: it bounds the quadratic worst case

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Layout:
    """How artwork meets the paper."""

    max_scale: float | None = math.inf  # it fills the paper up to this; None keeps its size
    by_page: bool = False  # place its page, and not the box around its lines
    rotation: float = 0.0  # rad, anticlockwise
    margin: float = 0.0  # m left free along each edge
    layer: str | None = None  # only this one, in the place that it has among them all
    hatch: float | None = None  # m between the lines that fill an area
    hatch_angle: float = math.pi / 4  # rad, from the paper's x


def lay_out(artwork: Artwork, paper: Paper, layout: Layout) -> list[tuple[Layer, list[Array]]]:
    """The layers of `artwork`, each with its strokes of (n, 2) points on the `paper`, in metres."""
    room = np.subtract(paper.size, 2 * layout.margin)
    if room.min() <= 0:
        raise LegkinError(f"a margin of {layout.margin:g} m leaves nothing of the paper")
    cos, sin = math.cos(layout.rotation), math.sin(layout.rotation)
    turn = np.array([[cos, -sin], [sin, cos]])
    middle, scale = _fit(artwork, room, turn, layout)
    # About (0, 0), and only then on the paper. Otherwise rounding would break ties between
    # strokes differently wherever the paper lies, and a bookmark would not outlast a calibration.
    shift = -middle * scale
    placed = []
    for layer in artwork.plotted() if layout.layer is None else artwork.pick(layout.layer):
        lines = layer.outline.transformed(turn * scale, shift).flatten(TOLERANCE)
        strokes = [thin(stroke, TOLERANCE) for stroke in join(lines)] if lines else []
        if layout.hatch and layer.area:
            area = regions.moved(layer.area, turn * scale, shift)
            strokes += regions.hatch(area, layout.hatch, layout.hatch_angle)
        if strokes:
            placed.append((layer, [stroke + paper.center for stroke in order(strokes)]))
    if not placed:
        raise LegkinError("there is no line to draw")
    points = np.concatenate([stroke for _, strokes in placed for stroke in strokes])
    check_points(len(points))
    if np.any(np.abs(points - paper.center) > room / 2 + 2 * TOLERANCE):
        sizes = (
            *np.ptp(points, axis=0) * 1e3,
            " less its margin" * bool(layout.margin),
            *room * 1e3,
        )
        _log.warning("the drawing, %.0f × %.0f mm, runs off the paper%s, %.0f × %.0f mm", *sizes)
    return placed


def _fit(artwork: Artwork, room: Array, turn: Array, layout: Layout) -> tuple[Array, float]:
    """The point of the turned artwork that goes in the middle of the paper, and its scale."""

    def scale_for(extent: Array) -> float:
        if layout.max_scale is None:
            return 1.0
        if extent.max() < 1e-12:
            raise LegkinError("the drawing is a single point, so it cannot be fitted to the paper")
        return min(layout.max_scale, 1 / float((extent / room).max()))

    if layout.by_page:
        if artwork.page is None:
            raise LegkinError(
                "only G-code, HPGL and an SVG with a size or a viewBox can be placed by the page"
            )
        if not np.ptp(artwork.page, axis=0).any():  # only an origin: the paper is the page
            return turn @ (np.abs(turn.T) @ room / 2), 1.0
        return turn @ artwork.page.mean(axis=0), scale_for(
            np.abs(turn) @ np.ptp(artwork.page, axis=0)
        )
    outline = artwork.outline.transformed(turn)
    areas = [regions.moved(layer.area, turn).bounds for layer in artwork.layers if layer.area]
    corners = np.reshape(areas, (-1, 2))
    rough = np.vstack([corners, outline.bounds()]) if len(outline) else corners
    points = np.vstack([corners, *outline.flatten(TOLERANCE / scale_for(np.ptp(rough, axis=0)))])
    low, high = points.min(axis=0), points.max(axis=0)
    return (low + high) / 2, scale_for(high - low)


def thin(stroke: Array, tolerance: float) -> Array:
    """The `stroke` without the points that it can lose and stay within `tolerance`."""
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
