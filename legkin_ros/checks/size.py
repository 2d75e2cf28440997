"""A yardstick for what is absurdly large or small in a model."""

import numpy as np

from legkin_ros.model.robot import Robot


def span(robot: Robot) -> float:
    """The robot's rough size in metres, from its joints alone, which no faulty mesh can spoil."""
    poses = robot.link_poses(robot.home_q)
    # Where the robot stands in the world says nothing of its size.
    origins = [pose[:3, 3] for name, pose in poses.items() if name != "world" or len(poses) == 1]
    return float(np.linalg.norm(np.ptp(origins, axis=0)))
