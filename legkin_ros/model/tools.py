"""The way that a tool points."""

import math

import numpy as np

from legkin_ros.model.parts import Gripper
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, frozen, inverse

_ALONG = math.cos(math.radians(35))  # a tool that reaches this nearly along an axis points along it
_ROUNDED = math.cos(2e-3)  # as far as an `rpy` of 1.57 turns an axis
_SHORT = 1e-4  # m; an offset this small says nothing of a direction


def tool_axis(robot: Robot, tip: str) -> Array:
    """The unit vector, in the frame of the link `tip`, along which the tool of `robot` points.

    That is the profile's `axis` for the tip. Without one, it is the axis of the last joint if that
    slides or rolls the tool, and otherwise the way from that joint to the tip.
    """
    if tip in robot.tip_axes:
        return frozen(robot.tip_axes[tip])
    joints = [joint for joint in robot.path(tip) if joint.moves]
    if not joints:
        return frozen((0, 0, 1))
    poses = robot.link_poses(robot.home_q)
    to_tip = inverse(poses[tip])
    hand = to_tip @ poses[joints[-1].child]
    spin = hand[:3, :3] @ joints[-1].axis
    before = _first_way([-(to_tip @ poses[joint.child])[:3, 3] for joint in joints[-2::-1]], spin)
    if abs(before @ spin) > 0.5:  # a wrist that is built out along its last axis
        before = math.copysign(1.0, before @ spin) * spin
    elif inertial := robot.links[joints[-1].child].inertial:
        before = _first_way([hand[:3, :3] @ inertial.center], before)
    # A tip that lies on its own joint leaves only the links before it, and the hand's mass.
    reach = _first_way([-hand[:3, 3]], before)
    if abs(reach @ spin) > _ALONG:
        return _snapped(math.copysign(1.0, reach @ spin) * spin, _ROUNDED)
    if joints[-1].type == "prismatic":
        down = -to_tip[:3, :3] @ robot.base_pose[2, :3]
        return _snapped(math.copysign(1.0, down @ spin) * spin, _ROUNDED)
    return _snapped(reach, _ALONG)


def _first_way(offsets: list[Array], otherwise: Array) -> Array:
    """The direction of the first of the `offsets` that has one."""
    return next((v / np.linalg.norm(v) for v in offsets if np.linalg.norm(v) > _SHORT), otherwise)


def _snapped(vector: Array, cosine: float) -> Array:
    """The frame's own axis, if one is within the angle of `cosine` of the unit `vector`."""
    nearest = int(np.argmax(abs(vector)))
    if abs(vector[nearest]) < cosine:
        return frozen(vector)
    return frozen(np.copysign(1.0, vector[nearest]) * np.eye(3)[nearest] + 0.0)


def hand_links(robot: Robot, gripper: Gripper) -> tuple[str, ...]:
    """The palm of `gripper` and every link of `robot` beyond it, the fingers among them."""
    links = [gripper.palm]
    for joint in robot.joints.values():
        if joint.parent in links:
            links.append(joint.child)
    return tuple(links)
