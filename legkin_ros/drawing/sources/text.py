"""Text in single-stroke Hershey fonts."""

import logging
import unicodedata
from functools import cache

import numpy as np

from legkin_ros.drawing.outline import Outline
from legkin_ros.drawing.sources.glyphs import glyph, smooth
from legkin_ros.errors import LegkinError, UnknownNameError

DEFAULT_FONT = "futural"
# The rest of the collection puts Greek, Cyrillic or symbols in the place of Latin letters.
FONTS = (
    "futural", "futuram", "cursive", "scripts", "scriptc", "rowmans", "rowmand", "rowmant",
    "timesr", "timesrb", "timesi", "timesib", "gothiceng", "gothicger", "gothicita",
)  # fmt: skip
MAX_CHARACTERS = 10_000
TEXT_HEIGHT = 0.010  # m, of a capital at true size

_CAPITAL, _LINE_PITCH = 21, 36  # in the fonts' units
_TYPOGRAPHY = str.maketrans("‘’‚“”„–—−×⁄", "'''\"\"\"---x/") | str.maketrans(
    {"ẞ": "SS", "þ": "th", "Þ": "Th", "ð": "đ", "«": "<<", "»": ">>", "€": "EUR"}
)
_INVISIBLE = ("Cf", "Mn")  # a byte-order mark, a soft hyphen, an accent with no letter

_log = logging.getLogger(__name__)


def _spell(text: str, font: str) -> list[str]:
    """The lines, in the characters that the font has or that can be built from it."""
    text = unicodedata.normalize("NFC", text).expandtabs(4)
    known = {}
    for character in set(text) - set("\r\n"):
        if glyph(character, font):
            continue
        parts = unicodedata.normalize("NFKD", character).translate(_TYPOGRAPHY)
        unknown = "" if unicodedata.category(character) in _INVISIBLE else "?"
        like = "".join(part for part in parts if glyph(part, font))
        known[character] = " " if character.isspace() else like.strip() or unknown
    if changed := [f"{old!r} as {new!r}" for old, new in sorted(known.items()) if new.strip()]:
        _log.warning("font %s lacks some characters: drawing %s", font, ", ".join(changed[:10]))
    return text.translate(str.maketrans(known)).splitlines()


@cache
def _letter(character: str, font: str) -> tuple[Outline, float]:
    strokes, width = glyph(character, font) or ([], 0.0)
    return Outline.merge([smooth(stroke) for stroke in strokes]), width


def text_outline(text: str, font: str = DEFAULT_FONT, height: float = TEXT_HEIGHT) -> Outline:
    """The lines of `text`, aligned on the left, in a `font` with capitals `height` metres high."""
    if len(text) > MAX_CHARACTERS:
        raise LegkinError(f"the text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    if font not in FONTS:
        raise UnknownNameError("font", font, "the Hershey fonts", FONTS)
    letters = []
    for row, line in enumerate(_spell(text, font)):
        x = 0.0
        for outline, width in (_letter(character, font) for character in line):
            letters.append(outline.transformed(np.eye(2), np.array([x, row * _LINE_PITCH])))
            x += width
    if not any(map(len, letters)):
        raise LegkinError("the text is blank: there is nothing to draw")
    return Outline.merge(letters).transformed(np.diag([1.0, -1.0]) * height / _CAPITAL)
