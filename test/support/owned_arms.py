"""Emulated servos, set up register by register as other software leaves three common arms.

The settings are from lerobot's so_follower and koch_follower, and from ROBOTIS' open_manipulator.
All three get the SO-101's body, since it is their registers that differ.
"""

from legkin_ros.hardware.layout import with_hardware, with_protocol
from legkin_ros.hardware.servos.registers.frames import Register
from support.hardware import load

# One real SO-101's calibration: each servo's homing offset and the ends of its sweep.
SWEEPS = {
    "shoulder_pan": (1055, 745, 3461),
    "shoulder_lift": (1053, 820, 3112),
    "elbow_flex": (43, 940, 3145),
    "wrist_flex": (-4, 892, 3201),
    "wrist_roll": (-149, 0, 4095),
    "gripper": (-854, 2046, 3462),
}
LEROBOT_FILE = {
    name: {"id": id, "drive_mode": 0, "homing_offset": offset, "range_min": low, "range_max": high}
    for id, (name, (offset, low, high)) in enumerate(SWEEPS.items(), start=1)
}
ZEROS = dict(zip(SWEEPS, [-0.0844, 0.1258, 0.0084, 0.0023, 0.0008, -0.1715], strict=True))


def so101(protocol="feetech", first_id=1):
    """The machine that has that calibration."""
    robot = with_protocol(load("so101"), protocol)
    table = robot.profile.hardware.joints
    entries = {
        name: table[name].model_copy(update={"zero": ZEROS[name], "id": id})
        for id, name in enumerate(SWEEPS, start=first_id)
    }
    return with_hardware(robot, joints=entries)


def put(servo, values):
    """`values` are by address, or by address and size."""
    for key, value in values.items():
        servo.memory.put(Register(*key) if isinstance(key, tuple) else Register(key, 1), value)


def as_lerobot_leaves_an_so101(servos):
    for servo, (offset, low, high) in zip(servos, SWEEPS.values(), strict=True):
        servo.horn = offset
        put(servo, {(31, 2): abs(offset) | (offset < 0) << 11, (9, 2): low, (11, 2): high})
        put(servo, {7: 0, 33: 0, 21: 16, 22: 32, 23: 0, 41: 254, 85: 254, 40: 0, 55: 0})
    put(servos[5], {(16, 2): 500, (48, 2): 500, (28, 2): 250, 36: 25})


def as_lerobot_leaves_a_koch(servos):
    # Some offsets are past what mode 3 applies, and two leave the reading a whole turn off.
    offsets = 1900, -1300, -1800, 700, 0, -2000
    for servo, offset, (_, low, high) in zip(servos, offsets, SWEEPS.values(), strict=True):
        servo.horn = -offset
        put(servo, {(0, 2): 1060 if servo.id <= 2 else 1200, 9: 0, 11: 5 if servo.id == 6 else 4})
        put(servo, {(20, 4): offset, (52, 4): low, (48, 4): high, (38, 2): 1750})
        servo.power_up()
    put(servos[0], {(52, 4): 0, (48, 4): 4095})
    put(servos[2], {(84, 2): 1500, (82, 2): 0, (80, 2): 600})


def as_robotis_leaves_an_open_manipulator(servos):
    for servo in servos:
        put(servo, {9: 0, 10: 4, (112, 4): 20, (108, 4): 10})
    put(servos[-1], {11: 5, (102, 2): 200})
