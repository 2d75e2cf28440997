"""What an SVG document shows, as an outline in metres with y up.

The tree is walked here, not by `svgelements.SVG.parse`, which draws unused symbols, markers and
masks, passes x, y and width down to children, and follows `use` without bound.
"""

import logging
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from urllib.parse import unquote

import numpy as np
from lxml.etree import _Element as Element
from svgelements import Matrix, Viewbox

from legkin_ros.drawing import svg_geometry as geometry
from legkin_ros.drawing.outline import Outline, check_points
from legkin_ros.drawing.svg_style import StyleSheet
from legkin_ros.errors import LegkinError

MAX_DEPTH = 100  # of groups and uses within each other
MAX_ELEMENTS = 200_000

_SVG = "{http://www.w3.org/2000/svg}"
_HREF = "{http://www.w3.org/1999/xlink}href"
_METRES = 0.0254 / geometry.PIXELS_PER_INCH
_NOTHING = Outline.merge([])
_UNDRAWABLE = {
    "text": "convert text to paths to draw it",
    "flowRoot": "convert text to paths to draw it",
    "image": "a pen draws only lines",
    "foreignObject": "a pen draws only lines",
}
_TOO_MANY = f"the drawing has more than {MAX_ELEMENTS:,} elements"
_ZERO = r"0*+\.?0*+(?<=0)%?"
# Any value of the inherited properties that shows nothing: a word, a zero, or a clear colour.
_UNSEEN = re.compile(
    rf"none|transparent|hidden|collapse|{_ZERO}|#(...0|......00)"
    rf"|(rgb|hsl)a?\((([^,]*+,){{3}}|[^/]*+/)\s*+{_ZERO}\s*+\)"
)
_INHERITED = ("visibility", "fill", "fill-opacity", "stroke", "stroke-opacity")
_EFFECTS = (
    "clip-path", "mask", "marker", "marker-start", "marker-mid", "marker-end",
    "transform-box", "translate", "rotate", "scale",
)  # fmt: skip

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Context:
    """What an element inherits."""

    viewport: geometry.Size
    unseen: frozenset[str] = frozenset({"stroke"})  # those of _INHERITED that show nothing

    @property
    def visible(self) -> bool:
        return "visibility" not in self.unseen

    @property
    def painted(self) -> bool:
        return any(self.unseen.isdisjoint((way, f"{way}-opacity")) for way in ("fill", "stroke"))

    def inherit(self, values: dict[str, str]) -> "_Context":
        own = {name for name in _INHERITED if values.get(name, "inherit").strip() != "inherit"}
        unseen = {name for name in own if _unseen(values[name])}
        return _Context(self.viewport, self.unseen - own | unseen)


def _tag(element: Element) -> str:
    return str(element.tag).removeprefix(_SVG)


def _describe(element: Element) -> str:
    name = f" id={element.get('id', '')[:40]!r}" if element.get("id") else ""
    is_text = _tag(element) in ("text", "flowRoot")
    words = " ".join("".join(element.itertext()).split())[:30] if is_text else ""
    return f"<{_tag(element)}{name}>" + (f" {words!r}" if words else "")


def _unseen(value: str) -> bool:
    return bool(_UNSEEN.fullmatch(value.strip().lower()))


def _is_offered(element: Element) -> bool:
    """Whether a <switch> may choose it: it draws, and needs no extension and no language."""
    needs = {"requiredExtensions", "systemLanguage"}.intersection(element.attrib)
    return not needs and _tag(element) not in ("title", "desc", "metadata")


