"""The limits that hold on real servos: their own, and cautious ones where none are stated."""

import math
from dataclasses import replace

import numpy as np

from legkin_ros.model.parts import Joint
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

# Speed and acceleration of a hinge, in rad/s and rad/s². A slide gets a tenth, in metres.
_UNSTATED = (3.0, 40.0)
_UNTIMED = (1.5, 10.0)
_METRES_PER_RADIAN = 0.1


def joint_units(robot: Robot) -> Array:
    """For each joint, what counts as much as one radian: 1, or 0.1 m for a slide."""
    return np.array([_unit(joint) for joint in robot.actuated])


def unlimited_joints(robot: Robot) -> list[str]:
    """The actuated joints whose speed neither the model nor the profile limits."""
    return [joint.name for joint in robot.actuated if math.isinf(joint.velocity)]


def with_cautious_limits(robot: Robot) -> Robot:
    """The robot, with a slow pace for each joint that has no speed limit."""
    joints = dict(robot.joints)
    for name in (unlimited := unlimited_joints(robot)):
        speed, acceleration = (_unit(joints[name]) * value for value in _UNSTATED)
        if math.isfinite(joints[name].acceleration):
            acceleration = joints[name].acceleration
        joints[name] = replace(joints[name], velocity=speed, acceleration=acceleration)
    return replace(robot, joints=joints) if unlimited else robot


def within_range(robot: Robot, lower: Array, upper: Array) -> Robot:
    """The robot, with these position limits for its actuated joints, in rad or m."""
    if np.array_equal((lower, upper), (robot.lower, robot.upper)):
        return robot
    joints = dict(robot.joints)
    for joint, least, most in zip(robot.actuated, lower.tolist(), upper.tolist(), strict=True):
        joints[joint.name] = replace(joint, lower=least, upper=most)
    return replace(robot, joints=joints)


def untimed_limits(robot: Robot) -> tuple[Array, Array]:
    """Each joint's speed and acceleration on the way to a point that was given no time."""
    speed, acceleration = np.outer(_UNTIMED, joint_units(robot))
    return np.minimum(speed, robot.max_speed), np.minimum(acceleration, robot.max_acceleration)


def _unit(joint: Joint) -> float:
    return _METRES_PER_RADIAN if joint.type == "prismatic" else 1.0
