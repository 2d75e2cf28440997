"""SVG's lengths, transforms and shapes, through svgelements.

That library skips what it cannot read, which here would be a wrong drawing: so the text is
checked first, and every function raises ValueError with the cause.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile

import numpy as np
import svgelements as se

from legkin_ros.drawing.outline import ARC_STEP, MAX_POINTS, Outline, check_points

PIXELS_PER_INCH = 96
SHAPE_TAGS = frozenset({"path", "rect", "circle", "ellipse", "line", "polyline", "polygon"})

Size = tuple[float, float]

_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
_LENGTH = re.compile(rf"\s*({_NUMBER})\s*([a-z]*+|%)\s*", re.IGNORECASE)
_FUNCTION = re.compile(r"([a-z]++)\s*+\(([^()]*+)\)[\s,]*+")
_ARGUMENT = re.compile(rf"({_NUMBER})(px|deg|grad|rad|turn|)[\s,]*+")
_ARGUMENT_COUNTS = {
    "matrix": (6,), "translate": (1, 2), "scale": (1, 2), "rotate": (1, 3), "skewx": (1,),
    "skewy": (1,), "translatex": (1,), "translatey": (1,), "scalex": (1,), "scaley": (1,),
}  # fmt: skip
_SIDES = {"left": "0", "top": "0", "center": "50%", "right": "100%", "bottom": "100%"}
_BARE_POINT = re.compile(r"(?<=\d)\.(?!\d)")  # "1." is a number to SVG but not to the library
_PAIR = rf"(?>{_NUMBER}[\s,]*+){{2}}"
_POLYLINES = re.compile(rf"\s*+(?:M\s*+{_PAIR}(?:L?\s*+{_PAIR})*+[Zz]?\s*+)++")
_BARE_CLOSE = re.compile(r"z[z\s,]*+(?=([lhvcsqta])?)", re.IGNORECASE)
_NUMBERS_TAKEN = {"m": 2, "l": 2, "h": 1, "v": 1, "c": 6, "s": 4, "q": 4, "t": 2, "a": 7, "z": 1}
_INCHES = {"in": 1, "cm": 1 / 2.54, "mm": 1 / 25.4, "q": 1 / 101.6, "pt": 1 / 72, "pc": 1 / 6}


@dataclass(frozen=True)
class Units:
    """What relative lengths refer to, in user units."""

    viewport: Size = (1000.0, 1000.0)
    em: float = 16.0  # the font size
    rem: float = 16.0  # that of the outermost element
    window: Size = (1000.0, 1000.0)  # the size of the whole page

    def size_of(self, unit: str) -> float | None:
        """One `unit`, such as "mm", in user units; None if there is no such unit."""
        if unit in ("", "px"):
            return 1.0
        if unit in _INCHES:
            return _INCHES[unit] * PIXELS_PER_INCH
        width, height = self.window[0] / 100, self.window[1] / 100
        # With no font at hand, CSS takes an x and a 0 as half of its size.
        return {
            "em": self.em, "ex": self.em / 2, "ch": self.em / 2, "rem": self.rem,
            "vw": width, "vh": height, "vmin": min(width, height), "vmax": max(width, height),
        }.get(unit)  # fmt: skip


class BrokenPathError(ValueError):
    """Path data with a fault. A viewer shows what comes `before` it."""

    def __init__(self, near: str, before: Outline) -> None:
        super().__init__(f"the coordinates are broken or cut short near {near!r}")
        self.before = before


def length(
    values: Mapping[str, str], name: str, whole: float, units: Units, default: str = "0"
) -> float:
    """`values[name]`, or else `default`, in user units. A percentage is of `whole`."""
    text = values.get(name, "auto")
    match = _LENGTH.fullmatch(default if text.strip() in ("", "auto") else text)
    unit = match and (whole / 100 if match[2] == "%" else units.size_of(match[2].lower()))
    if not match or unit is None or not math.isfinite(float(match[1])):
        raise ValueError(f"{name}={text[:40]!r} is not a length such as 12.5, 40mm or 50%")
    return float(match[1]) * unit


def _consume(pattern: re.Pattern[str], text: str) -> list[tuple[str, ...]] | None:
    """The groups of each match, if matches make up all of the text."""
    found, position, text = [], 0, text.strip()
    while position < len(text):
        if not (match := pattern.match(text, position)):
            return None
        found.append(match.groups())
        position = match.end()
    return found


def _transform(text: str) -> se.Matrix:
    functions = _consume(_FUNCTION, "" if text.strip() == "none" else text.lower())
    problem = ValueError(f"transform={text[:60]!r} is not a list such as translate(1, 2) scale(3)")
    if functions is None:
        raise problem
    clean = []
    for name, inside in functions:
        arguments = _consume(_ARGUMENT, inside)
        if arguments is None or len(arguments) not in _ARGUMENT_COUNTS.get(name, ()):
            raise problem
        clean.append(f"{name}({','.join(f'{float(value)}{unit}' for value, unit in arguments)})")
    return se.Matrix(" ".join(clean))


def placement(values: Mapping[str, str], units: Units) -> se.Matrix:
    """The `transform` in an element's `values`, about its `transform-origin`."""
    words = [*values.get("transform-origin", "0 0").lower().split(), "center", "center"][:2]
    if words[0] in ("top", "bottom") or words[1] in ("left", "right"):
        words.reverse()
    x, y = (
        length({"transform-origin": _SIDES.get(word, word)}, "transform-origin", whole, units)
        for word, whole in zip(words, units.viewport, strict=True)
    )
    return se.Matrix.translate(-x, -y) * _transform(values["transform"]) * se.Matrix.translate(x, y)


