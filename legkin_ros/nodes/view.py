"""RViz's first view of a robot, which the configuration sets and the status text is fitted to."""

import math
from dataclasses import dataclass

import numpy as np

from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array


@dataclass(frozen=True, eq=False)
class View:
    """An orbit camera. It looks along the world's axes, at a point that moves with the base."""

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


def first_view(robot: Robot, tip: str = "") -> View:
    """A view of the paper if there is one, and otherwise of the whole robot from `tip`'s side.

    `tip` is the link that clicks move; empty for the first tip.
    """
    rotation = robot.base_pose[:3, :3]
    places = {name: rotation @ pose[:3, 3] for name, pose in robot.link_poses(robot.home_q).items()}
    place = places[tip or next(iter(robot.tips), robot.root)]
    origins = np.array(list(places.values()))
    size = max(float(np.linalg.norm(np.ptp(origins, axis=0))), 0.1)
    middle = (origins.min(axis=0) + origins.max(axis=0)) / 2
    if paper := robot.profile.paper:
        centre = np.array([*paper.center, place[2] if paper.height is None else paper.height])
        distance, yaw = 3.5 * max(paper.size), 1.5 * math.pi  # the paper's x runs to the right
        if np.ptp(origins[:, 2]) < size / 4:
            return View(centre, distance, yaw, 1.2, from_above=True)
        return View((centre + middle) / 2, max(distance, 2.2 * size), yaw, 0.7)
    side = 1 if place[1] - middle[1] > size / 20 else -1
    yaw = 2.2 if place[0] < middle[0] - size / 20 else 0.95
    return View(middle, 2.6 * size, side * yaw % math.tau, 0.45)
