"""A file or a string to draw, told apart by its content: SVG, G-code or HPGL."""

import re
from pathlib import Path

from legkin_ros.drawing.artwork import Artwork
from legkin_ros.drawing.sources.gcode import gcode_artwork
from legkin_ros.drawing.sources.hpgl import hpgl_artwork
from legkin_ros.drawing.sources.svg import svg_artwork
from legkin_ros.errors import LegkinError
from legkin_ros.model.files import MAX_XML_BYTES, parse_xml, read_bytes

_TRACE = "a pen draws only lines, so trace it into an SVG first"
_EXPORT = "export it as SVG"
_OTHER_KINDS = {
    rb"\xff\xd8\xff": f"a JPEG picture; {_TRACE}",
    rb"\x89PNG": f"a PNG picture; {_TRACE}",
    rb"GIF8|BM....\0\0\0\0|II\*\0|MM\0\*|RIFF....WEBP": f"a picture of pixels; {_TRACE}",
    rb"%PDF": f"a PDF; {_EXPORT}",
    rb"%!PS|\xc5\xd0\xd3\xc6": f"PostScript; {_EXPORT}",
    rb"\s*(999\s[^\n]*\n[^\n]*\n)?\s*0\s+SECTION|AutoCAD Binary": f"a DXF; {_EXPORT}",
    rb"\x1f\x8b|PK\x03\x04": "compressed; unpack it, or save it as plain SVG",
}
_XML = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*+<")
_HPGL = re.compile(r"[\s;\x03]*+(\x1b|(IN|DF|BP|CO|IP|PS|SP|VS|P[UDAR])\s*+([-+\d;\"]|[A-Z]{2}))")
_GCODE = re.compile(r"^[ \t]*+(N\d++[ \t]*+)?[GM]\d", re.MULTILINE | re.IGNORECASE)


def read_document(source: Path | str, *, fills: bool = False, crop: bool = False) -> Artwork:
    """What a document draws.

    Args:
        source: a file, or as a string the document itself.
        fills: also work out the areas that are filled, for hatching.
        crop: leave out what lies off an SVG's page.
    """
    if isinstance(source, Path):
        where, data = str(source), read_bytes(source, MAX_XML_BYTES)
    else:
        where, data = "the document", source.encode(errors="replace")
        if len(data) > MAX_XML_BYTES:
            raise LegkinError(f"{where} is over the limit of {MAX_XML_BYTES / 1e6:g} MB")
    if not data.strip():
        raise LegkinError(f"{where} is empty")
    if _XML.match(data):
        root = parse_xml(source if isinstance(source, str) else data, where, long_values=True)
        return svg_artwork(root, where, fills=fills, crop=crop)
    for start, kind in _OTHER_KINDS.items():
        if re.match(start, data, re.DOTALL):
            raise LegkinError(f"{where} is {kind}")
    text = data.decode("utf-8-sig", errors="replace")  # only remarks hold more than ASCII
    try:
        if _HPGL.match(text[:1000].upper()):
            return hpgl_artwork(text, where)
        if _GCODE.search(text.replace("\r", "\n")):
            return gcode_artwork(text)
    except LegkinError as error:
        raise LegkinError(f"{where}: {error}") from None
    if isinstance(source, str):
        raise LegkinError("give the SVG, G-code or HPGL document itself, not the name of a file")
    raise LegkinError(f"{where} is not SVG, nor G-code or HPGL in ASCII or UTF-8")
