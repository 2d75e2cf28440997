"""Moves as the real follower runs them, judged by the robot's own slow forward kinematics."""

import numpy as np

from legkin_ros.control.follower import Follower
from legkin_ros.motion.targets import Target


def target(tip, *xyz):
    return Target(tip, np.array(xyz, dtype=float))


def played(robot, start, trajectory, count=400):
    """(count, 4, joints): position, velocity, acceleration and effort, evenly over its time."""
    follower = Follower(robot, start)
    follower.submit(trajectory, 0.0, "", None)
    return np.array([follower.sample(t) for t in np.linspace(0, trajectory.duration, count)])


def poses_of(robot, tip, rows):
    return np.array([robot.link_poses(q)[tip] for q in rows])


def off_line(points, start, end):
    """The greatest distance of the points from the segment."""
    way = np.subtract(end, start)
    along = np.clip((points - start) @ way / max(way @ way, 1e-30), 0, 1)
    return np.linalg.norm(points - start - along[:, None] * way, axis=1).max()