def view_box(values: Mapping[str, str]) -> tuple[float, ...] | None:
    """The x, y, width and height of the `viewBox` in `values`, if there is one."""
    text = values.get("viewBox", "").strip()
    if not text:
        return None
    box = tuple(float(value) for value, _ in _consume(_ARGUMENT, text) or ())
    if len(box) != 4 or not all(map(math.isfinite, box)) or min(box[2:]) <= 0:
        raise ValueError(f"viewBox={text[:60]!r} must be x, y, and a positive width and height")
    return box


def check_size(paths: Sequence[str]) -> None:
    """Refuse too much data in `paths` by counting it, which is far quicker than parsing it."""
    if sum(map(len, paths)) < MAX_POINTS:
        return
    data, count = "".join(paths).lower(), 0.0
    check_points(sum(map(data.count, _NUMBERS_TAKEN)))
    for command, numbers in _NUMBERS_TAKEN.items():
        runs = " ".join(re.findall(f"{command}([^a-df-z]*+)", data))
        count += re.subn(_NUMBER, "", runs, count=numbers * (MAX_POINTS + 1))[1] / numbers
        check_points(count)


class _Path(se.Path):
    """S mirrors only a cubic's control point and T only a quadratic's; the library takes either."""

    def smooth_cubic(self, *points: se.Point, **options: bool) -> se.Path:
        if isinstance(self[-1], se.QuadraticBezier):
            return self.cubic(self.current_point, *points, **options)
        return super().smooth_cubic(*points, **options)

    def smooth_quad(self, *points: se.Point, **options: bool) -> se.Path:
        if isinstance(self[-1], se.CubicBezier):
            return self.quad(self.current_point, *points, **options)
        return super().smooth_quad(*points, **options)


def _is_whole(segment: se.PathSegment) -> bool:
    return segment.end is not None and None not in (segment.end.x, segment.end.y)


def _path(data: str) -> se.Path:
    data = _BARE_POINT.sub("", data).strip()
    # Each close makes the library search back for a move, so give every subpath one.
    data = _BARE_CLOSE.sub(lambda match: "zm0 0" if match[1] else "z", data)
    path, parser = _Path(), se.SVGLexicalParser()
    try:
        parser.parse(path, data)
        complete = parser.pos == len(data) and data[:1] in "Mm"
    except (ValueError, TypeError, AttributeError, IndexError):  # all mean missing numbers
        complete = False
    sound = list(takewhile(_is_whole, path)) if data[:1] in "Mm" else []
    if not complete or len(sound) < len(path):
        near = data[max(parser.pos - 15, 0) : parser.pos + 15]
        raise BrokenPathError(near, _outline(sound))
    return path


