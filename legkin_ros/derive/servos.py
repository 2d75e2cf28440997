"""Each joint's servo, from the table of real servos, the profile and the calibration."""

import math
from dataclasses import replace
from typing import Any

from legkin_ros.derive.gains import fill_gains
from legkin_ros.model.parts import Joint, Servo
from legkin_ros.model.problems import Problem
from legkin_ros.model.profile.calibration_file import JointCalibration
from legkin_ros.model.profile.profile import ServoSettings
from legkin_ros.model.robot import Robot
from legkin_ros.model.servo_models import CORRECTION, SERVO_MODELS

# The power of the gear by which each figure goes from the servo's shaft to the joint.
_GEARING = {"kp": 2, "kd": 2, "armature": 2, "stall_torque": 1, "friction": 1} | dict.fromkeys(
    ("no_load_speed", "resolution", "dead_band", "backlash", "correction"), -1
)
_LEAST_SPIN_UP = 0.005  # s; a lighter rotor would overshoot its top speed within one physics step
_UNLIKELY = 3.0  # a stated stiffness this many times off its model's was meant for another servo


def with_servos(robot: Robot, problems: list[Problem]) -> Robot:
    """`robot` with its servos, and with joints no stronger or faster than those.

    Args:
        robot: with its home pose and legs.
        problems: is added to, where the profile's servos do not fit.
    """
    found = servos(robot)
    joints = dict(robot.joints)
    for name, servo in found.items():
        joint = joints[name]
        problems += _problems(robot, joint, servo)
        joints[name] = replace(
            joint,
            effort=min(joint.effort, servo.stall_torque),
            velocity=min(joint.velocity, servo.no_load_speed),
        )
    return replace(robot, joints=joints, servos=found)


def servos(robot: Robot) -> dict[str, Servo]:
    """Each actuated joint's servo.

    A figure is the calibration's, else the one stated for the joint, else the one stated for all
    joints, else that of the named model. Gains that are still missing suit `robot`'s masses.
    """
    given = [_stated(robot, joint) for joint in robot.actuated]
    fill_gains(robot, given)
    return {
        name: _measured(robot, name, _consistent(Servo(**values)))
        for name, values in zip(robot.joint_names, given, strict=True)
    }


def ideal_servos_note(robot: Robot) -> str:
    """The sentence to add to a simulated result that real servos will not match, or "".

    Args:
        robot: as it was simulated or emulated.
    """
    hardware = robot.profile.hardware
    if hardware is None:
        return ""
    protocols = {
        hardware.buses[entry.bus].protocol
        for name, entry in hardware.joints.items()
        if entry.bus in hardware.buses and name in robot.servos
        if not robot.servos[name].model and math.isinf(robot.servos[name].stall_torque)
    } - {"unitree_go"}  # which obeys the very law that is simulated
    if not protocols:
        return ""
    kinds = " and ".join(sorted("hobby" if name == "text" else name for name in protocols))
    return (
        f"This result assumed ideal servos, and real {kinds} servos will be less exact; "
        "to simulate yours, name them in the profile with `servos: {model: NAME}`."
    )


def _stated(robot: Robot, joint: Joint) -> dict[str, Any]:
    settings = robot.profile.servos
    stated = settings.model_dump(exclude={"joints", "leg_stiffness"}, exclude_none=True)
    stated |= settings.joints.get(joint.name, ServoSettings()).model_dump(exclude_none=True)
    return _row(robot, joint, stated["model"]) | stated if "model" in stated else stated


def _row(robot: Robot, joint: Joint, model: str) -> dict[str, Any]:
    """The model's figures at the joint."""
    row, gear = SERVO_MODELS[model], _gear(robot, joint.name)
    ratio = gear / row.gear if gear else 1.0
    return {
        key: value * ratio ** _GEARING[key] if key in _GEARING else value
        for key, value in row.figures().items()
    }


def _gear(robot: Robot, joint: str) -> float | None:
    entry = robot.profile.hardware and robot.profile.hardware.joints.get(joint)
    return entry.gear if entry else None


def _consistent(servo: Servo) -> Servo:
    """The servo with no less damping and inertia than its torque-speed line implies."""
    kd = servo.kd if servo.input == "impedance" else max(servo.kd, servo.back_emf)
    return replace(servo, kd=kd, armature=max(servo.armature, servo.back_emf * _LEAST_SPIN_UP))


def _measured(robot: Robot, joint: str, servo: Servo) -> Servo:
    found = robot.calibration.joints.get(joint, JointCalibration())
    if found.lag is not None:
        servo = replace(servo, lag=found.lag)
    if found.stiffness is not None:
        if not servo.model and "correction" not in _stated(robot, robot.joints[joint]):
            servo = replace(servo, correction=CORRECTION / (_gear(robot, joint) or 1.0))
        # A damping that was only worked out belongs to the stiffness that it was worked out with.
        kd = servo.kd if servo.model else servo.kd * found.stiffness / servo.kp
        servo = replace(servo, input="position", kp=found.stiffness, kd=kd)
    if found.backlash is not None:
        # What is measured is all the motion lost at a reversal, whatever loses it.
        others = servo.dead_band + 2 * servo.friction / servo.kp
        share = min(found.backlash / others, 1.0) if others else 1.0
        servo = replace(
            servo,
            backlash=max(found.backlash - others, 0.0),
            dead_band=servo.dead_band * share,
            friction=servo.friction * share,
        )
    return servo


def _problems(robot: Robot, joint: Joint, servo: Servo) -> list[Problem]:
    def problem(message: str, mend: str, fatal: bool = True) -> list[Problem]:
        return [Problem("servo-model", f"servos.joints.{joint.name}", message, mend, fatal)]

    if math.isinf(servo.stall_torque) and math.isfinite(servo.no_load_speed):
        return problem("has a no_load_speed but no stall_torque", "give both, or name a model")
    if servo.friction >= servo.stall_torque:
        return problem("has more friction than stall_torque, so cannot move", "mend one of them")
    if not servo.model:
        return []
    if joint.type == "prismatic" and not _gear(robot, joint.name):
        mend = "give its gear in hardware.joints: the servo's radians for one metre"
        return problem(f"slides, and the {servo.model} turns", mend)
    row = _row(robot, joint, servo.model)
    if row["input"] == "position" and servo.input == "impedance":
        mend = "remove `input`, and any kp and kd that were worked out for the robot's masses"
        return problem(f"has input: impedance, but the {servo.model} takes only a position", mend)
    stated = _stated(robot, joint).get("kp")
    if "kp" in row and not 1 / _UNLIKELY < stated / row["kp"] < _UNLIKELY:
        message = f"has kp {stated:g}, where the {servo.model} has {row['kp']:.3g}"
        return problem(message, "remove kp and kd, unless they are measured", fatal=False)
    return []
