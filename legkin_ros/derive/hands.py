"""Where each limb ends: at a hand, not at its fingers, and at the tool's frame on that hand."""

import numpy as np

from legkin_ros.derive.bodies import (
    SENSOR_WORDS,
    distance,
    joints_by_body,
    links_below,
    rigid_links,
    words_of,
)
from legkin_ros.derive.mechanics import Poses
from legkin_ros.model.parts import Joint
from legkin_ros.model.robot import Robot

JAW_WORDS = {"grip", "gripper", "jaw", "finger", "fingers", "claw", "knuckle", "thumb"}
_WRIST_WORDS = {
    "wrist",
    "roll",
    "pitch",
    "yaw",
    "rotate",
    "rotation",
    "rot",
    "twist",
    "tilt",
    "pan",
}
_TOOL_WORDS = {"tool", "tcp", "ee", "eef", "effector", "grasp", "grasptarget", "pinch", "flange"}
_TOOL_WORDS |= {"attachment", "gripperframe"}
_FINGER_WORDS = {"finger", "fingertip", "pad", "jaw"}


def end_bodies(robot: Robot, poses: Poses) -> list[str]:
    """The last body of each limb of `robot`, whose links are at `poses`."""
    below = joints_by_body(robot)
    driven_below: dict[str, int] = {}
    for link in reversed(below):
        depths = [driven_below[j.child] + (j.mimic is None) for j in below[link]]
        driven_below[link] = max(depths, default=0)

    def ends(link: str, above: int) -> list[str]:
        joints = below[link]
        if not joints or (len(joints) > 1 and above > 2 * driven_below[link]):
            return [link]
        if above >= 2 and driven_below[link] == 1 and _is_jaw(robot, poses, link, joints):
            return [link]
        # A branch of mimics beside a driven one is a linkage, not a limb.
        driven = [j for j in joints if j.mimic is None or driven_below[j.child]] or joints
        return [end for j in driven for end in ends(j.child, above + (j.mimic is None))]

    return ends(robot.root, 0) if below[robot.root] else []


def far_end(robot: Robot, poses: Poses, body: str) -> str:
    """The link of a `body` that is farthest from its joint at `poses`; of several there, the last.

    A camera or a fixed finger that is mounted beside a tool is passed over.
    """
    links = rigid_links(robot, body)
    tools = {link for link in links if _is_tool(link)}
    has_jaws = any(joint.moves and joint.parent in links for joint in robot.joints.values())
    arm = sum(joint.moves for joint in robot.path(body)) >= 4
    # The camera on a head of two or three joints is that limb's tool.
    beside = SENSOR_WORDS if tools or has_jaws or arm else set()
    if tools:
        beside = beside | _FINGER_WORDS
    passed = {
        below for link in links[1:] if words_of(link) & beside for below in rigid_links(robot, link)
    }
    kept = [link for link in reversed(links) if link not in passed - tools]
    return max(kept, key=lambda link: round(distance(poses, body, link), 6))


def _is_tool(link: str) -> bool:
    words = words_of(link)
    return bool(words & _TOOL_WORDS or {"gripper", "frame"} <= words) and not words & SENSOR_WORDS


def _is_jaw(robot: Robot, poses: Poses, body: str, joints: list[Joint]) -> bool:
    """Whether the only driven joint on a `body` is a jaw, which closes against that body."""
    if robot.profile.gripper and robot.profile.gripper.joint in [joint.name for joint in joints]:
        return True
    driven = [joint for joint in joints if joint.mimic is None]
    if len(driven) != 1:
        return False
    joint = driven[0]
    if any(map(_is_tool, links_below(robot, joint.child))) or words_of(joint.name) & _WRIST_WORDS:
        return False
    hinge = poses[joint.child][:3, 3] - poses[body][:3, 3]
    axis = poses[joint.child][:3, :3] @ joint.axis
    if joint.type != "prismatic" and abs(axis @ hinge) > 0.95 * np.linalg.norm(hinge) > 0:
        return False  # it rolls what it carries
    if words_of(joint.name) & JAW_WORDS or words_of(joint.child) & JAW_WORDS - {"gripper"}:
        return True
    # A jaw has no frame of its own, and its body has the tool's, out beyond the hinge.
    tool = far_end(robot, poses, body)
    beyond = distance(poses, body, tool) > distance(poses, body, joint.child)
    return beyond and _is_tool(tool)
