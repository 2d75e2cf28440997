"""Hershey glyphs as smooth curves, and the Latin letters that can be built from them.

Units are the fonts' own, with y down: a capital runs from -12 to the base line at 9.
"""

import unicodedata
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from HersheyFonts import HersheyFonts

from legkin_ros.drawing.outline import Outline
from legkin_ros.model.transforms import Array

_BASE_LINE = 9
_CORNER = np.radians(50)  # the fonts turn by less than this where they mean a curve
_DOT_SIDE = 1.5  # the fonts draw a dot as a square with sides no longer than this
_STRAIGHT = 6.5  # a longer side is meant to be straight

_Strokes = list[list[tuple[float, float]]]
_DOT = [(0, -0.3), (-0.7, -1), (0, -1.7), (0.7, -1), (0, -0.3)]
_TURN = np.linspace(0, 2 * np.pi, 13)
# Marks above a letter stand on y = 0, and are centred on x = 0.
_ABOVE: dict[str, _Strokes] = {
    "\u0300": [[(-2, -3.5), (1.5, 0)]],
    "\u0301": [[(2, -3.5), (-1.5, 0)]],
    "\u0302": [[(-3, 0), (0, -3.2), (3, 0)]],
    "\u0303": [[(x, -1.2 + np.sin(x * np.pi / 4)) for x in range(-4, 5)]],
    "\u0304": [[(-3.5, -0.5), (3.5, -0.5)]],
    "\u0306": [[(3 * np.cos(t), 2.8 * np.sin(t) - 2.8) for t in _TURN[:7]]],
    "\u0307": [_DOT],
    "\u0308": [[(x + side, y) for x, y in _DOT] for side in (-2.7, 2.7)],
    "\u0309": [[(-1.3, -3.5), (0, -4), (1.2, -3.5), (1.4, -2.4), (0.8, -1.5), (0, -1), (0, 0)]],
    "\u030a": [[(1.8 * np.sin(t), 1.8 * np.cos(t) - 1.6) for t in _TURN]],
    "\u030b": [[(-0.3, -3.5), (-2.8, 0)], [(3.7, -3.5), (1.2, 0)]],
    "\u030c": [[(-3, -3.2), (0, 0), (3, -3.2)]],
}
# Marks below hang from the base line, at y = 0.
_COMMA = [(0.5, 2), (0.3, 3.5), (-1, 5)]
_BELOW: dict[str, _Strokes] = {
    "\u0323": [[(x, y + 4) for x, y in _DOT]],
    "\u0326": [_COMMA],
    "\u0327": [[(0.5, 0), (-0.5, 2), (1, 2.3), (1.8, 3.3), (1.5, 4.4), (0.3, 5), (-1.7, 4.8)]],
    "\u0328": [[(0, 0), (-1.5, 1.3), (-2.1, 2.7), (-1.8, 3.9), (-0.7, 4.4), (0.8, 4)]],
}
_OGONEK, _CARON, _HORN = "\u0328", "\u030c", "\u031b"
# A letter with a bar through it: the letter, and the bar's ends as shares of its box.
_BARRED = {
    "ø": ("o", (0, 1.08), (1, -0.08)), "Ø": ("O", (0, 1.05), (1, -0.05)),
    "đ": ("d", (0.6, 0.17), (1.2, 0.17)), "Đ": ("D", (-0.2, 0.5), (0.45, 0.5)),
    "Ð": ("D", (-0.2, 0.5), (0.45, 0.5)), "ħ": ("h", (-0.2, 0.17), (0.5, 0.17)),
    "Ħ": ("H", (-0.15, 0.25), (1.15, 0.25)), "Ł": ("L", (-0.2, 0.65), (0.45, 0.35)),
    "ł": ("l", (-0.1, 0.6), (1.1, 0.35)),
}  # fmt: skip
_JOINED = {"æ": "ae", "œ": "oe", "Œ": "OE", "Æ": "AE"}
_TURNED = {"¿": "?", "¡": "!"}
_SHARP_S: _Strokes = [
    [(4, 9), (4, -7), (5, -10), (7, -11.6), (9, -12), (11, -11.6), (13, -10), (13.5, -7.5),
     (13, -5.3), (11, -3.6), (8.5, -3)],
    [(8.5, -3), (12, -2.3), (14.2, -0.3), (15, 3), (14.2, 6.3), (12, 8.4), (9.5, 9), (7.5, 8.6)],
]  # fmt: skip


class Glyph(NamedTuple):
    """A character's strokes, in the font's units with y down."""

    strokes: list[Array]  # from x = 0 at its left side
    width: float  # to the left side of the next

    @property
    def box(self) -> Array:
        """The least and the greatest x and y, as two rows."""
        points = np.concatenate(self.strokes)
        return np.array([points.min(axis=0), points.max(axis=0)])


@cache
def _font(font: str) -> dict[str, Any]:
    glyphs = HersheyFonts(load_default_font=font).all_glyphs
    return {character: glyph for character, glyph in glyphs.items() if character.isprintable()}


