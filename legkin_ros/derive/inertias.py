"""Inertias from the links' shapes, for a model whose own are placeholders."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from legkin_ros.derive.shapes import outline
from legkin_ros.model.parts import Inertial, Link, Shape, Sphere
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, frozen

_DENSITY = 2000.0  # kg/m³, of the ball that stands in for a link with no shape


def with_inertias(robot: Robot) -> Robot:
    """`robot`, with the inertias of even solids if its profile says `inertias: shapes`."""
    if robot.profile.inertias != "shapes":
        return robot
    return replace(robot, links={name: _as_solid(link) for name, link in robot.links.items()})


def hull_moments(points: Array) -> tuple[float, Array, Array]:
    """The volume (m³), centre and covariance of the convex hull of `points`; zeros if flat."""
    from scipy.spatial import ConvexHull, QhullError  # slow to import

    try:
        hull = ConvexHull(points)
    except (QhullError, ValueError):
        return 0.0, np.zeros(3), np.zeros((3, 3))
    # Each face makes a tetrahedron with a point inside.
    inside = points[hull.vertices].mean(axis=0)
    corners = points[hull.simplices] - inside
    shares = np.abs(np.linalg.det(corners))
    shares /= shares.sum()
    sums = corners.sum(axis=1, keepdims=True)
    terms = np.concatenate([corners, sums], axis=1)
    mean = shares @ sums[:, 0] / 4
    covariance = np.einsum("n,nki,nkj->ij", shares, terms, terms) / 20 - np.outer(mean, mean)
    return float(hull.volume), inside + mean, covariance


def _as_solid(link: Link) -> Link:
    """The link with its own mass, spread evenly through its shapes."""
    if link.inertial is None or (mass := link.inertial.mass) <= 0:
        return link
    if solids := _solids(link.collisions) or _solids(link.visuals):
        volumes, centers, spreads = map(np.array, zip(*solids, strict=True))
        shares = volumes / volumes.sum()
        center = shares @ centers
        offsets = centers - center
        spread = np.einsum("n,nij->ij", shares, spreads) + offsets.T * shares @ offsets
    else:
        radius = (3 * mass / (4 * math.pi * _DENSITY)) ** (1 / 3)
        center, spread = link.inertial.center, radius**2 / 5 * np.eye(3)
    inertia = mass * (np.trace(spread) * np.eye(3) - spread)
    return replace(link, inertial=Inertial(mass, frozen(center), frozen(inertia)))


def _solids(shapes: Iterable[Shape]) -> list[tuple[float, Array, Array]]:
    """As `hull_moments`, for each shape that has a volume."""
    solids = []
    for shape in shapes:
        if isinstance(shape.geometry, Sphere):
            r = shape.geometry.radius
            solids.append((4 / 3 * math.pi * r**3, shape.origin[:3, 3], r**2 / 5 * np.eye(3)))
        else:
            solids.append(hull_moments(outline([(shape, np.eye(4))])[0]))
    return [solid for solid in solids if solid[0] > 0]
