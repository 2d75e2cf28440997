"""Mesh files of any format, as triangles and as the corners of their hull."""

import codecs
import io
import math
from functools import lru_cache
from pathlib import Path

import numpy as np
from lxml import etree

from legkin_ros.errors import LegkinError
from legkin_ros.model.parts import Mesh
from legkin_ros.model.transforms import Array, frozen

MAX_MESH_BYTES = 500_000_000
MAX_HULL_CORNERS = 1000
_QUICK_FOR_QHULL = 20_000  # points
_NOT_SHAPE = (
    "bind_material", "instance_camera", "instance_light", "library_animations", "library_cameras",
    "library_effects", "library_images", "library_lights", "library_materials",
)  # fmt: skip


def triangles(mesh: Mesh) -> Array:
    """The mesh's faces, scaled, as (n, 3, 3) corners. Raises LegkinError if it is unreadable."""
    faces = _read(*_version(mesh)) * mesh.scale
    # A mirrored mesh would otherwise be inside out.
    return faces[:, ::-1] if math.prod(mesh.scale) < 0 else faces


def hull_corners(mesh: Mesh) -> Array:
    """The corners of the scaled mesh's convex hull, (n, 3)."""
    return _corners(*_version(mesh)) * mesh.scale


def _version(mesh: Mesh) -> tuple[Path, int]:
    """What identifies a file's contents, for the caches."""
    if mesh.path is None or not mesh.path.is_file():
        raise LegkinError(f"mesh {mesh.filename!r} was not found")
    stat = mesh.path.stat()
    if stat.st_size > MAX_MESH_BYTES:
        raise LegkinError(f"mesh {mesh.path} is over the limit of {MAX_MESH_BYTES // 10**6} MB")
    return mesh.path, stat.st_mtime_ns


@lru_cache(maxsize=16)
def _read(path: Path, _modified: int) -> Array:
    # Slow to import, and robots made of primitives never need it.
    import trimesh

    kind = path.suffix.lower().lstrip(".")
    try:
        data = path.read_bytes()
        if kind == "obj":  # trimesh would skip a first line that starts with the mark
            data = data.removeprefix(codecs.BOM_UTF8)
        elif kind == "dae":
            data = _shapes_only(data)
        scene = trimesh.load_scene(
            io.BytesIO(data), kind, process=False, skip_materials=True, ignore_broken=False
        )
        # COLLADA's unit applies and its up-axis does not, as in RViz.
        if kind == "dae" and scene.geometry:
            scene = scene.convert_units("meters")
        parts = []
        for node in scene.graph.nodes_geometry:
            pose, name = scene.graph[node]
            if isinstance(part := scene.geometry[name], trimesh.Trimesh):
                parts.append(part.triangles @ pose[:3, :3].T + pose[:3, 3])
    except Exception as error:  # each of trimesh's parsers fails in its own way
        raise LegkinError(f"mesh {path} cannot be read as {kind.upper()}: {error}") from error
    faces = np.concatenate([np.empty((0, 3, 3)), *parts])
    if not len(faces) or not np.isfinite(faces).all():
        raise LegkinError(f"mesh {path} is empty or damaged; export it again")
    return frozen(faces)


def _shapes_only(collada: bytes) -> bytes:
    """Exporters write materials that pycollada rejects, and it drops each part that has one."""
    root = etree.fromstring(collada, etree.XMLParser(huge_tree=True, resolve_entities=False))
    etree.strip_elements(root, *(f"{{*}}{tag}" for tag in _NOT_SHAPE))
    return etree.tostring(root)


@lru_cache(maxsize=1024)
def _corners(path: Path, modified: int) -> Array:
    from scipy.spatial import ConvexHull  # slow to import, like trimesh

    points = _read(path, modified).reshape(-1, 3)
    # Files repeat each corner for every face. Sorting one number a point is far quicker than three.
    points = points[np.unique((points * (1, math.e, math.pi)).sum(axis=1), return_index=True)[1]]
    if 4 < len(points) <= _QUICK_FOR_QHULL:
        # Joggling lets Qhull take a flat mesh; the points themselves are not changed.
        points = points[ConvexHull(points, qhull_options="QJ").vertices]
    return frozen(points if len(points) <= MAX_HULL_CORNERS else _outermost(points))


def _outermost(points: Array) -> Array:
    """The farthest point in each of many evenly spread directions, the axes among them."""
    directions = np.vstack([np.eye(3), -np.eye(3), _spread(MAX_HULL_CORNERS - 6)])
    cube = (points - points.mean(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    ways, every = directions.astype(np.float32), np.arange(len(directions))
    best, reach = np.zeros(len(ways), int), np.full(len(ways), -np.inf)
    # Small blocks stay in the cache, and do not wake the threads of BLAS.
    for start in range(0, len(cube), 80):
        heights = ways @ cube[start : start + 80].T.astype(np.float32)
        top = heights.argmax(axis=1)
        better = heights[every, top] > reach
        best[better], reach[better] = start + top[better], heights[every, top][better]
    return points[np.unique(best)]


def _spread(count: int) -> Array:
    """Unit vectors on a Fibonacci spiral."""
    z = np.linspace(-1, 1, count + 2)[1:-1]
    turn = np.arange(count) * math.pi * (3 - math.sqrt(5))
    return np.column_stack([np.sqrt(1 - z**2) * np.cos(turn), np.sqrt(1 - z**2) * np.sin(turn), z])
