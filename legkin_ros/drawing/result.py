"""How a drawing came out."""

from dataclasses import dataclass, field

from legkin_ros.drawing.bookmark import Place, describe
from legkin_ros.drawing.ink import Ink, InkFigures
from legkin_ros.drawing.plan import Plan


@dataclass(frozen=True, eq=False)
class DrawingResult:
    """A drawing has one however it ends, once it has been planned.

    Attributes:
        plan: what was to be drawn.
        duration: seconds from the first touch to the last, as far as it got.
        figures: error, depth, tilt, and stray and missing ink. None if the servos give no
            feedback, or nothing was drawn.
        ink: every reading, if there are `figures` and the readings were kept.
        stopped_at: where it would be resumed; None if it was finished.
    """

    plan: Plan = field(repr=False)
    duration: float
    figures: InkFigures | None
    ink: Ink | None = field(repr=False)
    stopped_at: Place | None

    @property
    def where(self) -> str:
        """`stopped_at` in words, or "" if it was finished."""
        return "" if self.stopped_at is None else describe(self.plan.whole, self.stopped_at)
