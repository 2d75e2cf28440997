"""Coming to rest, and the slow way home."""

import numpy as np

from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.crouch import crouch
from legkin_ros.motion.trajectory import QUINTIC_PEAK, Trajectory

BRAKE_TIME = 0.1  # s
_HOME_TURN_SPEED = 1.0  # rad/s, at the peak
_HOME_SLIDE_SPEED = 0.1  # m/s
_LEAST_HOME_TIME = 1.0  # s
_CROUCHED = 0.1  # rad; this near to it, the crouch is skipped


def stopping_point(robot: Robot, position: Array, velocity: Array) -> Array:
    """Where joints end up that brake evenly for `BRAKE_TIME`."""
    return np.clip(position + velocity * BRAKE_TIME / 2, robot.lower, robot.upper)


def homing(robot: Robot, position: Array, velocity: Array) -> Trajectory:
    """Brake, then go to the home pose along a line in joint space: on legs, by way of a crouch."""
    poses = [stopping_point(robot, position, velocity), robot.home_q]
    if robot.floating and np.abs((low := crouch(robot, poses[0])) - poses[0]).max() > _CROUCHED:
        poses.insert(1, low)
    slides = [joint.type == "prismatic" for joint in robot.actuated]
    speed = np.minimum(np.where(slides, _HOME_SLIDE_SPEED, _HOME_TURN_SPEED), robot.max_speed / 2)
    travel = (QUINTIC_PEAK * np.abs(np.diff(poses, axis=0)) / speed).max(axis=1)
    times = np.cumsum([BRAKE_TIME, *np.maximum(travel, _LEAST_HOME_TIME)])
    still = np.zeros_like(poses)
    return Trajectory(robot.joint_names, times, np.array(poses), still, still)
