"""What `lk.connect`, the command line and the action all ask for."""

import logging
import math
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.artwork import Artwork, Layer
from legkin_ros.drawing.bookmark import BEGINNING, Bookmark
from legkin_ros.drawing.layout import Layout, lay_out
from legkin_ros.drawing.outline import Outline
from legkin_ros.drawing.plan import SPEED_RANGE, Plan, plan_strokes
from legkin_ros.drawing.regions import enclosed
from legkin_ros.drawing.sources.document import read_document
from legkin_ros.drawing.sources.shapes import shape_outline
from legkin_ros.drawing.sources.text import DEFAULT_FONT, TEXT_HEIGHT, text_outline
from legkin_ros.errors import LegkinError
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.clearance import Collides

# Each with its range, which is narrow enough to catch millimetres and degrees, and an example.
_RANGES = {
    "speed": (*SPEED_RANGE, "metres a second", 0.08),
    "text_height": (1e-3, 0.999, "metres", 0.015),
    "margin": (0.0, 0.999, "metres", 0.01),
    "hatch": (1e-4, 0.099, "metres", 0.001),
    "rotation": (-math.tau, math.tau, "radians", 1.5708),
    "hatch_angle": (-math.tau, math.tau, "radians", 0.7854),
}

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """Exactly one of `shape`, `text` and `svg` is set."""

    shape: str | None = None
    text: str | None = None
    svg: Path | str | None = None  # SVG, G-code or HPGL: a file, or as a string the document
    font: str | None = None
    speed: float | None = None  # m/s
    elbow: str | None = None
    true_size: bool = False
    plain: bool = False
    layer: str | None = None  # a name, a pen, or a number from 1
    page: bool = False  # place the document's page, and not the box around its lines
    rotation: float = 0.0  # rad, anticlockwise
    margin: float = 0.0  # m
    text_height: float | None = None  # m, of a capital; by default the text fills the paper
    hatch: float | None = None  # m between the lines that fill a shape
    hatch_angle: float = math.pi / 4  # rad
    pause: bool = False  # wait for each pen to be put in, if there are several
    resume: bool = False  # go on from where this drawing was interrupted

    def artwork(self) -> Artwork:
        """What is to be drawn, at its own size."""
        if sum(source is not None for source in (self.shape, self.text, self.svg)) != 1:
            raise LegkinError("give exactly one thing to draw: a shape, a text or a document")
        for name, (low, high, unit, example) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and low <= float(value) <= high):
                words = name.replace("_", " ")
                raise LegkinError(f"the {words} is in {unit}, such as {example}; not {value!r}")
        if not isinstance(self.text, str | None):
            raise LegkinError(f"the text must be a string, not {self.text!r:.40}")
        if self.text_height is not None and self.text is None:
            raise LegkinError("a text height is only for text")
        if self.svg is not None:
            artwork = read_document(self.svg, fills=self.hatch is not None, crop=self.page)
        elif self.text is not None:
            font, height = self.font or DEFAULT_FONT, self.text_height or TEXT_HEIGHT
            artwork = Artwork([Layer(text_outline(self.text, font, height))])
        else:
            outline = shape_outline(str(self.shape))
            artwork = Artwork([Layer(outline, area=enclosed(outline) if self.hatch else None)])
        if self.hatch and not any(layer.area for layer in artwork.layers):
            _log.warning("nothing in the drawing is filled, so nothing is hatched")
        return artwork

    def outline(self) -> Outline:
        """The lines of all its layers, at their own size."""
        return self.artwork().outline

    def layout(self) -> Layout:
        """How it is to meet the paper."""
        largest = 1.0 if self.shape else math.inf  # the test figures shrink to fit, but never grow
        return Layout(
            None if self.true_size or self.text_height else largest,
            self.page,
            self.rotation,
            self.margin,
            None if self.layer is None else str(self.layer),
            self.hatch,
            self.hatch_angle,
        )


def plan_drawing(
    robot: Robot,
    request: Request,
    start: Array | None = None,
    *,
    collides: Collides | None = None,
    simulated: bool = False,
) -> Plan:
    """Lay out, solve, check and time a drawing.

    Args:
        robot: an arm whose profile has `paper`.
        request: what to draw, and how.
        start: the positions of all its joints, at rest; by default, the home pose.
        collides: tells what overlaps at a pose; with None, only the pen is kept off the paper.
        simulated: to resume, go on from the last simulated run and not the last real one.

    Raises:
        LegkinError: for bad input; JobError, if a point is out of reach or something is in the way.
    """
    start = robot.home_q if start is None else start
    return plan_request(PenArm(robot, request.elbow), request, start, collides, simulated)


def plan_request(
    arm: PenArm, request: Request, start: Array, collides: Collides | None, simulated: bool
) -> Plan:
    """As `plan_drawing`, for an `arm` that has been made with the request's elbow."""
    placed = lay_out(request.artwork(), arm.paper, request.layout())
    strokes = [stroke for _, own in placed for stroke in own]
    if arm.paper.height is None and not arm.flat:
        _log.warning(
            "the paper is taken to lie at z = %.3f m, where the pen is at home; give paper.height, "
            "or run `legkin calibrate paper`",
            arm.height,
        )
    return plan_strokes(
        arm,
        strokes,
        start,
        speed=request.speed,
        plain=request.plain,
        layers=[layer for layer, own in placed for _ in own],
        pause=request.pause,
        skip=Bookmark(arm, strokes, simulated).read() if request.resume else BEGINNING,
        collides=collides,
    )
