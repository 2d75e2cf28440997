"""Which inertias no body can have, and the nearest that an engine can simulate."""

import itertools
from contextlib import suppress
from dataclasses import replace

import numpy as np

from legkin_ros.errors import LegkinError
from legkin_ros.model.parts import Box, Cylinder, Geometry, Inertial, Link, Shape, Sphere
from legkin_ros.model.transforms import Array, frozen
from legkin_ros.sim.meshes import hull_corners

# A thin plate lies on the triangle inequality's edge, and rounding may push it just over.
_ROUNDING = 1e-3
_MIN_MOMENT = 1e-12  # kg·m²
_MIN_SIDE = 0.01  # m, of the box that stands in for an unknown shape
_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))


def impossibility(inertial: Inertial) -> str | None:
    """Why no body has this inertia, if none does."""
    a, b, c = np.linalg.eigvalsh(inertial.inertia)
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
    # Both engines test the inequality exactly, so keep clear of its edge.
    if a >= _MIN_MOMENT and a + b >= c * (1 + 1e-9):
        return inertial
    if a <= 0 and impossibility(inertial):
        return replace(inertial, inertia=_box_inertia(link, inertial.mass))
    # The two small moments share the shortfall: too little inertia would upset a stiff servo.
    moments = np.maximum(moments, max(_MIN_MOMENT, 1e-6 * c))
    moments[:2] += max(moments[2] * (1 + 1e-6) - moments[0] - moments[1], 0) / 2
    return replace(inertial, inertia=frozen(axes * moments @ axes.T))


def outline(shape: Shape) -> Array:
    """Points in the link's frame whose hull holds the shape. Raises if its mesh is unreadable."""
    return _outline(shape.geometry) @ shape.origin[:3, :3].T + shape.origin[:3, 3]


def _outline(geometry: Geometry) -> Array:
    if isinstance(geometry, Box):
        return _CORNERS * geometry.size
    if isinstance(geometry, Sphere):
        return _CORNERS * 2 * geometry.radius
    if isinstance(geometry, Cylinder):
        return _CORNERS * (2 * geometry.radius, 2 * geometry.radius, geometry.length)
    return hull_corners(geometry)


def _box_inertia(link: Link, mass: float) -> Array:
    """That of a solid box as large as the link."""
    points = []
    for shape in link.collisions or link.visuals:
        with suppress(LegkinError):
            points.append(outline(shape))
    squares = np.maximum(np.ptp(np.vstack(points or [np.zeros(3)]), axis=0), _MIN_SIDE) ** 2
    return frozen(np.diag(np.maximum(mass / 12 * (squares.sum() - squares), _MIN_MOMENT)))
