"""What an SVG document shows, as layers in metres with y up.

The tree is walked here, not by `svgelements.SVG.parse`, which draws unused symbols, markers and
masks, passes x, y and width down to children, and follows `use` without bound.
"""

import logging
from collections import defaultdict
from dataclasses import replace
from urllib.parse import unquote

import numpy as np
import shapely
from lxml.etree import _Element as Element
from svgelements import Matrix, Viewbox

from legkin_ros.drawing import regions
from legkin_ros.drawing.artwork import MAX_LAYERS, Artwork
from legkin_ros.drawing.outline import Outline, check_points
from legkin_ros.drawing.sources import svg_geometry as geometry, svg_marks
from legkin_ros.drawing.sources.svg_context import BLACK, Context, unseen
from legkin_ros.drawing.sources.svg_marks import Mark, bounds, clipped, transformed
from legkin_ros.drawing.sources.svg_style import StyleSheet
from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import Array

MAX_DEPTH = 100  # of groups and uses within each other
MAX_ELEMENTS = 200_000

_SVG = "{http://www.w3.org/2000/svg}"
_XLINK = "{http://www.w3.org/1999/xlink}"
_INKSCAPE = "{http://www.inkscape.org/namespaces/inkscape}"
_METRES = 0.0254 / geometry.PIXELS_PER_INCH
_UNDRAWABLE = {
    "text": "convert text to paths to draw it",
    "flowRoot": "convert text to paths to draw it",
    "image": "a pen draws only lines",
    "foreignObject": "a pen draws only lines",
}
_TOO_MANY = f"the drawing has more than {MAX_ELEMENTS:,} elements"
_EFFECTS = (
    "mask", "marker", "marker-start", "marker-mid", "marker-end",
    "transform-box", "translate", "rotate", "scale",
)  # fmt: skip
_OVERHANG = 0.02  # of a page: a line this near its edge may be wide enough to show

_log = logging.getLogger(__name__)


def _tag(element: Element) -> str:
    return str(element.tag).removeprefix(_SVG)


def _prefixed(element: Element, prefix: str, space: str, name: str) -> str:
    """Within an entity, libxml2 leaves a prefix unresolved."""
    return element.get(space + name) or dict(element.attrib).get(f"{prefix}:{name}", "")


def _describe(element: Element) -> str:
    name = f" id={element.get('id', '')[:40]!r}" if element.get("id") else ""
    is_text = _tag(element) in ("text", "flowRoot")
    words = " ".join("".join(element.itertext()).split())[:30] if is_text else ""
    return f"<{_tag(element)}{name}>" + (f" {words!r}" if words else "")


def _is_offered(element: Element) -> bool:
    """Whether a <switch> may choose it: it draws, and needs no extension and no language."""
    needs = {"requiredExtensions", "systemLanguage"}.intersection(element.attrib)
    return not needs and _tag(element) not in ("title", "desc", "metadata")


