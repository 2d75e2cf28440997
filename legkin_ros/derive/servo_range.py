"""Narrowing a joint's limits to what its servo can turn, so that plans keep to the same range."""

from dataclasses import replace

from legkin_ros.model.problems import Problem
from legkin_ros.model.robot import Robot


def within_servo_range(robot: Robot, problems: list[Problem]) -> Robot:
    """`robot`, with no joint wider than its servo. Each change is noted in `problems`."""
    hardware = robot.profile.hardware
    if hardware is None:
        return robot
    hardware, joints = hardware.calibrated(robot.calibration), dict(robot.joints)
    for joint in robot.actuated:
        usable = hardware.usable_range(joint)
        if usable is None or usable == (joint.lower, joint.upper):
            continue
        kind = "revolute" if joint.type == "continuous" else joint.type
        joints[joint.name] = replace(joint, type=kind, lower=usable[0], upper=usable[1])
        message = "goes further than its servo, so it is limited to {:.3f} to {:.3f}".format(
            *usable
        )
        mend = "state these limits, or narrower ones, under `limits`"
        problems.append(Problem("servo-range", f"joint {joint.name!r}", message, mend, fatal=False))
    return replace(robot, joints=joints)
