"""A drawing as its source gives it: layers at their own size, in metres with y up."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from shapely import Geometry

from legkin_ros.drawing.outline import Outline
from legkin_ros.errors import UnknownNameError
from legkin_ros.model.transforms import Array

MAX_LAYERS = 100

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Layer:
    """What one pen draws in one go."""

    outline: Outline
    name: str = ""
    pen: str = ""  # a colour as #rrggbb, or "pen 2"; the pen is changed where this changes
    area: Geometry | None = None  # what is filled, if hatching was asked for

    @property
    def title(self) -> str:
        """The name and the pen, for people."""
        both = self.name and self.pen and self.name != self.pen
        return f"{self.name} ({self.pen})" if both else self.name or self.pen


@dataclass(frozen=True, eq=False)
class Artwork:
    """Layers in the order in which to draw them."""

    layers: Sequence[Layer]
    # The lower left and upper right corners. Both are the origin, if the source has only that.
    page: Array | None = None

    @property
    def outline(self) -> Outline:
        """The lines of all layers together."""
        return Outline.merge([layer.outline for layer in self.layers])

    def plotted(self) -> list[Layer]:
        """All layers but notes, whose names start with %, as that of vpype's pen-up lines does."""
        notes = [layer for layer in self.layers if layer.name.startswith("%")]
        for name in dict.fromkeys(layer.name for layer in notes):
            _log.warning("left out the layer %r, since its name starts with %%", name)
        return [layer for layer in self.layers if layer not in notes]

    def pick(self, wanted: str) -> list[Layer]:
        """The layers with the name or pen `wanted`, or else the one with that number, from 1."""
        key = wanted.strip().casefold()
        numbers = [str(number + 1) for number in range(len(self.layers))]
        for labels in (
            [layer.name for layer in self.layers],
            [layer.pen for layer in self.layers],
            [layer.pen.removeprefix("pen ") for layer in self.layers],
            numbers,
        ):
            pairs = zip(self.layers, labels, strict=True)
            if found := [layer for layer, label in pairs if label.casefold() == key]:
                return found
        names = [label for layer in self.layers for label in (layer.name, layer.pen) if label]
        raise UnknownNameError("layer", wanted, "the drawing", names + numbers)
