"""What the command line and the action both ask for."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.layout import lay_out
from legkin_ros.drawing.outline import Outline
from legkin_ros.drawing.plan import Plan, plan_strokes
from legkin_ros.drawing.shapes import shape_outline
from legkin_ros.drawing.svg import svg_outline
from legkin_ros.drawing.text import DEFAULT_FONT, text_outline
from legkin_ros.errors import LegkinError
from legkin_ros.model.files import MAX_XML_BYTES, parse_xml, read_xml
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array


@dataclass(frozen=True)
class Request:
    """Exactly one of `shape`, `text` and `svg` is set."""

    shape: str | None = None
    text: str | None = None
    svg: Path | str | None = None  # a file, or as a string the document itself
    font: str | None = None
    speed: float | None = None
    elbow: str | None = None
    true_size: bool = False
    plain: bool = False

    def outline(self) -> Outline:
        if sum(source is not None for source in (self.shape, self.text, self.svg)) != 1:
            raise LegkinError("give exactly one thing to draw: a shape, a text or an SVG")
        if self.text is not None:
            return text_outline(self.text, self.font or DEFAULT_FONT)
        if isinstance(self.svg, Path):
            return svg_outline(read_xml(self.svg), str(self.svg))
        if self.svg is not None:
            if len(self.svg) > MAX_XML_BYTES:
                raise LegkinError(f"the SVG is over the limit of {MAX_XML_BYTES / 1e6:g} MB")
            if "<" not in self.svg:
                raise LegkinError("the SVG must be the document itself, not the name of a file")
            return svg_outline(parse_xml(self.svg, "the SVG"), "the SVG")
        return shape_outline(str(self.shape))


def plan_drawing(robot: Robot, request: Request, start: Array | None = None) -> Plan:
    """Lay out, solve and time a drawing, from rest at `start` or at home.

    Raises:
        LegkinError: for bad input; JobError, if a point is out of reach.
    """
    arm = PenArm(robot, request.elbow)
    largest = 1.0 if request.shape else np.inf  # the test figures shrink to fit, but never grow
    strokes = lay_out(
        request.outline(), arm.paper, max_scale=None if request.true_size else largest
    )
    start = robot.home_q if start is None else start
    return plan_strokes(arm, strokes, start, speed=request.speed, plain=request.plain)
