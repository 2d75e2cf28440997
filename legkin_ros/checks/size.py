"""Yardsticks for what is absurdly large or small in a model."""

from collections.abc import Iterator

import numpy as np

from legkin_ros.checks.finding import Finding
from legkin_ros.model.parts import Link
from legkin_ros.model.robot import Robot

_LARGEST = 50.0  # m
# Shares of the robot's mass.
TOKEN = 1e-4  # a frame's, so that nothing depends on its inertia
TRIFLE = 0.002  # a sensor's or a marker's, whose shape and inertia may be mere placeholders


def span(robot: Robot) -> float:
    """The robot's rough size in metres, from its joints alone, which no faulty mesh can spoil."""
    poses = robot.link_poses(robot.home_q)
    # Where the robot stands in the world says nothing of its size.
    origins = [pose[:3, 3] for name, pose in poses.items() if name != "world" or len(poses) == 1]
    return float(np.linalg.norm(np.ptp(origins, axis=0)))


def size_findings(robot: Robot) -> Iterator[Finding]:
    """An error if `robot` is so large that its lengths must be in millimetres."""
    if (size := span(robot)) > _LARGEST:
        longest = max(robot.joints.values(), key=lambda j: np.abs(j.origin[:3, 3]).max())
        message = f"the robot is {size:.0f} m across, and this joint's origin is the farthest"
        mend = "URDF is in metres: divide millimetres by 1000"
        yield Finding("error", "length-units", longest.name, message, mend)


def is_slight(robot: Robot, link: Link, share: float) -> bool:
    """Whether a link is fixed to another, and has under this share of the robot's mass."""
    moves = any(joint.moves and joint.child == link.name for joint in robot.joints.values())
    return not moves and (link.inertial.mass if link.inertial else 0.0) < share * robot.mass
