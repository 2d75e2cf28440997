"""A scene's floor and objects in a MuJoCo model."""

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from legkin_ros.model.parts import Box, Cylinder, Geometry, Sphere
from legkin_ros.model.scene.scene import FLOOR, FLOOR_RGBA, Floor, SceneObject
from legkin_ros.model.transforms import Array
from legkin_ros.sim.engine import TIMESTEP
from legkin_ros.sim.meshes import solid_corners

PREFIX = "scene/"  # of an object's geom, and of a loose one's body

# Time constant and damping ratio. The default of 0.02 s lets a light toe sink by centimetres.
STIFF = (3 * TIMESTEP, 1.0)
_FRICTION_OVER_NORMAL = 100.0  # in stiffness; at MuJoCo's 1, what is gripped creeps and falls out


def quaternion(pose: Array) -> Array:
    """A pose's rotation in MuJoCo's order: w, x, y, z."""
    return np.roll(Rotation.from_matrix(np.array(pose[:3, :3])).as_quat(), 1)


def in_scene(geom_name: str) -> bool:
    """Whether the geom of this name is the floor or an object, and not part of the robot."""
    return geom_name == FLOOR or geom_name.startswith(PREFIX)


def add_floor(spec: mujoco.MjSpec, floor: Floor) -> None:
    """Add `floor` to the world of `spec`."""
    geom = spec.worldbody.add_geom(name=FLOOR, type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    geom.pos[2], geom.rgba = floor.height, FLOOR_RGBA
    _set_contact(geom, floor.friction, loose=False)


def add_object(spec: mujoco.MjSpec, item: SceneObject) -> None:
    """Add `item` to the world of `spec`: a loose one as a free body."""
    if item.loose:
        body = spec.worldbody.add_body(name=PREFIX + item.name)
        body.pos, body.quat = item.pose[:3, 3], quaternion(item.pose)
        body.add_freejoint()
        geom = add_shape(spec, body, item.name, item.geometry, np.eye(4))
        geom.mass = item.mass
        # These are global, so a scene with nothing to grip is left as it was.
        spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
        spec.option.impratio = _FRICTION_OVER_NORMAL
    else:
        geom = add_shape(spec, spec.worldbody, item.name, item.geometry, item.pose)
    geom.rgba = item.rgba
    _set_contact(geom, item.friction, item.loose)


def add_shape(
    spec: mujoco.MjSpec, body: mujoco.MjsBody, name: str, geometry: Geometry, pose: Array
) -> mujoco.MjsGeom:
    """Give `body` of `spec` the geom of the object `name`, at `pose` in the body's frame."""
    geom = body.add_geom(name=PREFIX + name, pos=pose[:3, 3], quat=quaternion(pose))
    if isinstance(geometry, Box):
        geom.type, geom.size = mujoco.mjtGeom.mjGEOM_BOX, np.divide(geometry.size, 2)
    elif isinstance(geometry, Sphere):
        geom.type, geom.size = mujoco.mjtGeom.mjGEOM_SPHERE, (geometry.radius, 0, 0)
    elif isinstance(geometry, Cylinder):
        geom.type = mujoco.mjtGeom.mjGEOM_CYLINDER
        geom.size = geometry.radius, geometry.length / 2, 0
    else:
        spec.add_mesh(name=geom.name, uservert=solid_corners(geometry).ravel())
        geom.type, geom.meshname = mujoco.mjtGeom.mjGEOM_MESH, geom.name
    return geom


def _set_contact(geom: mujoco.MjsGeom, friction: float, loose: bool) -> None:
    geom.friction[0], geom.solref = friction, STIFF
    # The higher priority's settings hold: a fixed object's over a loose one's over a link's.
    geom.priority = 1 if loose else 2