@cache
def glyph(character: str, font: str) -> Glyph | None:
    """`character` in the Hershey `font`, or None if it can neither be found nor built."""
    if own := _font(font).get(character):
        strokes = [np.array(s, dtype=float) - (own.left_offset, 0) for s in own.strokes if s]
        return Glyph(strokes, own.char_width)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if marks:
        built = glyph(letter, font) if letter.isalpha() else None
        if letter in "ij" and not _ABOVE.keys().isdisjoint(marks):
            built = _dotless(letter, font)
        for mark in marks:
            built = built and _accented(built, letter, mark)
        return built
    return _built(character, font)


def _plain(letter: str, font: str) -> Glyph:
    found = glyph(letter, font)
    assert found, "every font has all of ASCII"
    return found


def _built(character: str, font: str) -> Glyph | None:
    if character in _BARRED:
        letter, *ends = _BARRED[character]
        base = _plain(letter, font)
        size = np.maximum(np.ptp(base.box, axis=0), 5)
        bar = base.box.mean(axis=0) + (np.array(ends) - 0.5) * size
        return Glyph([*base.strokes, bar], base.width)
    if character in _JOINED:
        first, second = (_plain(letter, font) for letter in _JOINED[character])
        shift = first.box[1, 0] - second.box[0, 0]
        strokes = [stroke + np.array([shift, 0]) for stroke in second.strokes]
        return Glyph(first.strokes + strokes, shift + second.width)
    if character in _TURNED:
        base = _plain(_TURNED[character], font)
        return Glyph([(base.width, 3) - stroke for stroke in base.strokes], base.width)
    if character == "ß":
        return Glyph([np.array(stroke) for stroke in _SHARP_S], 18)
    if character == "°":
        return Glyph([np.array(_ABOVE["\u030a"][0]) * 1.4 + (5, -7.2)], 10)
    return _dotless("i", font) if character == "ı" else None


def _dotless(letter: str, font: str) -> Glyph:
    base = _plain(letter, font)
    top = min(stroke[:, 1].min() for stroke in base.strokes if stroke[:, 1].max() > 2)
    return Glyph([s for s in base.strokes if s[:, 1].max() >= top], base.width)


def _accented(base: Glyph, letter: str, mark: str) -> Glyph | None:
    (left, top), (right, _) = base.box
    points = np.concatenate(base.strokes)
    upper = points[points[:, 1] < top + 8, 0]  # an italic letter leans
    middle = (left + right) / 2 if letter in "Lhk" else (upper.min() + upper.max()) / 2
    width = base.width
    if mark == _HORN or (mark == _CARON and letter in "dltL"):  # written as an apostrophe
        shape, place = [_COMMA], (upper.max() + 2.5, top - (2 if mark == _CARON else 4))
        width = max(width, place[0] + 3)
    elif mark in _ABOVE:
        shape, place = _ABOVE[mark], (middle, top - 2.5)
    elif mark == "\u0327" and letter == "g":  # there is no room below it
        shape, place = [_COMMA], (middle, top - 7.5)
    elif mark in _BELOW:
        shape, place = _BELOW[mark], ((left + right) / 2, _BASE_LINE)
        if mark == _OGONEK:
            place = (points[points[:, 1] > _BASE_LINE - 1.5, 0].max(), _BASE_LINE)
    else:
        return None
    return Glyph(base.strokes + [np.add(stroke, place) for stroke in shape], width)


def smooth(points: Array) -> Outline:
    """A curve through the (n, 2) `points` of a stroke, which keeps its corners and stems."""
    points = points[np.append(True, np.abs(np.diff(points, axis=0)).max(axis=1) > 1e-9)]
    if len(points) < 3:
        return Outline.polyline(points[[0, -1]])
    sides = np.diff(points[:, 0] + 1j * points[:, 1])
    lengths, ways = np.abs(sides), sides / np.abs(sides)
    # Each side and the one before it, which for the first is the last, if the stroke closes.
    turns, before = np.angle(ways / np.roll(ways, 1)), np.roll(lengths, 1)
    straight = lengths > _STRAIGHT
    rounded = (np.abs(turns) < _CORNER) & ~(straight & np.roll(straight, 1))
    rounded |= len(sides) == 4 and lengths.max() < _DOT_SIDE and np.allclose(points[0], points[-1])
    rounded[0] &= np.allclose(points[0], points[-1])
    # A circle through three points shares the turn between its sides by their lengths.
    share = np.select([straight, np.roll(straight, 1)], [0.0, 1.0], lengths / (lengths + before))
    leaving = ways * np.exp(-1j * turns * share * rounded)
    arriving = ways * np.roll(np.exp(1j * turns * (1 - share) * rounded), -1)
    first, last = (
        np.column_stack([h.real, h.imag]) * lengths[:, None] / 3 for h in (leaving, arriving)
    )
    curves = np.stack([points[:-1], points[:-1] + first, points[1:] - last, points[1:]], axis=1)
    return Outline(curves, np.arange(len(curves)) == 0)
