"""Coming to rest, and the slow way home."""

import numpy as np
from numpy.typing import ArrayLike

from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.crouch import crouch
from legkin_ros.motion.timing import MotionLimits, rest_to_rest
from legkin_ros.motion.trajectory import Trajectory

BRAKE_TIME = 0.1  # s, unless an acceleration limit needs longer
LEAST_HOME_TIME = 1.0  # s
_BRAKE_PEAK = 1.5  # peak over mean deceleration, on the quintic to the stopping point
_HOME_TURN_SPEED = 1.0  # rad/s, at the peak
_HOME_SLIDE_SPEED = 0.1  # m/s
_CROUCHED = 0.1  # rad; this near to it, the crouch is skipped


def brake_time(robot: Robot, velocity: Array) -> float:
    """The seconds in which all the robot's joints stop from `velocity` (rad/s, or m/s)."""
    needed = _BRAKE_PEAK * np.abs(velocity) / robot.max_acceleration
    return float(needed.max(initial=BRAKE_TIME))


def stopping_point(robot: Robot, position: Array, velocity: Array) -> Array:
    """Where all the robot's joints end up if they brake evenly for `brake_time`."""
    return np.clip(position + velocity * brake_time(robot, velocity) / 2, robot.lower, robot.upper)


def homing_limits(robot: Robot, indices: ArrayLike | None = None) -> MotionLimits:
    """The slow pace of homing, for the robot's joints at `indices`, by default all."""
    slides = [joint.type == "prismatic" for joint in robot.actuated]
    speed = np.minimum(np.where(slides, _HOME_SLIDE_SPEED, _HOME_TURN_SPEED), robot.max_speed / 2)
    return MotionLimits.of(robot, indices).capped(
        speed if indices is None else speed[np.asarray(indices)]
    )


def homing(robot: Robot, position: Array, velocity: Array, via: Array | None = None) -> Trajectory:
    """Brake, then go to the home pose along a line in joint space: on legs, by way of a crouch.

    `position` and `velocity` are the present command of all the joints. Nothing is checked for
    collisions, so it works from any pose and is cheap enough for the control loop. A pose `via`
    takes the place of the crouch.
    """
    poses = [stopping_point(robot, position, velocity), robot.home_q]
    if via is not None:
        poses.insert(1, via)
    elif robot.floating and np.abs((low := crouch(robot, poses[0])) - poses[0]).max() > _CROUCHED:
        poses.insert(1, low)
    lead, limits = brake_time(robot, velocity), homing_limits(robot)
    return rest_to_rest(robot.joint_names, np.array(poses), limits, lead, LEAST_HOME_TIME)
