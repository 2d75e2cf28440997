"""Putting the profile's limits in place of the model's."""

import math
from dataclasses import replace
from typing import Any

from legkin_ros.model.parts import Joint
from legkin_ros.model.problems import Problem
from legkin_ros.model.robot import Robot

_MAX_TURNS = 4  # a wider limit than this, which the model does not have, is surely in degrees


def with_limits(robot: Robot, problems: list[Problem]) -> Robot:
    """`robot` with its profile's `limits` on its joints. Faults are added to `problems`."""
    joints = dict(robot.joints)
    for joint in robot.actuated:
        stated: dict[str, Any] = robot.profile.limits.of(joint.name)
        limited = replace(joint, **stated)
        if stated.keys() & {"lower", "upper"}:
            if problem := _range_problem(joint, limited):
                problems.append(problem)
                continue
            if joint.type == "continuous":
                limited = replace(limited, type="revolute")
        joints[joint.name] = limited
    for joint in robot.joints.values():
        if joint.mimic and (stated := robot.profile.limits.of(joint.mimic.joint)):
            joints[joint.name] = _following(joint, joints[joint.mimic.joint], stated)
    return replace(robot, joints=joints)


def _range_problem(model: Joint, limited: Joint) -> Problem | None:
    where, lower, upper = f"limits of joint {model.name!r}", limited.lower, limited.upper
    if math.isinf(lower) != math.isinf(upper):
        return Problem("profile", where, "have only one end", "give both lower and upper")
    if lower > upper:
        message = f"have lower ({lower:g}) above upper ({upper:g})"
        return Problem("profile", where, message, "mend one of the two")
    own = [abs(end) for end in (model.lower, model.upper) if math.isfinite(end)]
    widest = max(abs(lower), abs(upper))
    if model.type != "prismatic" and widest > max([_MAX_TURNS * math.tau, *own]):
        message = f"reach {widest:g}, which is {widest / math.tau:.1f} turns"
        return Problem("profile", where, message, "write them in radians")
    return None


def _following(joint: Joint, leader: Joint, stated: dict[str, float]) -> Joint:
    """A mimic's own limits would hold back the joint that it copies, so they change with it."""
    assert joint.mimic
    ratio, offset = joint.mimic.multiplier, joint.mimic.offset
    if ratio == 0:
        return joint
    if "velocity" in stated:
        joint = replace(joint, velocity=abs(ratio) * leader.velocity)
    if stated.keys() & {"lower", "upper"} and joint.type != "continuous":
        lower, upper = sorted(ratio * end + offset for end in (leader.lower, leader.upper))
        joint = replace(joint, lower=lower, upper=upper)
    return joint
