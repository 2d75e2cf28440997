"""Shapes, text and SVG turned into timed motions of a pen."""

from typing import TYPE_CHECKING

from legkin_ros.exports import lazy_exports

if TYPE_CHECKING:
    from legkin_ros.drawing.ink import Ink as Ink
    from legkin_ros.drawing.plan import Plan as Plan
    from legkin_ros.drawing.request import Request as Request, plan_drawing as plan_drawing
    from legkin_ros.drawing.result import DrawingResult as DrawingResult

__getattr__, __all__ = lazy_exports(
    __name__,
    {
        "ink": "Ink",
        "plan": "Plan",
        "request": "Request plan_drawing",
        "result": "DrawingResult",
    },
)
