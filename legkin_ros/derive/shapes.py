"""How far a link's shapes extend: where a foot is, and how thick."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from legkin_ros.derive.bodies import SENSOR_WORDS, body_of, rigid_links, words_of
from legkin_ros.errors import LegkinError
from legkin_ros.model.meshes import hull_corners
from legkin_ros.model.parts import Box, Cylinder, Shape, Sphere
from legkin_ros.model.robot import Robot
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
    try:
        return hull_corners(geometry)
    except LegkinError:  # kinematics never needs a mesh, and the simulator reports this one
        return np.zeros((0, 3))


def is_dispensable(robot: Robot, link: str) -> bool:
    """Whether `robot` can be simulated without a collision mesh of this `link`.

    It can if the part cannot touch the floor: a fixed base, or what is mounted on a trunk or, as a
    sensor, on a limb that has shapes of its own.
    """
    body = body_of(robot, link)
    if body == robot.root and not robot.floating:
        return True
    if link in robot.tips or not (body == robot.root or words_of(link) & SENSOR_WORDS):
        return False
    others = (robot.links[name] for name in rigid_links(robot, body) if name != link)
    return any(len(_points(shape)) for other in others for shape in other.collisions)
