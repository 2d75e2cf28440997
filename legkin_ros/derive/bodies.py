"""A robot's rigid bodies: the sets of links that no joint moves against each other."""

import re

import numpy as np

from legkin_ros.derive.mechanics import Poses
from legkin_ros.model.parts import Joint
from legkin_ros.model.robot import Robot

SENSOR_WORDS = {"camera", "cam", "optical", "imu", "lidar", "laser", "realsense", "kinect", "zed"}


def body_of(robot: Robot, link: str) -> str:
    """The first link of the rigid body of `robot` that `link` is part of."""
    moving = [joint for joint in robot.path(link) if joint.moves]
    return moving[-1].child if moving else robot.root


def rigid_links(robot: Robot, first: str) -> list[str]:
    """The link `first` of `robot`, and all that is fixed below it."""
    links = [first]
    for joint in robot.joints.values():
        if not joint.moves and joint.parent in links:
            links.append(joint.child)
    return links


def links_below(robot: Robot, first: str) -> list[str]:
    """The link `first` of `robot`, and all that hangs from it."""
    links = {first: None}
    for joint in robot.joints.values():
        if joint.parent in links:
            links[joint.child] = None
    return list(links)


def joints_by_body(robot: Robot) -> dict[str, list[Joint]]:
    """The moving joints that hang from each body of `robot`, parents first."""
    below: dict[str, list[Joint]] = {robot.root: []}
    body = {robot.root: robot.root}
    for joint in robot.joints.values():
        body[joint.child] = joint.child if joint.moves else body[joint.parent]
        if joint.moves:
            below[joint.child] = []
            below[body[joint.parent]].append(joint)
    return below


def distance(poses: Poses, first: str, second: str) -> float:
    """The metres between the origins of the links `first` and `second`, at their `poses`."""
    return float(np.linalg.norm(poses[first][:3, 3] - poses[second][:3, 3]))


def words_of(name: str) -> set[str]:
    """The lower-case words of a `name` such as leftFinger_2."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
