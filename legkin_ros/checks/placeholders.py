"""Limits that were typed to fill the field, and say nothing of the motors."""

import math
from collections.abc import Iterator

from legkin_ros.checks.finding import Finding
from legkin_ros.model.parts import Joint
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import GRAVITY

_SLOWEST_LEG = 2.0  # rad/s; the cheapest hobby servos do 5
_SLOWEST_ARM = 0.5  # rad/s; geared arms for wheelchairs do 0.6
_FASTEST = 500.0  # rad/s, for a joint with stops
# Real joints give up to about twice the whole robot's weight times the length of a limb.
_STRONGEST = 8.0


def placeholder_findings(robot: Robot) -> Iterator[Finding]:
    """A warning for each hinge of `robot` whose limit of speed or effort no such motor has."""
    hinges = [joint for joint in robot.actuated if joint.type != "prismatic"]
    legs = {name for leg in robot.legs for name in leg.joints}
    alike = len(hinges) > 1 and len({joint.velocity for joint in hinges}) == 1
    limbs = [sum(math.hypot(*j.origin[:3, 3]) for j in robot.path(tip)) for tip in robot.tips]
    strongest = _STRONGEST * robot.mass * GRAVITY * max([0.1, *limbs])
    for joint in hinges:
        speed = joint.velocity
        slow = speed < _SLOWEST_LEG if joint.name in legs else alike and speed <= _SLOWEST_ARM
        if slow or (joint.type == "revolute" and _FASTEST <= speed < math.inf):
            yield from _finding(robot, joint, "velocity", f"{speed:g} rad/s")
        if 0 < strongest < joint.effort < math.inf:
            figure = f"{joint.effort:g} N·m on a robot of {robot.mass:.2g} kg"
            yield from _finding(robot, joint, "effort", figure)


def _finding(robot: Robot, joint: Joint, key: str, figure: str) -> Iterator[Finding]:
    if key not in robot.profile.limits.of(joint.name):  # the owner has stated it
        message = f"its {key} limit, {figure}, looks like a placeholder"
        mend = f"give the motor's own in a profile, as limits: {{{key}: ...}}"
        yield Finding("warning", f"placeholder-{key}", joint.name, message, mend)
