"""RViz's first view of a robot, which the configuration sets and the status text is fitted to."""

import math
from dataclasses import dataclass

import numpy as np

from legkin_ros.drawing.sheet import paper_of
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, transform

_STEEP = math.radians(50)  # paper that is tilted more is looked at as a whiteboard is
_ASIDE = 0.7  # rad from a whiteboard's normal, so that the arm does not hide it
_PITCHES = 0.3, 1.4  # rad


@dataclass(frozen=True, eq=False)
class View:
    """An orbit camera on the axes of RViz's fixed frame. Its focus moves with the base."""

    focus: Array  # m from the root link's origin
    distance: float  # m
    yaw: float  # rad, from the x axis to the camera
    pitch: float  # rad above the horizon
    from_above: bool = False  # whether it looks down through a flat arm at its paper

    @property
    def up(self) -> Array:
        """The unit vector that points up the screen."""
        away = -math.sin(self.pitch) * np.array([math.cos(self.yaw), math.sin(self.yaw)])
        return np.append(away, math.cos(self.pitch))


def root_rotation(robot: Robot) -> Array:
    """The rotation (3, 3) of `robot`'s root link in RViz's fixed frame, at the start."""
    return robot.base_pose[:3, :3] if robot.floating else np.eye(3)


def paper_pose(robot: Robot) -> Array:
    """The pose (4, 4) of the middle of `robot`'s paper in the base frame, to within a pen lift."""
    paper = paper_of(robot)
    pen = robot.link_poses(robot.home_q).get(paper.pen or "".join(robot.tips[:1]), np.eye(4))
    height = pen[2, 3] if paper.height is None else paper.height
    return transform((*paper.center, height), paper.rpy)


def first_view(robot: Robot, tip: str = "") -> View:
    """A view of `robot`'s paper if it has any, and otherwise of all of it from `tip`'s side.

    `tip` is the link that clicks move; empty for the first tip.
    """
    rotation = root_rotation(robot)
    places = {name: rotation @ pose[:3, 3] for name, pose in robot.link_poses(robot.home_q).items()}
    origins = np.array(list(places.values()))
    size = max(float(np.linalg.norm(np.ptp(origins, axis=0))), 0.1)
    middle = (origins.min(axis=0) + origins.max(axis=0)) / 2
    if robot.profile.paper:
        pose = rotation @ paper_pose(robot)[:3]
        axes, centre, distance = pose[:, :3], pose[:, 3], 3.5 * max(paper_of(robot).size)
        if np.ptp(origins @ axes[:, 2]) < size / 4:
            return View(centre, distance, *_facing(axes, 1.2), from_above=True)
        return View((centre + middle) / 2, max(distance, 2.2 * size), *_facing(axes, 0.7))
    place = places[tip or next(iter(robot.tips), robot.root)]
    side = 1 if place[1] - middle[1] > size / 20 else -1
    yaw = 2.2 if place[0] < middle[0] - size / 20 else 0.95
    return View(middle, 2.6 * size, side * yaw % math.tau, 0.45)


def _facing(axes: Array, elevation: float) -> tuple[float, float]:
    """The yaw and pitch from which paper with these `axes` is seen as a reader would see it."""
    _, top, normal = axes.T
    if normal[2] > math.cos(_STEEP):
        (x, y, z), aside = math.sin(elevation) * normal - math.cos(elevation) * top, 0.0
    else:
        (x, y, z), aside = normal, _ASIDE
    pitch = math.atan2(z, math.hypot(x, y))
    if z > -math.cos(_STEEP):  # paper on a ceiling has to be seen from below
        pitch = float(np.clip(pitch, *_PITCHES))
    return (math.atan2(y, x) + aside) % math.tau, pitch
