"""A quadruped's four legs side by side, for the checks that compare them."""

import numpy as np

from legkin_ros.derive.limbs import rigid_links
from legkin_ros.model.parts import Joint
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

FL, FR, RL, RR = range(4)
SIDE_PAIRS = ((FL, FR), (RL, RR))
END_PAIRS = ((FL, RL), (FR, RR))


def like_joints(robot: Robot) -> list[list[Joint]]:
    """From the trunk outwards, the four joints that do one job. Empty for any other robot."""
    if len(robot.legs) != 4:
        return []
    levels = zip(*(leg.joints for leg in robot.legs), strict=True)
    return [[robot.joints[name] for name in level] for level in levels]


def like_links(robot: Robot) -> list[tuple[str, ...]]:
    """The same for links, fixed ones included where all four legs have them."""
    groups: list[tuple[str, ...]] = []
    for joints in like_joints(robot):
        bodies = [rigid_links(robot, joint.child) for joint in joints]
        alike = len({len(links) for links in bodies}) == 1
        groups += zip(*(links if alike else links[:1] for links in bodies), strict=True)
    return groups


def zero_poses(robot: Robot) -> dict[str, Array]:
    """Every link with the joints at zero, in a frame with x forward, y left and z up.

    The home pose would not do: it is worked out leg by leg, and so makes up for a wrong axis.
    """
    poses = robot.link_poses(np.zeros(len(robot.actuated)))
    return {name: robot.base_pose @ pose for name, pose in poses.items()}
