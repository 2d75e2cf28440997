"""MuJoCo's geoms as the shapes of a link."""

import hashlib
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

import mujoco
import numpy as np

from legkin_ros.errors import LegkinError
from legkin_ros.model.files import write_atomically
from legkin_ros.model.mjcf.source import MeshFile
from legkin_ros.model.parts import Box, Cylinder, Geometry, Mesh, Shape, Sphere
from legkin_ros.model.transforms import Array, frozen, inverse, transform

_GEOM = mujoco.mjtGeom
_DEFAULT_RGBA = 0.5, 0.5, 0.5, 1.0  # which gives way to the geom's material


def pose_of(position: Array, quaternion: Array) -> Array:
    """The 4x4 pose of a `position` in metres and a unit `quaternion`, w first."""
    rotation = np.empty(9)
    mujoco.mju_quat2Mat(rotation, quaternion)
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation.reshape(3, 3), position
    return frozen(pose)


def geom_shapes(model: mujoco.MjModel, geom: int, files: Mapping[int, MeshFile]) -> list[Shape]:
    """The shapes of `geom`, a number in `model`; none for a kind that URDF has nothing like.

    `files` are the meshes' files, as `compile_mjcf` gives them.
    """
    pose = pose_of(model.geom_pos[geom], model.geom_quat[geom])
    rgba = tuple(model.geom_rgba[geom].tolist())
    if rgba == _DEFAULT_RGBA and model.geom_matid[geom] >= 0:
        rgba = tuple(model.mat_rgba[model.geom_matid[geom]].tolist())
    r, g, b, a = (round(min(max(value, 0.0), 1.0), 6) for value in rgba)
    kind, (x, y, z) = model.geom_type[geom], model.geom_size[geom].tolist()
    parts: list[tuple[Geometry, Array]] = []
    if kind == _GEOM.mjGEOM_SPHERE:
        parts = [(Sphere(x), pose)]
    elif kind == _GEOM.mjGEOM_BOX:
        parts = [(Box((2 * x, 2 * y, 2 * z)), pose)]
    elif kind == _GEOM.mjGEOM_CYLINDER:
        parts = [(Cylinder(x, 2 * y), pose)]
    elif kind == _GEOM.mjGEOM_CAPSULE:
        parts = [(Cylinder(x, 2 * y), pose)]
        parts += [(Sphere(x), pose @ transform((0, 0, end))) for end in (-y, y)]
    elif kind == _GEOM.mjGEOM_ELLIPSOID:
        import trimesh  # slow to import

        ball = trimesh.creation.icosphere(subdivisions=3)
        parts = [(_saved(ball.vertices * (x, y, z), ball.faces), pose)]
    elif kind == _GEOM.mjGEOM_MESH:
        parts = [_mesh(model, int(model.geom_dataid[geom]), pose, files)]
    return [Shape(geometry, frozen(origin), (r, g, b, a)) for geometry, origin in parts]


def _mesh(
    model: mujoco.MjModel, mesh: int, pose: Array, files: Mapping[int, MeshFile]
) -> tuple[Mesh, Array]:
    if file := files.get(mesh):
        # MuJoCo has moved the vertices to their centre of mass, and the geom to make up for it.
        centering = pose_of(model.mesh_pos[mesh], model.mesh_quat[mesh])
        x, y, z = model.mesh_scale[mesh].tolist()
        return Mesh(file.name, file.path, (x, y, z)), pose @ inverse(centering)
    vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
    return _saved(vertices, faces), pose


def _saved(vertices: np.ndarray, faces: np.ndarray) -> Mesh:
    """A mesh that has no file gets one in the user's cache, since RViz and PyBullet need one."""
    import trimesh

    data = trimesh.exchange.stl.export_stl(trimesh.Trimesh(vertices, faces, process=False))
    name = f"{hashlib.sha256(data).hexdigest()[:32]}.stl"
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    path = Path(cache, "legkin_ros", "meshes", name).absolute()
    if not (os.path.isfile(path) and path.stat().st_size == len(data)):
        try:
            write_atomically(path, data)
        except LegkinError:  # as under a service account with no home
            path = Path(tempfile.mkdtemp(prefix="legkin-"), name)
            write_atomically(path, data)
    return Mesh(name, path)