class _Reader:
    """`lenient` also takes shapes that have no paint. The rest is as for `svg_artwork`."""

    def __init__(
        self, root: Element, where: str, *, lenient: bool, fills: bool, crop: bool
    ) -> None:
        self._root, self._lenient, self._fills, self._crop = root, lenient, fills, crop
        self._ids = {e.get("id"): e for e in reversed(list(root.iter())) if e.get("id")}
        sheets = ("".join(e.itertext()) for e in root.iter() if _tag(e) == "style")
        self._styles = StyleSheet("\n".join(sheets), where)
        self._open: list[Element] = []
        self._visits = 0
        self._clipping = False  # whether the shapes now being read are those of a clip
        # A target is read once however often it is used, so uses of uses cost no time.
        self._used: dict[tuple[object, ...], list[Mark]] = {}
        self.notes: dict[str, dict[str, None]] = defaultdict(dict)
        self.page: Array | None = None  # in pixels, with y down
        self.first_fault, self.any_sound = "", False

    def read(self, element: Element, context: Context, use: dict[str, str] | None) -> list[Mark]:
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
            clear = unseen(values.get("opacity", "")) and not self._clipping
            if clear or unseen(values.get("display", "")):
                return []
            context = context.inherit(values)
            self._open.append(element)
            marks = self._content(element, values, context, use)
            marks = marks and self._clip(element, values, context, marks)
            self._open.pop()
            for name in _EFFECTS if marks else ():
                if values.get(name, "none").strip() not in ("none", "view-box"):
                    self._note(f"drawing {{}} without its {name}", element)
            if not marks or "transform" not in values:
                return marks
            return transformed(geometry.placement(values, context.units), marks)
        except (ValueError, ArithmeticError, shapely.errors.GEOSException) as error:
            raise LegkinError(f"line {element.sourceline}: {_describe(element)}: {error}") from None

    def _note(self, template: str, element: Element) -> list[Mark]:
        self.notes[template][f"{_describe(element)} on line {element.sourceline}"] = None
        return []

    def _content(
        self, element: Element, values: dict[str, str], context: Context, use: dict[str, str] | None
    ) -> list[Mark]:
        tag = _tag(element)
        if tag in geometry.SHAPE_TAGS and context.visible:
            return self._shape(element, values, context)
        if tag in _UNDRAWABLE and context.visible:
            return self._note(f"leaving out {{}}: {_UNDRAWABLE[tag]}", element)
        if tag in ("g", "a") or (tag == "clipPath" and use is not None and self._clipping):
            marks = self._children(list(element), context)
            if _prefixed(element, "inkscape", _INKSCAPE, "groupmode") != "layer":
                return marks
            name = _prefixed(element, "inkscape", _INKSCAPE, "label") or values.get("id", "")
            return [replace(mark, layer=" ".join(name.split())) for mark in marks]
        if tag == "switch":
            return self._children(list(filter(_is_offered, element))[:1], context)
        if tag == "use":
            return self._use(element, values, context)
        if tag == "svg" or (tag == "symbol" and use is not None):
            # A size in CSS is for the web page around the drawing.
            own = {name: element.get(name, "") for name in ("x", "y", "width", "height")}
            return self._viewport(element, values | own | (use or {}), context)
        return []  # definitions, metadata and editors' own elements

    def _shape(self, element: Element, values: dict[str, str], context: Context) -> list[Mark]:
        stroke, fill = context.paint("stroke"), context.paint("fill")
        pattern = self._target(values.get("fill", ""))
        if pattern is not None and _tag(pattern) == "pattern":  # as Figma saves a picture
            self._note("drawing {} without the pattern or picture that fills it", element)
        if not (stroke or fill or self._clipping):
            if not self._lenient and self._styles.complete:
                invisible = "leaving out {}: with no stroke and no fill it is invisible"
                return self._note(invisible, element)
            stroke = BLACK
        try:
            outline = geometry.shape_outline(_tag(element), values, context.units)
            if not np.isfinite(outline.curves).all():
                raise ValueError("a coordinate is infinite")
            self.any_sound |= bool(len(outline))
        except ValueError as error:
            outline = self._note_fault(element, error)
        area = None
        if self._clipping or (self._fills and fill):
            even_odd = context.even_odd("clip-rule" if self._clipping else "fill-rule")
            area = regions.enclosed(outline, even_odd=even_odd)
        return [Mark(outline, stroke, fill, area)] if len(outline) else []

    def _note_fault(self, element: Element, error: ValueError) -> Outline:
        """What a viewer still shows of a broken shape."""
        fault = f"line {element.sourceline}: {_describe(element)}: {error}"
        self.first_fault = self.first_fault or fault
        if isinstance(error, geometry.BrokenPathError) and len(error.before):
            self._note("drawing {} only as far as its coordinates are sound", element)
            return error.before
        self._note("leaving out {}: a coordinate or a length is broken", element)
        return Outline.merge([])

    def _target(self, link: str) -> Element | None:
        """The element that `#id` or `url(#id)` names."""
        link = link.strip()
        link = link[4:].partition(")")[0].strip("'\" ") if link.startswith("url(") else link
        return self._ids.get(unquote(link[1:])) if link.startswith("#") else None

    def _clip(
        self, element: Element, values: dict[str, str], context: Context, marks: list[Mark]
    ) -> list[Mark]:
        if values.get("clip-path", "none").strip() == "none":
            return marks
        path = self._target(values["clip-path"])
        if path is None or _tag(path) != "clipPath" or any(_tag(e) == "text" for e in path):
            self._note("drawing {} without its clip-path", element)
            return marks
        key = (path, context.units)
        if key not in self._used:
            was, self._clipping = self._clipping, True
            areas = [mark.area for mark in self.read(path, Context(context.units), {})]
            self._clipping = was
            self._used[key] = [Mark(Outline.merge([]), None, None, shapely.union_all(areas))]
        window = self._used[key][0].area or shapely.Polygon()
        if path.get("clipPathUnits") == "objectBoundingBox":
            low, high = bounds(marks)
            window = regions.moved(window, np.diag(high - low), low)
        return clipped(marks, window)

    def _children(self, children: list[Element], context: Context) -> list[Mark]:
        marks, count = [], 0
        for child in children:
            more = self.read(child, context, None)
            marks += more
            count += sum(len(mark.outline) for mark in more)
            check_points(count)
            if len(marks) > MAX_ELEMENTS:
                raise ValueError(_TOO_MANY)
        return svg_marks.merged(marks)

    def _use(self, element: Element, values: dict[str, str], context: Context) -> list[Mark]:
        target = self._target(values.get("href") or _prefixed(element, "xlink", _XLINK, "href"))
        if target is None:
            return self._note("leaving out {}: it points to nothing in this file", element)
        size = {name: value for name, value in values.items() if name in ("width", "height")}
        key = (target, context, self._clipping, *size.items())
        if key not in self._used:
            self._used[key] = self.read(target, context, size)
        return transformed(Matrix.translate(*_corner(values, context.units)), self._used[key])

    def _viewport(self, element: Element, values: dict[str, str], context: Context) -> list[Mark]:
        box, outermost, units = geometry.view_box(values), element is self._root, context.units
        if outermost:
            units = replace(units, rem=units.em, viewport=(box[2], box[3]) if box else (1e3, 1e3))
        across, down = units.viewport
        x, y = (0.0, 0.0) if outermost else _corner(values, units)
        width = geometry.length(values, "width", across, units, "100%")
        height = geometry.length(values, "height", down, units, "100%")
        wide, high = (_absolute(values.get(name, "")) for name in ("width", "height"))
        if box and outermost:
            # There is no window for a percentage to be of: the other side sets the scale, or
            # else a unit is a pixel.
            width = width if wide else (height / down if high else 1.0) * across
            height = height if high else width / across * down
        if width <= 0 or height <= 0:
            return []
        matrix, inner = Matrix.translate(x, y), (width, height)
        if box:
            aspect = values.get("preserveAspectRatio", "").replace("defer", "").split()
            text = Viewbox.viewbox_transform(x, y, width, height, *box, " ".join(aspect) or None)
            matrix, inner = Matrix(text), (box[2], box[3])
        units = replace(
            units, viewport=inner, window=(width, height) if outermost else units.window
        )
        marks = transformed(matrix, self._children(list(element), replace(context, units=units)))
        page = np.array([(x, y), (x + width, y + height)])
        if not (box or (wide and high)) or not marks:
            return marks
        if outermost:
            self.page = page
        elif values.get("overflow") in ("visible", "auto"):
            return marks
        overhang = np.abs((bounds(marks) - page[0]) / (width, height) - 0.5).max() - 0.5
        if not _OVERHANG < overhang < np.inf:
            return marks
        if outermost and not self._crop:
            self._note("drawing all of {}, also what lies outside its page", element)
            return marks
        if outermost:
            self._note("leaving out what lies outside the page of {}", element)
        return clipped(marks, shapely.box(*page.ravel()))


