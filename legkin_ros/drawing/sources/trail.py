"""The lines that a plotter's pen leaves, gathered move by move, for G-code and HPGL."""

import cmath
import math
from itertools import pairwise

import numpy as np

from legkin_ros.drawing.artwork import MAX_LAYERS, Artwork, Layer
from legkin_ros.drawing.outline import ARC_STEP, Outline, check_points
from legkin_ros.errors import LegkinError

Curve = tuple[complex, complex, complex, complex]


def line(start: complex, end: complex) -> list[Curve]:
    """The straight way from `start` to `end`, each x + iy."""
    third = (end - start) / 3
    return [(start, start + third, end - third, end)]


def arc(start: complex, centre: complex, sweep: float) -> list[Curve]:
    """The way from `start` round `centre`, each x + iy, by `sweep` radians anticlockwise."""
    count = max(math.ceil(abs(sweep) / ARC_STEP), 1)
    handle = 4j / 3 * math.tan(sweep / count / 4)
    spokes = [(start - centre) * cmath.exp(1j * sweep * i / count) for i in range(count + 1)]
    return [
        (centre + a, centre + a + handle * a, centre + b - handle * b, centre + b)
        for a, b in pairwise(spokes)
    ]


class PenTrail:
    """A new layer begins whenever ink comes from another pen than the ink before it."""

    def __init__(self) -> None:
        self._layers: list[tuple[str, list[Curve]]] = []
        self._count = 0

    def add(self, curves: list[Curve], pen: str) -> None:
        """Ink along `curves`, in metres, by the pen of that name."""
        if not self._layers or self._layers[-1][0] != pen:
            self._layers.append((pen, []))
        self._layers[-1][1].extend(curves)
        self._count += len(curves)
        check_points(self._count)

    def artwork(self) -> Artwork:
        """All the ink. A file that swaps pens without end gets one layer for each pen."""
        runs = self._layers
        if len(runs) > MAX_LAYERS:
            by_pen: dict[str, list[Curve]] = {}
            for pen, curves in runs:
                by_pen.setdefault(pen, []).extend(curves)
            runs = list(by_pen.items())
        if not runs:
            raise LegkinError("no move is made with the pen down: there is nothing to draw")
        if len(runs) > MAX_LAYERS:
            raise LegkinError(f"it has {len(runs)} pens; the limit is {MAX_LAYERS}")
        return Artwork([Layer(_outline(curves), pen=pen) for pen, curves in runs], np.zeros((2, 2)))


def _outline(curves: list[Curve]) -> Outline:
    points = np.array(curves, dtype=complex)
    if not np.abs(points).max() < 1e9:
        raise LegkinError("a coordinate is infinite, or nearly so")
    starts = np.append(True, np.abs(points[1:, 0] - points[:-1, 3]) > 1e-12)
    return Outline(np.stack([points.real, points.imag], axis=2), starts)
