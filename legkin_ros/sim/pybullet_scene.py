"""A scene's floor and objects in PyBullet."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from legkin_ros.model.parts import Box, Cylinder, Geometry, Mesh, Sphere
from legkin_ros.model.scene.scene import Floor, SceneObject
from legkin_ros.model.transforms import Array
from legkin_ros.sim.meshes import solid_corners
from legkin_ros.sim.quiet import silenced

with silenced():
    import pybullet as pb

_SPINNING_FRICTION = 0.001  # m; without it, what is pinched swivels between the jaws


class PybulletScene:
    """Adds `floor` and `objects` to the simulation of a `client`."""

    def __init__(self, client: int, floor: Floor | None, objects: tuple[SceneObject, ...]) -> None:
        self._client = client
        if floor:
            plane = pb.createCollisionShape(pb.GEOM_PLANE, physicsClientId=client)
            body = pb.createMultiBody(0, plane, -1, (0, 0, floor.height), physicsClientId=client)
            pb.changeDynamics(body, -1, lateralFriction=floor.friction, physicsClientId=client)
        self._bodies = {item.name: self._add(item) for item in objects}
        self._centres = {item.name: _centre(item.geometry) for item in objects}
        self._loose = [item for item in objects if item.loose]

    def reset(self) -> None:
        """Put the loose objects at rest where they started."""
        for item in self._loose:
            body = self._bodies[item.name]
            pb.resetBasePositionAndOrientation(body, *_placement(item), self._client)

    def pose(self, name: str) -> Array:
        """Of the object `name`, in the world."""
        position, quaternion = pb.getBasePositionAndOrientation(self._bodies[name], self._client)
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = Rotation.from_quat(quaternion).as_matrix(), position
        pose[:3, 3] -= pose[:3, :3] @ self._centres[name]
        return pose

    def _add(self, item: SceneObject) -> int:
        client = self._client
        shape = pb.createCollisionShape(**_shape(item.geometry), physicsClientId=client)
        body = pb.createMultiBody(
            item.mass,
            shape,
            -1,
            *_placement(item),
            useMaximalCoordinates=not item.loose,  # much cheaper for what never moves
            physicsClientId=client,
        )
        settings: dict[str, Any] = {"lateralFriction": item.friction}
        if item.loose:
            settings |= {"spinningFriction": _SPINNING_FRICTION, "frictionAnchor": 1}
            settings |= {"linearDamping": 0, "angularDamping": 0}
        pb.changeDynamics(body, -1, **settings, physicsClientId=client)
        pb.changeVisualShape(body, -1, rgbaColor=item.rgba, physicsClientId=client)
        return body


def _shape(geometry: Geometry) -> dict[str, Any]:
    if isinstance(geometry, Box):
        return {"shapeType": pb.GEOM_BOX, "halfExtents": np.divide(geometry.size, 2)}
    if isinstance(geometry, Sphere):
        return {"shapeType": pb.GEOM_SPHERE, "radius": geometry.radius}
    if isinstance(geometry, Cylinder):
        return {"shapeType": pb.GEOM_CYLINDER, "radius": geometry.radius, "height": geometry.length}
    return {
        "shapeType": pb.GEOM_MESH,
        "vertices": (solid_corners(geometry) - _centre(geometry)).tolist(),
    }


def _centre(geometry: Geometry) -> Array:
    """PyBullet puts a body's mass at its origin, which for a mesh may be far outside it."""
    return solid_corners(geometry).mean(axis=0) if isinstance(geometry, Mesh) else np.zeros(3)


def _placement(item: SceneObject) -> tuple[Array, Array]:
    rotation = np.array(item.pose[:3, :3])
    centre = item.pose[:3, 3] + rotation @ _centre(item.geometry)
    return centre, Rotation.from_matrix(rotation).as_quat()
