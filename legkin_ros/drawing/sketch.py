"""A plan and its ink as few enough line segments for a display, each (2, 3) in the base frame."""

import numpy as np

from legkin_ros.drawing.ink import Ink
from legkin_ros.drawing.layout import thin
from legkin_ros.drawing.plan import Plan
from legkin_ros.model.transforms import Array

MAX_SEGMENTS = 10_000

_FINEST = 5e-4  # m between points of ink


def plan_segments(plan: Plan) -> Array:
    """The strokes of `plan`, coarser until they fit; if single lines are too many, a sample."""
    strokes, tolerance = plan.strokes, 5e-5
    while sum(map(len, strokes)) - len(strokes) > MAX_SEGMENTS and tolerance < 2e-3:
        strokes, tolerance = [thin(stroke, tolerance) for stroke in strokes], tolerance * 3
    flat = np.concatenate([np.stack([stroke[:-1], stroke[1:]], axis=1) for stroke in strokes])
    flat = flat[:: (len(flat) - 1) // MAX_SEGMENTS + 1 or 1]
    return plan.arm.sheet.to_base(flat)


class InkSketch:
    """Turns the ink of `plan` into segments as it comes: the longer the plan, the coarser."""

    def __init__(self, plan: Plan) -> None:
        self._sheet = plan.arm.sheet
        self._spacing = max(_FINEST, 2 * plan.length / MAX_SEGMENTS)
        self._from = self._last = complex(np.inf)  # the part of the line that is not yet shown

    def add(self, ink: Ink) -> Array:
        """The segments that this `ink` adds."""
        segments = []
        for first, last in (ink.marks @ (1, 1j)).tolist():
            if first != self._last:
                segments += self._finish()
                self._from = first
            self._last = last
            if abs(last - self._from) >= self._spacing:
                segments += self._finish()
        if not len(ink.marks):
            segments += self._finish()
        ends = np.array(segments, dtype=complex).reshape(-1, 2)
        return self._sheet.to_base(np.stack([ends.real, ends.imag], axis=2))

    def _finish(self) -> list[tuple[complex, complex]]:
        first, self._from = self._from, self._last
        return [] if first == self._last else [(first, self._last)]