def _shape(tag: str, values: Mapping[str, str], units: Units) -> Outline:
    width, height = units.viewport

    def x(name: str, default: str = "0") -> float:
        return length(values, name, width, units, default)

    def y(name: str, default: str = "0") -> float:
        return length(values, name, height, units, default)

    if tag == "line":
        return Outline.polyline(np.array([(x("x1"), y("y1")), (x("x2"), y("y2"))]))
    if tag == "circle":
        rx = ry = length(values, "r", math.hypot(width, height) / math.sqrt(2), units)
    else:  # each radius stands in for the other
        rx, ry = x("rx", str(y("ry"))), y("ry", str(x("rx")))
    size = (x("width"), y("height")) if tag == "rect" else (rx, ry)
    if min(*size, rx, ry) < 0:
        raise ValueError("a width, height or radius is negative")
    if min(size) == 0:
        return Outline.merge([])
    if tag == "rect":
        return _outline(se.Rect(x("x"), y("y"), *size, rx, ry).segments(transformed=False))
    return _unit_circle().transformed(np.diag([rx, ry]), np.array([x("cx"), y("cy")]))


@cache
def _unit_circle() -> Outline:
    """Made once, since a stippled picture has tens of thousands of circles."""
    return _outline(se.Ellipse(0, 0, 1, 1).segments(transformed=False))


def shape_outline(tag: str, values: Mapping[str, str], units: Units) -> Outline:
    """The outline of a `tag` of SHAPE_TAGS that has these `values`, in its own user units."""
    if tag == "path":
        data = values.get("d", "").removeprefix("none")
        if data.startswith("path("):  # as CSS has it
            data = data[5:].strip("\"') ")
    elif tag in ("polyline", "polygon"):
        points = values.get("points", "").strip()
        data = f"M{points}{'z' if tag == 'polygon' else ''}" if points else ""
    else:
        return _shape(tag, values, units)
    return _polylines(data) if _POLYLINES.fullmatch(data) else _outline(list(_path(data)))


def _polylines(data: str) -> Outline:
    """The biggest plotter files hold nothing else, and the library takes ten times as long."""
    parts = []
    for subpath in data.split("M")[1:]:
        points = np.array(re.findall(_NUMBER, subpath), dtype=float).reshape(-1, 2)
        closed = "z" in subpath.lower()
        parts.append(Outline.polyline(np.concatenate([points, points[:1]]) if closed else points))
    return Outline.merge(parts)


def _outline(segments: Sequence[se.PathSegment]) -> Outline:
    curves: list[tuple[complex, ...]] = []
    starts: list[bool] = []
    lifted = True
    check_points(sum(abs(s.sweep) / ARC_STEP if isinstance(s, se.Arc) else 1 for s in segments))
    for segment in segments:
        if isinstance(segment, se.Move):
            lifted = True
            continue
        pieces = [segment]
        if isinstance(segment, se.Arc) and segment.sweep:
            pieces = segment.as_cubic_curves(math.ceil(abs(segment.sweep) / ARC_STEP))
        for piece in pieces:
            curves.append(_control_points(piece))
            starts.append(lifted)
            lifted = False
    points = np.array(curves, dtype=complex).reshape(-1, 4)
    return Outline(np.stack([points.real, points.imag], axis=2), np.array(starts, dtype=bool))


def _control_points(segment: se.PathSegment) -> tuple[complex, ...]:
    start, end = complex(segment.start), complex(segment.end)
    if isinstance(segment, se.CubicBezier):
        return start, complex(segment.control1), complex(segment.control2), end
    quadratic = isinstance(segment, se.QuadraticBezier)
    middle = complex(segment.control) if quadratic else (start + end) / 2
    return start, (start + 2 * middle) / 3, (end + 2 * middle) / 3, end
