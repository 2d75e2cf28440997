"""What an SVG element inherits: its paint, and the sizes that its lengths refer to."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from svgelements import Color

from legkin_ros.drawing.sources.svg_geometry import Units, length

BLACK = "#000000"

_ZERO = r"0*+\.?0*+(?<=0)(%|[a-z]{1,4})?"
# Any value of the inherited properties that shows nothing: a word, a zero, or a clear colour.
_UNSEEN = re.compile(
    rf"none|transparent|hidden|collapse|{_ZERO}|#(...0|......00)"
    rf"|(rgb|hsl)a?\((([^,]*+,){{3}}|[^/]*+/)\s*+{_ZERO}\s*+\)"
)
_SWITCHES = ("visibility", "fill", "fill-opacity", "stroke", "stroke-opacity", "stroke-width")
_KEPT = ("color", "fill", "stroke", "fill-rule", "clip-rule")
_INHERITED = frozenset({*_SWITCHES, *_KEPT, "font-size", "font"})
_FONT_SIZES = {
    "xx-small": "9", "x-small": "10", "small": "13", "medium": "16", "large": "18",
    "x-large": "24", "xx-large": "32", "xxx-large": "48", "smaller": "83.33%", "larger": "120%",
    "initial": "16",
}  # fmt: skip
_SIZE_IN_FONT = re.compile(r"(?<![\w.])[\d.]++(?:[a-z]++|%)")


def unseen(value: str) -> bool:
    """Whether a property's `value` shows nothing."""
    return bool(_UNSEEN.fullmatch(value.strip().lower()))


@lru_cache(maxsize=1024)
def colour(value: str) -> str | None:
    """The CSS colour `value` as #rrggbb, or None if it is none that the library knows."""
    try:
        found = Color(value.strip().lower()).hexrgb
    except (ValueError, TypeError, ArithmeticError):
        return None
    # The library makes black of whatever it cannot read.
    return None if found == BLACK and not re.match(r"black|#0|rgb|hsl", value.lower()) else found


@dataclass(frozen=True)
class Context:
    """What an element inherits from those around it."""

    units: Units
    hidden: frozenset[str] = frozenset({"stroke"})  # those of _SWITCHES that show nothing
    values: tuple[str, ...] = ("black", "black", "black", "nonzero", "nonzero")  # of _KEPT

    @property
    def visible(self) -> bool:
        """Whether its `visibility` lets it show."""
        return "visibility" not in self.hidden

    def paint(self, way: str) -> str | None:
        """The colour of the "fill" or the "stroke", if it shows. A gradient counts as black."""
        if not self.hidden.isdisjoint((way, f"{way}-opacity", f"{way}-width")):
            return None
        value = self.values[_KEPT.index(way)]
        return colour(self.values[0] if value.lower() == "currentcolor" else value) or BLACK

    def even_odd(self, rule: str) -> bool:
        """Whether the "fill-rule" or the "clip-rule" is evenodd."""
        return self.values[_KEPT.index(rule)] == "evenodd"

    def inherit(self, values: dict[str, str]) -> "Context":
        """The context of an element that has these `values`, and of its children."""
        own = {name: values[name].strip() for name in _INHERITED.intersection(values)}
        own = {name: value for name, value in own.items() if value not in ("inherit", "unset", "")}
        if not own:
            return self
        hidden = {name for name in _SWITCHES if name in own and unseen(own[name])}
        kept = tuple(own.get(name, value) for name, value in zip(_KEPT, self.values, strict=True))
        return Context(self._with_font(own), self.hidden.difference(own) | hidden, kept)

    def _with_font(self, own: dict[str, str]) -> Units:
        in_shorthand = _SIZE_IN_FONT.search(own.get("font", ""))
        size = own.get("font-size", in_shorthand[0] if in_shorthand else None)
        if size is None:
            return self.units
        try:
            values = {"font-size": _FONT_SIZES.get(size.lower(), size)}
            return replace(self.units, em=length(values, "font-size", self.units.em, self.units))
        except ValueError:  # a viewer ignores it too
            return self.units
