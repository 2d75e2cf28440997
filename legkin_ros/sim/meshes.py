"""Meshes as binary STL, the one format that both engines read alike."""

import math

import numpy as np
from scipy.spatial import ConvexHull

from legkin_ros.model.meshes import hull_corners, triangles
from legkin_ros.model.parts import Mesh
from legkin_ros.model.transforms import Array

MIN_THICKNESS = 1e-4  # m; MuJoCo refuses a shape that has no volume
_MAX_STL_FACES = 200_000  # MuJoCo's limit for one file
_STL_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def collision_stl(mesh: Mesh) -> bytes:
    """The convex hull of `mesh`, which is all that either engine collides."""
    return hull_stl(hull_corners(mesh))


def hull_stl(points: Array) -> bytes:
    """The convex hull of `points` (n, 3)."""
    return _stl(_hull_faces(points))


def solid_corners(mesh: Mesh) -> Array:
    """The (n, 3) corners of the convex hull, thickened if the mesh is flat."""
    return np.unique(_hull_faces(hull_corners(mesh)).reshape(-1, 3), axis=0)


def visual_stls(mesh: Mesh) -> list[bytes]:
    """The whole surface, in as many files as it needs."""
    faces = triangles(mesh)
    parts = np.array_split(faces, math.ceil(len(faces) / _MAX_STL_FACES))
    return [_stl(_hull_faces(p.reshape(-1, 3)) if _thin_axes(p).size else p) for p in parts]


def stl_faces(data: bytes) -> Array:
    """The (n, 3, 3) corners in a file that was made here."""
    return np.frombuffer(data, _STL_FACE, offset=84)["corners"].astype(float)


def _thin_axes(points: Array) -> Array:
    """The directions, as rows, in which the points have next to no extent."""
    centred = points.reshape(-1, 3) - points.reshape(-1, 3).mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1].T
    return axes[np.ptp(centred @ axes.T, axis=0) < MIN_THICKNESS]


def _hull_faces(points: Array) -> Array:
    for axis in _thin_axes(points):
        points = np.vstack([points + axis * MIN_THICKNESS / 2, points - axis * MIN_THICKNESS / 2])
    hull = ConvexHull(points)
    faces = points[hull.simplices]
    inward = np.sum(_normals(faces) * hull.equations[:, :3], axis=1) < 0
    faces[inward] = faces[inward, ::-1]
    return faces


def _normals(faces: Array) -> Array:
    normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
    return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)


def _stl(faces: Array) -> bytes:
    rows = np.zeros(len(faces), _STL_FACE)
    rows["normal"], rows["corners"] = _normals(faces), faces
    return bytes(80) + len(faces).to_bytes(4, "little") + rows.tobytes()
