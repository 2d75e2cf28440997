"""The joints' limits, the servo table, and the table to pin above the bench."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from legkin_ros.checks.corners import like_joints
from legkin_ros.checks.finding import Finding, Severity
from legkin_ros.derive.heading import DIRECTIONS
from legkin_ros.derive.mechanics import Poses, jacobian
from legkin_ros.model.parts import Joint
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

_WAYS = (("back", "forward"), ("right", "left"), ("down", "up"))


@dataclass(frozen=True)
class JointRow:
    """Bus, ID and sign are None for a joint that no servo table lists."""

    name: str
    index: int
    bus: str | None
    id: int | None
    sign: int | None  # as calibrated
    axis: str  # as the URDF gives it
    moves_tip: str | None  # the main way that a positive step from home takes the tip


def limit_findings(robot: Robot) -> Iterator[Finding]:
    """The limits of `robot` that are missing, or seem to be in degrees."""
    for joint in robot.actuated:
        # URDF lets a continuous joint do without its <limit>, and MJCF any joint.
        optional = joint.type == "continuous" or robot.model_format == "mjcf"
        severity: Severity = "warning" if optional else "error"
        slides = joint.type == "prismatic"
        for key, limit, unit in (
            ("effort", joint.effort, "N" if slides else "N·m"),
            ("velocity", joint.velocity, "m/s" if slides else "rad/s"),
        ):
            if math.isinf(limit):
                message = f"has no {key} limit, or one of zero"
                mend = f"give the motor's own, in {unit}, as limits: {{{key}: ...}} in a profile"
                if robot.model_format == "urdf":
                    mend += f' or as <limit {key}="..."/>'
                yield Finding(severity, f"no-{key}-limit", joint.name, message, mend)
        if joint.type == "revolute" and 20 <= max(-joint.lower, joint.upper) <= 360:
            message = f"its limits, {joint.lower:g} to {joint.upper:g}, look like degrees"
            mend = "write them in radians; or make it continuous, if it has no stops"
            yield Finding("warning", "limit-units", joint.name, message, mend)


def table_findings(robot: Robot) -> Iterator[Finding]:
    """Where the servo table of `robot` does not fit its joints."""
    if robot.profile.hardware:
        for where, problem in robot.profile.hardware.problems(robot.actuated):
            mend = "make the profile's hardware section and the URDF agree"
            yield Finding("error", "servo-table", where, problem, mend)
        for where, doubt in robot.profile.hardware.seam_warnings(robot.actuated):
            mend = "narrow its limits, or see that it lies within them before every start"
            yield Finding("warning", "servo-seam", where, doubt, mend)
        yield from _odd_signs(robot)


def _odd_signs(robot: Robot) -> Iterator[Finding]:
    """Four like motors are mounted alike or in mirrored pairs, and never three against one."""
    for level, joints in enumerate(like_joints(robot)):
        signs = [sign for joint in joints if (sign := _sign(robot, joint.name))]
        if len(signs) < 4 or math.prod(signs) > 0:
            continue
        # The other joints of the legs show which pairs are mirrored.
        knee_or_pitch = like_joints(robot)[-2 if level == len(robot.legs[0].joints) - 1 else -1]
        usual = [_sign(robot, joint.name) or 1 for joint in knee_or_pitch]
        relative = np.multiply(signs, usual if math.prod(usual) > 0 else 1)
        odd = joints[int(np.argmin(relative * relative.sum()))]
        listed = ", ".join(f"{j.name} {sign:+d}" for j, sign in zip(joints, signs, strict=True))
        message = f"the servo table's signs are three against one: {listed}"
        mend = "check them with `legkin calibrate joints`"
        yield Finding("warning", "servo-sign", odd.name, message, mend)


def _sign(robot: Robot, joint: str) -> int | None:
    """The one that the driver uses."""
    entry = robot.profile.hardware and robot.profile.hardware.joints.get(joint)
    if not entry:
        return None
    calibrated = robot.calibration.joints.get(joint)
    return (calibrated and calibrated.sign) or entry.sign


def joint_table(robot: Robot) -> list[JointRow]:
    """A row for each joint of `robot` that takes commands."""
    table = robot.profile.hardware.joints if robot.profile.hardware else {}
    poses = robot.link_poses(robot.home_q)
    rows = []
    for index, joint in enumerate(robot.actuated):
        entry = table.get(joint.name)
        bus, id = (entry.bus, entry.id) if entry else (None, None)
        sign, way = _sign(robot, joint.name), _tip_way(robot, poses, joint)
        rows.append(JointRow(joint.name, index, bus, id, sign, _axis_name(joint.axis), way))
    return rows


def _axis_name(axis: Array) -> str:
    named = (name for name, direction in DIRECTIONS.items() if axis @ direction > 1 - 1e-6)
    return next(named, " ".join(f"{value:.3f}" for value in axis))


def _tip_way(robot: Robot, poses: Poses, joint: Joint) -> str | None:
    tip = next((tip for tip in robot.tips if joint in robot.path(tip)), None)
    if tip is None:
        return None
    column = jacobian(robot, poses, tip, poses[tip][:3, 3])[:3, robot.index(joint.name)]
    velocity = robot.base_pose[:3, :3] @ column
    largest = np.abs(velocity).max()
    if largest < 1e-4:
        return None
    main = [i for i in range(3) if abs(velocity[i]) > 0.5 * largest]
    return " and ".join(_WAYS[i][int(velocity[i] > 0)] for i in main)
