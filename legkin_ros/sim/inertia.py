"""Which inertias no body can have, and the nearest that an engine can simulate."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from legkin_ros.derive.shapes import outline
from legkin_ros.model.parts import Inertial, Link, Shape
from legkin_ros.model.transforms import Array, frozen

# A thin plate lies on the triangle inequality's edge, and rounding may push it just over.
_ROUNDING = 1e-3
_CLEARANCE = 2e-5
_MIN_MOMENT = 1e-12  # kg·m²
_MIN_SIDE = 0.01  # m, of the box that stands in for an unknown shape


def impossibility(inertial: Inertial) -> str | None:
    """Why no body has this inertia, if none does."""
    values = np.linalg.eigvalsh(inertial.inertia)
    a, b, c = np.where(np.abs(values) > 1e-12 * np.abs(values).max(), values, 0.0)
    moments = f"principal moments {a:.3g}, {b:.3g}, {c:.3g}"
    if c <= 0 or a < -_ROUNDING * c:
        return f"{moments} are not all positive"
    if a + b < c * (1 - _ROUNDING):
        return f"{moments} break the triangle inequality"
    return None


def simulable(link: Link, inertial: Inertial) -> Inertial:
    """The link's inertia if it is possible, and otherwise a likely one of the same mass."""
    moments, axes = np.linalg.eigh(inertial.inertia)
    a, b, c = moments
    # Both engines test the inequality exactly, and exported MJCF keeps six figures.
    if a >= _MIN_MOMENT and a + b >= c * (1 + _CLEARANCE):
        return inertial
    if a <= 0 and impossibility(inertial):
        return replace(inertial, inertia=_box_inertia(link, inertial.mass))
    # The two small moments share the shortfall: too little inertia would upset a stiff servo.
    moments = np.maximum(moments, max(_MIN_MOMENT, 1e-6 * c))
    moments[:2] += max(moments[2] * (1 + _CLEARANCE) - moments[0] - moments[1], 0) / 2
    return replace(inertial, inertia=frozen(axes * moments @ axes.T))


def shape_points(shapes: Iterable[Shape]) -> Array:
    """Points on a link's shapes, in its frame, that reach as far as they do along each axis."""
    centers, radii = outline((shape, np.eye(4)) for shape in shapes)
    return np.vstack([centers + np.outer(radii, way) for way in (*np.eye(3), *-np.eye(3))])


def _box_inertia(link: Link, mass: float) -> Array:
    """That of a solid box as large as the link."""
    points = shape_points(link.collisions or link.visuals)
    sides = np.ptp(points, axis=0) if len(points) else np.zeros(3)
    squares = np.maximum(sides, _MIN_SIDE) ** 2
    return frozen(np.diag(np.maximum(mass / 12 * (squares.sum() - squares), _MIN_MOMENT)))
