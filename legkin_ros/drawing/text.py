"""Text in single-stroke Hershey fonts."""

import logging
import unicodedata
from functools import cache
from typing import Any

import numpy as np
from HersheyFonts import HersheyFonts

from legkin_ros.drawing.outline import Outline
from legkin_ros.errors import LegkinError, UnknownNameError

DEFAULT_FONT = "futural"
# The rest of the collection puts Greek, Cyrillic or symbols in the place of Latin letters.
FONTS = (
    "futural", "futuram", "cursive", "scripts", "scriptc", "rowmans", "rowmand", "rowmant",
    "timesr", "timesrb", "timesi", "timesib", "gothiceng", "gothicger", "gothicita",
)  # fmt: skip
MAX_CHARACTERS = 10_000

_UNIT = 0.010 / 21  # m: a capital is 21 units high, and 10 mm at true size
_LINE_PITCH = 36  # units
_TYPOGRAPHY = str.maketrans("‘’‚“”„–—−×⁄", "'''\"\"\"---x/") | str.maketrans(
    {"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L"}
)
_INVISIBLE = ("Cf", "Mn")  # a byte-order mark, a soft hyphen, an accent with no letter

_log = logging.getLogger(__name__)


@cache
def _glyphs(font: str) -> dict[str, Any]:
    if font not in FONTS:
        raise UnknownNameError("font", font, "the Hershey fonts", FONTS)
    glyphs = HersheyFonts(load_default_font=font).all_glyphs
    return {character: glyph for character, glyph in glyphs.items() if character.isprintable()}


def _spell(text: str, font: str) -> list[str]:
    """The lines, in the characters that the font has."""
    glyphs = _glyphs(font)
    text = unicodedata.normalize("NFC", text).expandtabs(4)
    known = {}
    for character in set(text) - set(glyphs) - set("\r\n"):
        parts = unicodedata.normalize("NFKD", character).translate(_TYPOGRAPHY)
        unknown = "" if unicodedata.category(character) in _INVISIBLE else "?"
        like = "".join(part for part in parts if part in glyphs)
        known[character] = " " if character.isspace() else like.strip() or unknown
    if changed := [f"{old!r} as {new!r}" for old, new in sorted(known.items()) if new.strip()]:
        _log.warning("font %s has only ASCII: drawing %s", font, ", ".join(changed[:10]))
    return text.translate(str.maketrans(known)).splitlines()


def text_outline(text: str, font: str = DEFAULT_FONT) -> Outline:
    """Lines of text, aligned on the left."""
    if len(text) > MAX_CHARACTERS:
        raise LegkinError(f"the text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    glyphs = _glyphs(font)
    strokes = []
    for row, line in enumerate(_spell(text, font)):
        x = 0
        for glyph in (glyphs[character] for character in line):
            origin = np.array([x - glyph.left_offset, row * _LINE_PITCH], dtype=float)
            strokes += [Outline.polyline(origin + stroke) for stroke in glyph.strokes if stroke]
            x += glyph.char_width
    if not strokes:
        raise LegkinError("the text is blank: there is nothing to draw")
    return Outline.merge(strokes).transformed(np.diag([_UNIT, -_UNIT]))
