"""Which way is up and which is forward on a legged robot, and so which leg is which."""

import re
from dataclasses import replace
from typing import Literal

import numpy as np

from legkin_ros.model.parts import Leg
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

CORNERS: tuple[Literal["FL", "FR", "RL", "RR"], ...] = ("FL", "FR", "RL", "RR")
DIRECTIONS = {
    f"{mark}{letter}": sign * axis + 0.0
    for letter, axis in zip("xyz", np.eye(3), strict=True)
    for mark, sign in (("+", 1), ("-", -1))
}


def upright(robot: Robot) -> Array:
    """The rotation that takes the root's frame to one with x forward and z up."""
    profile = robot.profile
    up = DIRECTIONS[profile.up] if profile.up else _up(robot)
    forward = DIRECTIONS[profile.forward] if profile.forward else _forward(robot, up)
    return np.array([forward, np.cross(up, forward), up]) + 0.0


def with_corners(robot: Robot, turn: Array) -> tuple[Leg, ...]:
    """Four legs in the order FL, FR, RL, RR; any other number as they come.

    `turn` is the 3x3 rotation that stands the root link upright, facing +x.
    """
    if len(robot.legs) != len(CORNERS):
        return robot.legs
    hips = _hips(robot) @ turn.T
    by_x = np.argsort(-hips[:, 0], kind="stable")
    order = [i for pair in (by_x[:2], by_x[2:]) for i in sorted(pair, key=lambda i: -hips[i, 1])]
    return tuple(
        replace(robot.legs[i], corner=corner) for i, corner in zip(order, CORNERS, strict=True)
    )


def _hips(robot: Robot) -> Array:
    """Halfway between each leg's first joint and its thigh's: either may be on the centre line."""
    poses = robot.link_poses(robot.home_q)
    ends = [[robot.joints[leg.joints[i]].child for i in (0, -2)] for leg in robot.legs]
    return np.array([(poses[a][:3, 3] + poses[b][:3, 3]) / 2 for a, b in ends])


def _up(robot: Robot) -> Array:
    """The axis along which the hips spread least, pointing away from the feet if they hang."""
    if not robot.legs:
        return DIRECTIONS["+y" if robot.profile.forward in ("+z", "-z") else "+z"]
    hips = _hips(robot)
    spread = np.ptp(hips, axis=0)
    if robot.profile.forward:
        spread[np.abs(DIRECTIONS[robot.profile.forward]).argmax()] = np.inf
    axis = np.eye(3)[2 - spread[::-1].argmin()]
    poses = robot.link_poses(robot.home_q)
    legs = np.array([poses[leg.tip][:3, 3] for leg in robot.legs]) - hips
    return -axis if np.all(legs @ axis > 0.7 * np.linalg.norm(legs, axis=1) + 0.01) else axis


def _forward(robot: Robot, up: Array) -> Array:
    """Square to the knees' axes; +x wherever that can be, as REP 103 has it."""
    first, second = (axis for axis in np.eye(3) if not axis @ up)
    if not robot.legs:
        return first
    poses = robot.link_poses(robot.home_q)

    def most_along(index: int, direction: Array) -> bool:
        joints = [robot.joints[leg.joints[index]] for leg in robot.legs]
        along = [abs(poses[j.child][:3, :3] @ j.axis @ direction) > 0.9 for j in joints]
        return bool(np.mean(along) > 0.5)  # one wrong axis must not turn the robot round

    forward = second if most_along(-1, first) and not most_along(0, up) else first
    # Geometry cannot tell head from tail, so here alone names have a say.
    front = np.array([_named_front(leg) for leg in robot.legs])
    ahead = _hips(robot) @ forward
    if 0 < front.sum() < len(front) and ahead[front].max() < ahead[~front].min():
        return -forward
    return forward


def _named_front(leg: Leg) -> bool:
    pattern = r"(?i:front|fore|(?<![a-z])(f[lr]|[lr]f)(?![a-z]))|(?<=[a-z])(F[LR]|[LR]F)"
    return any(re.search(pattern, name) for name in (leg.tip, *leg.joints))