class _Reader:
    def __init__(self, root: Element, where: str, *, unpainted: bool) -> None:
        self._root, self._where = root, where
        self._ids = {e.get("id"): e for e in reversed(list(root.iter())) if e.get("id")}
        sheets = ("".join(e.itertext()) for e in root.iter() if _tag(e) == "style")
        self._styles = StyleSheet("\n".join(sheets), where)
        self._unpainted = unpainted or not self._styles.complete
        self._open: list[Element] = []
        self._visits = 0
        # A target is read once however often it is used, so uses of uses cost no time.
        self._used: dict[tuple[object, ...], Outline] = {}
        self.notes: dict[str, dict[str, None]] = defaultdict(dict)

    def read(self, element: Element, context: _Context, use: dict[str, str] | None) -> Outline:
        """The element in its parent's units. `use` is the size that a use gives it, if any."""
        self._visits += 1
        try:
            if element in self._open:
                raise ValueError("it uses itself, directly or through others")
            if len(self._open) > MAX_DEPTH:
                raise ValueError(f"groups and uses are nested more than {MAX_DEPTH} deep")
            if self._visits > MAX_ELEMENTS:
                raise ValueError(_TOO_MANY)
            values = self._styles.values(_tag(element), element)
            if _unseen(values.get("display", "")) or _unseen(values.get("opacity", "")):
                return _NOTHING
            self._open.append(element)
            outline = self._content(element, values, context.inherit(values), use)
            self._open.pop()
            if not len(outline):
                return outline
            for name in _EFFECTS:
                if values.get(name, "none").strip() not in ("none", "view-box"):
                    self._note(f"drawing {{}} without its {name}", element)
            if "transform" not in values:
                return outline
            return geometry.apply(geometry.placement(values, context.viewport), outline)
        except (ValueError, ArithmeticError) as error:
            raise LegkinError(f"line {element.sourceline}: {_describe(element)}: {error}") from None

    def _note(self, template: str, element: Element) -> Outline:
        self.notes[template][f"{_describe(element)} on line {element.sourceline}"] = None
        return _NOTHING

    def _content(
        self,
        element: Element,
        values: dict[str, str],
        context: _Context,
        use: dict[str, str] | None,
    ) -> Outline:
        tag = _tag(element)
        if tag in geometry.SHAPE_TAGS and context.visible:
            if self._is_pattern(values.get("fill", "")):
                self._note("drawing {} without the pattern or picture that fills it", element)
            if context.painted or self._unpainted:
                return geometry.shape_outline(tag, values, context.viewport)
            return self._note("leaving out {}: with no stroke and no fill it is invisible", element)
        if tag in _UNDRAWABLE and context.visible:
            return self._note(f"leaving out {{}}: {_UNDRAWABLE[tag]}", element)
        if tag in ("g", "a"):
            return self._children(list(element), context)
        if tag == "switch":
            return self._children(list(filter(_is_offered, element))[:1], context)
        if tag == "use":
            return self._use(element, values, context)
        if tag == "svg" or (tag == "symbol" and use is not None):
            # A size in CSS is for the web page around the drawing.
            own = {name: element.get(name, "") for name in ("x", "y", "width", "height")}
            return self._viewport(element, values | own | (use or {}), context)
        return _NOTHING  # definitions, metadata and editors' own elements

    def _is_pattern(self, paint: str) -> bool:
        """Figma, for one, saves a picture as a rectangle that is filled with it."""
        target = self._ids.get(paint.strip().removeprefix("url(").strip("#'\") "))
        return "url(" in paint and target is not None and _tag(target) == "pattern"

    def _children(self, children: list[Element], context: _Context) -> Outline:
        parts, count = [], 0
        for child in children:
            parts.append(self.read(child, context, None))
            count += len(parts[-1])
            check_points(count)
        return Outline.merge(parts)

    def _use(self, element: Element, values: dict[str, str], context: _Context) -> Outline:
        link = values.get("href", values.get(_HREF, "")).strip()
        target = self._ids.get(unquote(link[1:])) if link.startswith("#") else None
        if target is None:
            return self._note("leaving out {}: it points to nothing in this file", element)
        size = {name: value for name, value in values.items() if name in ("width", "height")}
        key = (target, context, *size.items())
        if key not in self._used:
            self._used[key] = self.read(target, context, size)
        width, height = context.viewport
        x, y = geometry.length(values, "x", width), geometry.length(values, "y", height)
        return geometry.apply(Matrix.translate(x, y), self._used[key])

    def _viewport(self, element: Element, values: dict[str, str], context: _Context) -> Outline:
        box = geometry.view_box(values)
        across, down = box[2:] if box and element is self._root else context.viewport
        x, y = geometry.length(values, "x", across), geometry.length(values, "y", down)
        width = geometry.length(values, "width", across, "100%")
        height = geometry.length(values, "height", down, "100%")
        if box and element is self._root:
            # There is no window for a percentage to be of: the other side sets the scale, or
            # else a unit is a pixel.
            wide, high = (_absolute(values.get(name, "")) for name in ("width", "height"))
            width = width if wide else (height / down if high else 1.0) * across
            height = height if high else width / across * down
        if width <= 0 or height <= 0:
            return _NOTHING
        matrix, inner = Matrix.translate(x, y), (width, height)
        if box:
            aspect = values.get("preserveAspectRatio", "").replace("defer", "").split()
            text = Viewbox.viewbox_transform(x, y, width, height, *box, " ".join(aspect) or None)
            matrix, inner = Matrix(text), (box[2], box[3])
        content = self._children(list(element), replace(context, viewport=inner))
        content = geometry.apply(matrix, content)
        sized = box or all(_absolute(values.get(name, "")) for name in ("width", "height"))
        if sized and (element is self._root or values.get("overflow") not in ("visible", "auto")):
            places = (content.curves[:, ::3] - (x, y)) / (width, height)
            if np.abs(places - 0.5).max(initial=0.0) > 0.52:
                self._note("drawing all of {}, also what lies outside its page", element)
        return content


def _absolute(length: str) -> bool:
    return length.strip() not in ("", "auto") and "%" not in length


def _read(root: Element, where: str) -> tuple[Outline, dict[str, dict[str, None]]]:
    if root.xpath("count(//*)") > MAX_ELEMENTS:
        raise LegkinError(_TOO_MANY)
    geometry.check_size([*root.xpath("//@d"), *(f"M{text}" for text in root.xpath("//@points"))])
    # Files made for plotters may paint nothing at all; then every shape is meant.
    for unpainted in (False, True):
        reader = _Reader(root, where, unpainted=unpainted)
        with np.errstate(all="ignore"):
            outline = reader.read(root, _Context((1000.0, 1000.0)), None)
        if len(outline):
            break
    return outline, reader.notes


def svg_outline(root: Element, where: str) -> Outline:
    """The outlines of all visible shapes. `where` names the document in messages."""
    if _tag(root) != "svg":
        raise LegkinError(f"{where}: the outermost element is <{_tag(root)[:60]}>, not <svg>")
    try:
        outline, notes = _read(root, where)
    except LegkinError as error:
        raise LegkinError(f"{where}: {error}") from None
    for template, names in notes.items():
        more = f" and {len(names) - 5} more" if len(names) > 5 else ""
        _log.warning("%s: %s", where, template.format(", ".join(list(names)[:5]) + more))
    if not len(outline):
        raise LegkinError(f"{where}: there is no visible path or shape to draw")
    if not np.abs(outline.curves).max() < 1e15:
        raise LegkinError(f"{where}: a coordinate or a scale is infinite, or nearly so")
    return outline.transformed(np.diag([_METRES, -_METRES]))
