"""Areas in the plane, by Shapely: what an outline encloses, lines clipped to it, and hatching."""

import numpy as np
import shapely
from shapely import Geometry

from legkin_ros.drawing.outline import Outline, check_points
from legkin_ros.model.transforms import Array

# Curves are flattened before their scale on the paper is known. This share of their size is
# 0.01 mm on a drawing half a metre wide.
_FINENESS = 2e-5


def enclosed(outline: Outline, *, even_odd: bool = False) -> Geometry:
    """The area that `outline` fills, by the nonzero rule or, with `even_odd`, by that one."""
    size = outline.extent().max() if len(outline) else 0.0
    strokes = outline.flatten(size * _FINENESS) if size > 0 else []
    rings = [np.concatenate([stroke, stroke[:1]]) for stroke in strokes if len(stroke) > 2]
    if not rings:
        return shapely.Polygon()
    if len(rings) == 1 and (simple := shapely.Polygon(rings[0])).is_valid:
        return simple
    borders = shapely.union_all([shapely.LineString(ring) for ring in rings])
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(borders)))
    starts = np.concatenate([ring[:-1] for ring in rings])
    ends = np.concatenate([ring[1:] for ring in rings])
    inner = shapely.get_coordinates(shapely.point_on_surface(faces))
    turns = np.array([_winding(starts, ends, point) for point in inner], dtype=int)
    return shapely.union_all(faces[(turns % 2 if even_odd else turns) != 0])


def _winding(starts: Array, ends: Array, point: Array) -> int:
    crossing = (starts[:, 1] <= point[1]) != (ends[:, 1] <= point[1])
    a, b = starts[crossing] - point, ends[crossing] - point
    rising = np.sign(b[:, 1] - a[:, 1])
    return int(rising[(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) * rising > 0].sum())


def moved(area: Geometry, linear: Array, shift: Array | float = 0.0) -> Geometry:
    """`area` after the 2×2 matrix `linear` and then `shift`."""
    return polygons(shapely.transform(area, lambda points: points @ linear.T + shift))


def polygons(geometry: Geometry) -> Geometry:
    """`geometry` as a valid area, without the lines and points that an overlay can leave."""
    parts = shapely.get_parts(shapely.get_parts(shapely.make_valid(geometry)))
    return shapely.MultiPolygon(list(parts[shapely.get_dimensions(parts) == 2]))


def clip(outline: Outline, area: Geometry) -> Outline:
    """The parts of `outline` within `area`, its border included."""
    if not len(outline) or area.is_empty:
        return Outline.merge([])
    reach = float(np.ptp(np.reshape(area.bounds, (2, 2)), axis=0).max())
    area = area.buffer(reach * 1e-9, join_style="mitre")  # or rounding decides about the border
    shapely.prepare(area)
    corners = outline.curves.reshape(-1, 2)
    if area.covers(shapely.multipoints([corners.min(axis=0), corners.max(axis=0)]).envelope):
        return outline
    strokes = outline.flatten(min(reach, outline.extent().max() or reach) * _FINENESS)
    # Segment by segment: an overlay of whole strokes would cut them wherever they cross.
    pairs = np.concatenate([np.stack([stroke[:-1], stroke[1:]], axis=1) for stroke in strokes])
    lines = shapely.linestrings(pairs)
    dots = (pairs[:, 0] == pairs[:, 1]).all(axis=1)
    lines[dots] = shapely.points(pairs[dots, 0])
    whole = shapely.covers(area, lines)
    (cut,) = np.nonzero(~whole & shapely.intersects(area, lines))
    parts, source = _segments(shapely.intersection(lines[cut], area))
    kept = np.concatenate([pairs[whole], parts])
    kept = kept[np.argsort(np.concatenate([np.nonzero(whole)[0], cut[source]]), kind="stable")]
    return Outline.segments(kept)


def _segments(lines: np.ndarray) -> tuple[Array, np.ndarray]:
    """The ends of the straight pieces in an array of geometries, and the index of each's own."""
    parts, source = shapely.get_parts(lines, return_index=True)
    real = shapely.length(parts) > 0
    ends = [shapely.get_coordinates(shapely.get_point(parts[real], end)) for end in (0, -1)]
    return np.stack(ends, axis=1), source[real]


def hatch(area: Geometry, spacing: float, angle: float) -> list[Array]:
    """Lines across `area`, `spacing` apart in its own unit, at `angle` radians from x."""
    cos, sin = np.cos(angle), np.sin(angle)
    turn = np.array([[cos, -sin], [sin, cos]])
    lines: list[Array] = []
    for part in shapely.get_parts(moved(area, turn.T)):
        left, bottom, right, top = part.bounds
        check_points(2 * (len(lines) + (top - bottom) / spacing))
        # One grid for all parts, so that the lines of neighbours line up.
        rows = np.arange(np.ceil(bottom / spacing - 0.5), np.floor(top / spacing - 0.5) + 1)
        ends = np.empty((len(rows), 2, 2))
        ends[..., 0], ends[..., 1] = (left - spacing, right + spacing), spacing * rows[:, None]
        ends[..., 1] += spacing / 2
        lines.extend(_segments(shapely.intersection(shapely.linestrings(ends), part))[0] @ turn.T)
    return lines