def _corner(values: dict[str, str], units: geometry.Units) -> tuple[float, float]:
    width, height = units.viewport
    return geometry.length(values, "x", width, units), geometry.length(values, "y", height, units)


def _absolute(length: str) -> bool:
    return length.strip() not in ("", "auto") and "%" not in length and "v" not in length


def _read(root: Element, where: str, fills: bool, crop: bool) -> tuple[list[Mark], _Reader]:
    if root.xpath("count(//*)") > MAX_ELEMENTS:
        raise LegkinError(_TOO_MANY)
    geometry.check_size([*root.xpath("//@d"), *(f"M{text}" for text in root.xpath("//@points"))])
    # Files made for plotters may paint nothing at all; then every shape is meant.
    for lenient in (False, True):
        reader = _Reader(root, where, lenient=lenient, fills=fills, crop=crop)
        with np.errstate(all="ignore"):
            marks = reader.read(root, Context(geometry.Units()), None)
        if marks:
            break
    if reader.first_fault and not reader.any_sound:
        raise LegkinError(reader.first_fault)
    return marks, reader


def svg_artwork(root: Element, where: str, *, fills: bool = False, crop: bool = False) -> Artwork:
    """The outlines of all visible shapes, by layer and colour.

    Args:
        root: the document's outermost element.
        where: what messages call the document.
        fills: also work out the areas that are filled, for hatching.
        crop: leave out what lies off the page.
    """
    if _tag(root) != "svg":
        raise LegkinError(f"{where}: the outermost element is <{_tag(root)[:60]}>, not <svg>")
    try:
        marks, reader = _read(root, where, fills, crop)
    except LegkinError as error:
        raise LegkinError(f"{where}: {error}") from None
    for template, names in reader.notes.items():
        more = f" and {len(names) - 5} more" if len(names) > 5 else ""
        _log.warning("%s: %s", where, template.format(", ".join(list(names)[:5]) + more))
    if not marks:
        raise LegkinError(f"{where}: there is no visible path or shape to draw")
    if not all(np.abs(mark.outline.curves).max(initial=0.0) < 1e15 for mark in marks):
        raise LegkinError(f"{where}: a coordinate or a scale is infinite, or nearly so")
    marks = transformed(Matrix.scale(_METRES, -_METRES), svg_marks.on_white_paper(marks))
    if one_pen := len({(mark.layer, mark.colour) for mark in marks}) > MAX_LAYERS:
        _log.warning("%s: drawing its over %d layers and colours as one", where, MAX_LAYERS)
    page = None if reader.page is None else np.sort(reader.page * (_METRES, -_METRES), axis=0)
    return Artwork(svg_marks.layers(marks, one_pen=one_pen), page)
