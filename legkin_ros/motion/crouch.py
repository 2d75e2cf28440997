"""The pose from which a legged robot can rise without tipping over."""

import numpy as np

from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array


def crouch(robot: Robot, q: Array) -> Array:
    """`q` with its knees as they are, and each foot about where it stands at home, seen from above.

    A robot that lies on its knees has its feet behind its hips, and would fall on its nose if it
    rose straight from there. This needs no IK, so it works from any pose and compiles nothing.
    """
    pose, links = q.copy(), robot.link_poses(robot.home_q)
    for leg in robot.legs:
        *hip, knee = indices = [robot.index(name) for name in leg.joints]
        columns = []
        for joint in (robot.joints[name] for name in leg.joints):
            frame = links[joint.child]
            axis, arm = frame[:3, :3] @ joint.axis, (links[leg.tip] - frame)[:3, 3]
            columns.append(axis if joint.type == "prismatic" else np.cross(axis, arm))
        # How the foot moves over the floor with each joint, at home.
        drift = robot.base_pose[:2, :3] @ np.transpose(columns)
        bend = q[knee] - robot.home_q[knee]
        pose[hip] = robot.home_q[hip] - np.linalg.lstsq(drift[:, :-1], drift[:, -1], 0.1)[0] * bend
        pose[indices] = np.clip(pose[indices], robot.lower[indices], robot.upper[indices])
    return pose
