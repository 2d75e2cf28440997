"""Finding a robot's grippers: which joint closes them, which way, and how hard."""

import math
from dataclasses import replace

import numpy as np

from legkin_ros.derive.bodies import body_of, distance, joints_by_body, links_below, words_of
from legkin_ros.derive.hands import JAW_WORDS, far_end
from legkin_ros.derive.shapes import outline
from legkin_ros.errors import UnknownNameError
from legkin_ros.model.parts import Gripper, Joint
from legkin_ros.model.problems import Problem
from legkin_ros.model.profile.gripper import GripperSettings
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

GRIP_FORCE = 6.0  # N at the jaws: it holds a few hundred grams, and no hobby servo overheats
_LEVER = 0.08  # m, for jaws whose length the model does not show
_WIDEST = 1.4  # rad; a jaw that opens farther only sweeps more
_PLACEHOLDER = 3.0  # rad; no jaw has this range, so its ends do not say where it is closed


def with_grippers(robot: Robot, problems: list[Problem]) -> Robot:
    """`robot`, which has its tips, with its grippers. Faults in its profile go to `problems`."""
    settings = robot.profile.gripper
    if settings and settings.joint and settings.joint not in robot.joint_names:
        error = UnknownNameError("joint", settings.joint, robot.name, robot.joint_names)
        problems.append(Problem.unknown("gripper.joint", error))
        return robot
    joints = [robot.joints[settings.joint]] if settings and settings.joint else _jaw_joints(robot)
    if settings and len(joints) != 1:
        message = f"cannot be worked out, since the model shows {len(joints)} grippers"
        problems.append(Problem("profile", "gripper.joint", message, "name it"))
        return robot
    found = [_gripper(robot, joint, settings or GripperSettings()) for joint in joints]
    if settings and (problem := _problem(joints[0], found[0])):
        problems.append(problem)
        return robot
    return replace(robot, grippers=tuple(filter(None, found)))


def _jaw_joints(robot: Robot) -> list[Joint]:
    """The joint beyond each tip's body, where one joint moves all the fingers."""
    below = joints_by_body(robot)
    leaders = {joint.mimic.joint for joint in robot.joints.values() if joint.mimic}
    feet = {leg.tip for leg in robot.legs}
    jaws = []
    for palm in dict.fromkeys(body_of(robot, tip) for tip in robot.tips if tip not in feet):
        hand = links_below(robot, palm)[1:] if below[palm] else []
        # A continuous joint here is a crank, or a motor's horn that is there only to be seen.
        driven = [j for j in robot.actuated if j.child in hand and j.type != "continuous"]
        if len(driven) == 1 and palm != robot.root:
            joint = driven[0]
            named = (words_of(joint.name) | words_of(joint.child)) & JAW_WORDS
            if named or joint.name in leaders or not robot.profile.tips:
                jaws.append(joint)
    return jaws


def _gripper(robot: Robot, joint: Joint, settings: GripperSettings) -> Gripper | None:
    """None if the joint's range does not say where the jaws are open and closed."""
    copies = [j for j in robot.joints.values() if j.mimic and j.mimic.joint == joint.name]
    moved = {link for each in (joint, *copies) for link in links_below(robot, each.child)}
    fingers = tuple(link for link in robot.links if link in moved)
    palm = body_of(robot, next(j.parent for j in robot.joints.values() if j.child == fingers[0]))
    poses = robot.link_poses(robot.home_q)
    tip = next((t for t in robot.tips if body_of(robot, t) == palm), far_end(robot, poses, palm))
    slides, closed, opened = joint.type == "prismatic", settings.closed, settings.open
    if closed is None or opened is None:
        if not 0 < joint.upper - joint.lower < _PLACEHOLDER:
            return None
        ends = sorted(
            (joint.lower, joint.upper),
            key=lambda end: (_gap(robot, joint, end, fingers, None if copies else tip), abs(end)),
        )
        closed = ends[0] if closed is None else closed
        far = max(ends, key=lambda end: abs(end - closed))
        # Short of the limit, so that a real jaw does not push against its stop.
        travel = min(0.95 * abs(far - closed), math.inf if slides else _WIDEST)
        if opened is None:
            opened = round(closed + math.copysign(travel, far - closed), 6)
    lever = distance(poses, joint.child, tip) if tip != palm else 0.0
    usual = GRIP_FORCE * (1.0 if slides else lever if lever > 0.02 else _LEVER)
    usual += joint.friction + sum(abs(j.mimic.multiplier) * j.friction for j in copies if j.mimic)
    effort = settings.effort or float(f"{min(usual, joint.effort / 2):.2g}")
    return Gripper(joint.name, opened, closed, effort, tip, palm, fingers)


def _gap(
    robot: Robot, joint: Joint, position: float, fingers: tuple[str, ...], against: str | None
) -> float:
    """How far the fingers are from the link that they close `against`, or else from each other."""
    q = robot.home_q.copy()
    q[robot.index(joint.name)] = position
    poses = robot.link_poses(q)
    centers = np.array([(poses[link] @ [*_center(robot, link), 1])[:3] for link in fingers])
    middle = poses[against][:3, 3] if against else centers.mean(axis=0)
    return round(float(np.linalg.norm(centers - middle)), 5)


def _center(robot: Robot, name: str) -> Array:
    """The middle of a link, by its mass if that says anything: meshes are slow to read."""
    link = robot.links[name]
    if link.inertial and np.linalg.norm(link.inertial.center) > 1e-3:
        return link.inertial.center
    points, _ = outline((shape, np.eye(4)) for shape in link.collisions or link.visuals)
    return (points.min(axis=0) + points.max(axis=0)) / 2 if len(points) else np.zeros(3)


def _problem(joint: Joint, gripper: Gripper | None) -> Problem | None:
    if gripper is None:
        message = f"cannot be worked out from the range of {joint.name!r}"
        return Problem("profile", "gripper", message, "give both open and closed")
    unit, effort_unit = ("m", "N") if joint.type == "prismatic" else ("rad", "N·m")
    for key, value in (("open", gripper.open), ("closed", gripper.closed)):
        if not joint.lower <= value <= joint.upper:
            mend = f"the limits of {joint.name!r} are {joint.lower:g} to {joint.upper:g} {unit}"
            return Problem("profile", f"gripper.{key}", f"is {value:g}", mend)
    if gripper.open == gripper.closed:
        return Problem("profile", "gripper", "is open where it is closed", "mend one of the two")
    if gripper.effort > joint.effort:
        mend = f"the limit of {joint.name!r} is {joint.effort:g} {effort_unit}"
        return Problem("profile", "gripper.effort", f"is {gripper.effort:g}", mend)
    return None
