"""Coming to rest, and the slow way home."""

import numpy as np

from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.trajectory import Trajectory

BRAKE_TIME = 0.1  # s
_HOME_TURN_SPEED = 1.0  # rad/s, at the peak
_HOME_SLIDE_SPEED = 0.1  # m/s
_LEAST_HOME_TIME = 1.0  # s
_QUINTIC_PEAK = 1.875  # peak over mean speed, from rest to rest


def stopping_point(robot: Robot, position: Array, velocity: Array) -> Array:
    """Where joints end up that brake evenly for `BRAKE_TIME`."""
    return np.clip(position + velocity * BRAKE_TIME / 2, robot.lower, robot.upper)


def homing(robot: Robot, position: Array, velocity: Array) -> Trajectory:
    """Brake, then go to the home pose along a line in joint space."""
    start = stopping_point(robot, position, velocity)
    slides = [joint.type == "prismatic" for joint in robot.actuated]
    speed = np.minimum(np.where(slides, _HOME_SLIDE_SPEED, _HOME_TURN_SPEED), robot.max_speed / 2)
    travel = float(np.max(_QUINTIC_PEAK * np.abs(robot.home_q - start) / speed))
    times = BRAKE_TIME + np.array([0.0, max(travel, _LEAST_HOME_TIME)])
    still = np.zeros((2, len(start)))
    return Trajectory(robot.joint_names, times, np.array([start, robot.home_q]), still, still)
