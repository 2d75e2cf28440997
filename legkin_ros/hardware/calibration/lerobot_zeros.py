"""Signs and zeros from a lerobot calibration.

lerobot puts a joint's zero at the middle of a sweep by hand, and calls a gripper closed at the
start of its sweep.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from legkin_ros.errors import LegkinError
from legkin_ros.hardware.calibration.lerobot_file import AGAIN, MotorCalibration
from legkin_ros.hardware.layout import hardware_of
from legkin_ros.hardware.servos.registers.frames import CENTRE, TURN
from legkin_ros.model.parts import Joint
from legkin_ros.model.robot import Robot

Motors = Mapping[str, MotorCalibration]

_PROTOCOLS = "feetech", "dynamixel"
_STEP = math.tau / TURN  # rad in a count
# In rad of the servo's shaft. An SO-101's hard stops lie up to 0.33 beyond its model's limits.
_SHORTER, _LONGER, _OFF_CENTRE = 0.15, 0.6, 0.03


@dataclass(frozen=True)
class ImportedZeros:
    """What a lerobot calibration says of a robot's joints, and what it leaves open."""

    joints: dict[str, dict[str, float]]  # each one's sign and zero, for `update_calibration`
    doubts: list[str]  # what the calibration cannot tell, in sentences


def require_lerobot_servos(robot: Robot) -> None:
    """Raise LegkinError unless `robot` has a servo table, of servos that lerobot calibrates."""
    hardware = hardware_of(robot)
    for name, bus in hardware.buses.items():
        if bus.protocol not in _PROTOCOLS:
            raise LegkinError(
                f"bus {name!r} has {bus.protocol} servos; a lerobot calibration can be imported "
                f"for {' and '.join(_PROTOCOLS)} only, so run `legkin calibrate joints`"
            )
    for name in robot.joint_names:
        if name not in hardware.joints or hardware.joints[name].bus not in hardware.buses:
            raise LegkinError(f"joint {name!r} needs its bus and id in hardware.joints")


def match_joints(robot: Robot, motors: Motors, source: str) -> dict[str, MotorCalibration]:
    """The entry in `motors` for each joint of `robot`: the one with its name, or else its ID.

    Raises:
        LegkinError: naming `source`, if one is missing or has another ID.
    """
    table, matched = hardware_of(robot).joints, {}
    ids = [entry.id for entry in table.values()]
    others = {motor.id: motor for name, motor in motors.items() if name not in table}
    for name in robot.joint_names:
        id = table[name].id
        motor = motors.get(name) or (others.get(id) if ids.count(id) == 1 else None)
        if motor is None:
            raise LegkinError(f"{source}: has no entry for {name} (ID {id}); is it this robot's?")
        if motor.id != id:
            raise LegkinError(f"{source}: {name} has the ID {motor.id}, but {id} in the profile")
        matched[name] = motor
    return matched


def require_agreement(saved: Motors, stored: Motors, source: str) -> None:
    """Raise LegkinError if the entries `saved` in the file `source` are not those in the servos."""
    differences = [
        f"{name} has {key} {getattr(stored[name], key)}, not {getattr(motor, key)}"
        for name, motor in saved.items()
        for key in ("homing_offset", "range_min", "range_max")
        if getattr(motor, key) != getattr(stored[name], key)
    ]
    if differences:
        raise LegkinError(
            f"{source}: is another arm's, or out of date: in the servos, {'; '.join(differences)}. "
            "Leave the file out to import what the servos hold"
        )


def lerobot_zeros(
    robot: Robot, modelled: Mapping[str, Joint], motors: Motors, source: str
) -> ImportedZeros:
    """Work out each joint's sign and zero.

    Args:
        robot: with a servo table, whose signs are kept, except for a gripper's.
        modelled: its joints with the limits of the model's file, which no profile has narrowed.
        motors: an entry for each joint, as from `match_joints`.
        source: where they came from, for messages.

    Raises:
        LegkinError: if the sweeps cannot be of this robot's joints.
    """
    if all(motor.is_whole_turn for motor in motors.values()):
        raise LegkinError(
            f"{source}: holds no lerobot calibration, since every servo has its whole range; "
            "run lerobot-calibrate, or `legkin calibrate joints`"
        )
    hardware = robot.profile.hardware
    assert hardware
    opening = {g.joint: 1 if g.open > g.closed else -1 for g in robot.grippers}
    if "gripper" in motors:
        opening.setdefault("gripper", 1)
    joints, doubts = {}, []
    for name, motor in motors.items():
        joint, entry, gear = modelled[name], hardware.joints[name], hardware.gear(name)
        _check_sweep(joint, motor, gear, name in opening, source)
        sign: int = entry.sign
        count, position = (motor.range_min + motor.range_max) / 2, 0.0
        if name in opening:
            is_reversed = motor.drive_mode and hardware.buses[entry.bus].protocol == "feetech"
            sign = -opening[name] if is_reversed else opening[name]
            count = motor.range_max if is_reversed else motor.range_min
            position = joint.lower if opening[name] > 0 else joint.upper
            doubts.append(f"{name} is taken to be closed, at {position:.3f}, where its sweep ended")
        else:
            doubts += _doubts(joint, motor, gear)
        zero = position + sign * (CENTRE - count) * _STEP / gear
        joints[name] = {"sign": sign, "zero": round(zero, 6)}
        measured = robot.calibration.joints.get(name)
        if measured and measured.sign not in (None, sign):
            doubts.append(f"{name} had the sign {measured.sign:+d}, and now has {sign:+d}")
    if any(bus.protocol == "dynamixel" for bus in hardware.buses.values()):
        doubts.append(
            "lerobot does not relate a Dynamixel arm to a URDF, so the signs are the profile's; "
            "check each joint with the torque off before the first move"
        )
    return ImportedZeros(joints, doubts)


def _check_sweep(
    joint: Joint, motor: MotorCalibration, gear: float, grips: bool, source: str
) -> None:
    sweep, travel = (motor.range_max - motor.range_min) * _STEP, (joint.upper - joint.lower) * gear
    if grips and (motor.is_whole_turn or math.isinf(travel)):
        raise LegkinError(f"{source}: {joint.name} has no ends to tell where it is closed; {AGAIN}")
    if sweep < min(travel, math.tau) / 2:
        raise LegkinError(
            f"{source}: {joint.name} was swept through only {math.degrees(sweep):.0f}°, under half "
            f"of its range; {AGAIN}, and move each joint from end to end"
        )


def _doubts(joint: Joint, motor: MotorCalibration, gear: float) -> Iterator[str]:
    name, mend = joint.name, f"`legkin calibrate joints --joint {joint.name}` finds it"
    if motor.is_whole_turn:
        yield f"the zero of {name} is not known: it is however it was held for lerobot; {mend}"
        return
    spare = (motor.range_max - motor.range_min) * _STEP - (joint.upper - joint.lower) * gear
    middle = (joint.lower + joint.upper) / 2
    if math.isinf(spare):
        yield f"{name} has no limits in the model, so its sweep may not centre on its zero; {mend}"
    elif not -_SHORTER <= spare <= _LONGER:
        yield (
            f"the sweep of {name} is {math.degrees(abs(spare)):.0f}° "
            f"{'longer' if spare > 0 else 'shorter'} than its range, so its zero may be off by "
            f"half of that; {mend}"
        )
    if abs(middle) * gear > _OFF_CENTRE:
        yield (
            f"the model centres the range of {name} on {middle:.3f}, and lerobot on 0, so its zero "
            f"may be off by that much; {mend}"
        )
