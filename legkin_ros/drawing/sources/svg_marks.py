"""The marks that an SVG's shapes make, and how they become layers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import shapely
from shapely import Geometry
from svgelements import Matrix

from legkin_ros.drawing import regions
from legkin_ros.drawing.artwork import Layer
from legkin_ros.drawing.outline import Outline

WHITE = "#ffffff"


@dataclass(frozen=True, eq=False)
class Mark:
    """One shape, or several in a row that are painted alike."""

    outline: Outline
    stroke: str | None  # colours, as #rrggbb
    fill: str | None
    area: Geometry | None = None  # only if it was asked for
    layer: str = ""

    @property
    def colour(self) -> str:
        """That of its outline. A white border is seen only as the edge of the fill."""
        return (self.fill if self.stroke in (None, WHITE) else self.stroke) or WHITE


def transformed(matrix: Matrix, marks: list[Mark]) -> list[Mark]:
    """`marks` after `matrix`."""
    if matrix.is_identity():
        return marks
    if matrix.determinant == 0:  # a way of hiding them
        return []
    linear = np.array([[matrix.a, matrix.c], [matrix.b, matrix.d]], dtype=float)
    shift = np.array([matrix.e, matrix.f], dtype=float)
    return [
        Mark(
            mark.outline.transformed(linear, shift),
            mark.stroke,
            mark.fill,
            regions.moved(mark.area, linear, shift) if mark.area else None,
            mark.layer,
        )
        for mark in marks
    ]


def clipped(marks: list[Mark], window: Geometry) -> list[Mark]:
    """What can be seen of `marks` through `window`."""
    cut = (
        replace(
            mark,
            outline=regions.clip(mark.outline, window),
            area=regions.polygons(mark.area & window) if mark.area else None,
        )
        for mark in marks
    )
    return [mark for mark in cut if len(mark.outline) or mark.area]


def merged(marks: list[Mark]) -> list[Mark]:
    """`marks` with like neighbours as one, so that a group is transformed in few steps."""
    result = []
    for _, run in groupby(marks, lambda m: id(m) if m.area else (m.stroke, m.fill, m.layer)):
        first, *rest = run
        if rest and not first.area:
            first, rest = replace(first, outline=Outline.merge(_outlines([first, *rest]))), []
        result += [first, *rest]
    return result


def _outlines(marks: Sequence[Mark]) -> list[Outline]:
    return [mark.outline for mark in marks]


def bounds(marks: Sequence[Mark]) -> np.ndarray:
    """The least and the greatest x and y of `marks`, as two rows."""
    boxes = [mark.outline.bounds() for mark in marks if len(mark.outline)]
    boxes += [np.reshape(mark.area.bounds, (2, 2)) for mark in marks if mark.area]
    return np.array([np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))])


def on_white_paper(marks: list[Mark]) -> list[Mark]:
    """`marks` without the white ones that nothing lies under; the others take its colour.

    White lines stay where they are all that a layer has, since they are then meant for a white
    pen. So does a drawing that is all white.
    """
    if len({mark.colour == WHITE for mark in marks}) < 2:
        return marks
    coloured = {mark.layer for mark in marks if mark.colour != WHITE or mark.fill} | {""}
    fills = [i for i, mark in enumerate(marks) if mark.fill not in (None, WHITE)]
    tree = shapely.STRtree([shapely.box(*bounds([marks[i]]).ravel()) for i in fills])
    kept = []
    for index, mark in enumerate(marks):
        if mark.colour != WHITE or mark.layer not in coloured:
            kept.append(mark)
            continue
        near = tree.query(shapely.box(*bounds([mark]).ravel()))
        if under := [fills[i] for i in near if fills[i] < index]:
            kept.append(replace(mark, stroke=marks[max(under)].fill))
    return kept


def layers(marks: list[Mark], *, one_pen: bool = False) -> list[Layer]:
    """A layer for each of the document's own and each colour in it; `one_pen` makes just one."""
    lines: dict[tuple[str, str], list[Outline]] = {}
    areas: dict[tuple[str, str], list[Geometry]] = {}
    tree = shapely.STRtree([mark.area for mark in marks])
    all_white = all(mark.colour == WHITE for mark in marks)
    for index, mark in enumerate(marks):
        if mark.area and (mark.fill != WHITE or all_white):
            key = ("", "") if one_pen else (mark.layer, str(mark.fill))
            above = [marks[i].area for i in tree.query(mark.area) if i > index]
            if seen := regions.polygons(mark.area - shapely.union_all(above)):
                areas.setdefault(key, []).append(seen)
                lines.setdefault(key, [])
        if len(mark.outline):
            key = ("", "") if one_pen else (mark.layer, mark.colour)
            lines.setdefault(key, []).append(mark.outline)
    rank = {name: place for place, name in enumerate(dict.fromkeys(name for name, _ in lines))}
    return [
        Layer(
            Outline.merge(lines[key]), *key, shapely.union_all(areas[key]) if key in areas else None
        )
        for key in sorted(lines, key=lambda key: rank[key[0]])
    ]
