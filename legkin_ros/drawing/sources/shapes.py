"""The two test figures. Both run anticlockwise."""

import numpy as np

from legkin_ros.drawing.outline import Outline
from legkin_ros.errors import UnknownNameError

SQUARE_SIDE = 0.16  # m
CIRCLE_RADIUS = 0.07

_TURN = np.linspace(0.0, 2 * np.pi, 361)
SHAPES = {
    "square": SQUARE_SIDE / 2 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]),
    "circle": CIRCLE_RADIUS * np.column_stack([np.cos(_TURN), np.sin(_TURN)]),
}


def shape_outline(name: str) -> Outline:
    """The figure of that `name`, in metres about its middle."""
    if name not in SHAPES:
        raise UnknownNameError("shape", name, "the built-in shapes", SHAPES)
    return Outline.polyline(SHAPES[name])
