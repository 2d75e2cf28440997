"""A plan and its ink as few enough line segments for a display, each (2, 3) in the base frame."""

import numpy as np

from legkin_ros.drawing.ink import Ink
from legkin_ros.drawing.layout import thin
from legkin_ros.drawing.plan import Plan
from legkin_ros.model.transforms import Array

MAX_SEGMENTS = 10_000

_FINEST = 5e-4  # m between points of ink


def plan_segments(plan: Plan) -> Array:
    """The strokes, made coarser until they fit; if even single lines are too many, a sample."""
    strokes, tolerance = plan.strokes, 5e-5
    while sum(map(len, strokes)) - len(strokes) > MAX_SEGMENTS and tolerance < 2e-3:
        strokes, tolerance = [thin(stroke, tolerance) for stroke in strokes], tolerance * 3
    flat = np.concatenate([np.stack([stroke[:-1], stroke[1:]], axis=1) for stroke in strokes])
    flat = flat[:: (len(flat) - 1) // MAX_SEGMENTS + 1 or 1]
    return np.dstack([flat, np.full((len(flat), 2), plan.arm.height)])


class InkSketch:
    """Turns readings into segments as they come: the longer the plan, the coarser."""

    def __init__(self, plan: Plan) -> None:
        self._spacing = max(_FINEST, 2 * plan.length / MAX_SEGMENTS)
        self._from: Array | None = None  # where the line so far ends, while the pen is down
        self._last = np.zeros(3)

    def add(self, ink: Ink) -> Array:
        """The segments that these readings add."""
        segments = []
        for pen, down in zip(ink.pen, ink.down, strict=True):
            if self._from is None:
                self._from = pen if down else None
            elif not down:
                segments.append((self._from, self._last))
                self._from = None
            elif np.linalg.norm(pen - self._from) >= self._spacing:
                segments.append((self._from, pen))
                self._from = pen
            self._last = pen
        return np.array(segments).reshape(-1, 2, 3)
