"""What in a robot's model or profile may be the cause of a failed walk."""

import math
from collections.abc import Sequence

from legkin_ros.checks.masses import mass_findings
from legkin_ros.derive.gains import LEG_DAMPING
from legkin_ros.derive.stance import leg_length
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import GRAVITY
from legkin_ros.sim.joint_loads import JointLoad

_FIRM = 8.0  # a leg's kp over (the weight on it × its length), at which robots have walked well
_SOFT = 0.4  # of that
_LOOSE = 0.1  # of the knee's kp, under which a wheel rolls away
_LOW_STEP = 0.13  # of the leg's length: a high step with a wheel's mass shakes the trunk
_WEAK = 0.5  # of the time in saturation; a gait that runs a servo at its top speed stays under this


def likely_causes(robot: Robot, loads: Sequence[JointLoad]) -> list[str]:
    """Clauses on why `robot` failed in a walk with these `loads`, with any profile line to try."""
    if any(finding.code == "placeholder-inertia" for finding in mass_findings(robot)):
        return ["its inertias are placeholders, so put `inertias: shapes` in its profile"]
    causes = [cause for cause in (too_soft(robot), loose_feet(robot)) if cause]
    if weak := overloaded(loads):
        causes.append(f"{', '.join(weak)} had no torque to spare for over half of the time")
    return causes


def overloaded(loads: Sequence[JointLoad]) -> list[str]:
    """The joints whose motors were too weak for their `loads`."""
    return [load.joint for load in loads if (load.saturated or 0.0) > _WEAK]


def loose_feet(robot: Robot) -> str:
    """A clause with profile lines to try, if wheels or ankles would give way; or empty."""
    lines = [
        f"{joint.name}: {{kp: {knee.kp:g}, kd: {knee.kd:g}}}"
        for leg in robot.legs
        for knee in [robot.servos[leg.joints[-1]]]
        for joint in robot.actuated
        if leg.joints[-1] in (above.name for above in robot.path(joint.parent))
        if not robot.servos[joint.name].model and robot.servos[joint.name].kp < _LOOSE * knee.kp
    ]
    if not lines:
        return ""
    lift = _LOW_STEP * max(leg_length(robot, leg) for leg in robot.legs)
    return (
        "the joints below its knees give way, so try "
        f"`servos: {{joints: {{{', '.join(lines)}}}}}` and `gait: {{lift: {lift:.2g}}}` "
        "in its profile"
    )


def too_soft(robot: Robot) -> str:
    """A clause with gains to try, if those of `robot`'s legs are soft for its mass; or empty."""
    servos = [robot.servos[name] for leg in robot.legs for name in leg.joints]
    length = max(leg_length(robot, leg) for leg in robot.legs)
    kp, least = _FIRM * robot.mass * GRAVITY / len(robot.legs) * length, min(s.kp for s in servos)
    # A real servo's stiffness is not the user's to choose.
    if least >= _SOFT * kp or any(servo.model for servo in servos):
        return ""
    kp, kd = (float(f"{x:.2g}") for x in (kp, kp * LEG_DAMPING * math.sqrt(length / GRAVITY)))
    return (
        f"a kp of {least:g} is soft for its {robot.mass:.3g} kg, so try "
        f"`servos: {{kp: {kp:g}, kd: {kd:g}}}` in its profile"
    )
