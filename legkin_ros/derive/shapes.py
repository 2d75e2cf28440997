"""How far a link's shapes extend: where a foot is, and how thick."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np

from legkin_ros.model.parts import Box, Cylinder, Shape, Sphere
from legkin_ros.model.transforms import Array


def outline(shapes: Iterable[tuple[Shape, Array]]) -> tuple[Array, Array]:
    """Balls that outline shapes, each given with its link's pose: centres (n, 3) and radii."""
    centers, radii = [np.zeros((0, 3))], [np.zeros(0)]
    for shape, link_pose in shapes:
        pose = link_pose @ shape.origin
        points = _points(shape)
        radius = shape.geometry.radius if isinstance(shape.geometry, Sphere) else 0.0
        centers.append(points @ pose[:3, :3].T + pose[:3, 3])
        radii.append(np.full(len(points), radius))
    return np.concatenate(centers), np.concatenate(radii)


def _points(shape: Shape) -> Array:
    geometry = shape.geometry
    if isinstance(geometry, Sphere):
        return np.zeros((1, 3))
    if isinstance(geometry, Box):
        return np.array(list(product((-0.5, 0.5), repeat=3))) * geometry.size
    if isinstance(geometry, Cylinder):
        angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
        rim = geometry.radius * np.column_stack([np.cos(angles), np.sin(angles)])
        return np.array([(*xy, end * geometry.length) for xy in rim for end in (-0.5, 0.5)])
    if geometry.path is None:
        return np.zeros((0, 3))
    return _vertices(geometry.path, geometry.path.stat().st_mtime_ns) * geometry.scale


@lru_cache(maxsize=8)
def _vertices(path: Path, _modified: int) -> Array:
    import trimesh  # slow to import, and seldom needed

    try:
        vertices = np.array(trimesh.load(path, force="mesh", process=False).vertices)
    except Exception:  # each format's reader has its own errors, and the simulator reports them
        return np.zeros((0, 3))
    return vertices[np.isfinite(vertices).all(axis=1)]
