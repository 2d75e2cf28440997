"""Unitree GO-M8010-6 over RS485. Every field is in counts, on the rotor's side of the gear."""

import math
import struct
from typing import NamedTuple

from fastcrc import crc16

from legkin_ros.hardware.servos.framing import Decoder, FrameError

BAUD = 4_000_000
BROADCAST = 15  # reaches every motor, and none replies
LOCK, CLOSED_LOOP = 0, 1  # modes

TURN = 32768  # position counts in one rotor turn
POSITION_SCALE = TURN / math.tau  # counts in a rad
SPEED_SCALE = 256 / math.tau  # in a rad/s
TORQUE_SCALE = 256  # in a N·m
GAIN_SCALE = 1280  # in a N·m/rad or a N·m·s/rad
MAX_COUNT = 32766  # of the 16-bit fields

ERRORS = {1: "too hot", 2: "overcurrent", 3: "overvoltage", 4: "encoder fault"}

_COMMAND = struct.Struct("<2sBhhihh")
_REPLY = struct.Struct("<2sBhhibH")
_COMMAND_HEADER, _REPLY_HEADER = b"\xfe\xee", b"\xfd\xee"
COMMAND_SIZE, REPLY_SIZE = _COMMAND.size + 2, _REPLY.size + 2


class MotorCommand(NamedTuple):
    """A frame to one motor, in counts on the rotor's side."""

    id: int
    mode: int = LOCK
    torque: int = 0
    speed: int = 0
    position: int = 0
    kp: int = 0
    kd: int = 0


class Reply(NamedTuple):
    """A frame from one motor, in counts on the rotor's side."""

    id: int
    mode: int
    torque: int
    speed: int
    position: int
    temperature: int  # °C
    error: int = 0  # a number, not flags
    foot_force: int = 0


def encode_command(command: MotorCommand) -> bytes:
    """The frame that carries `command`. Raises FrameError if a value does not fit."""
    id, mode, torque, speed, position, kp, kd = command
    if not (0 <= kp <= MAX_COUNT and 0 <= kd <= MAX_COUNT):
        raise FrameError(f"gains must be 0 to {MAX_COUNT} counts, not {kp} and {kd}")
    return _seal(_COMMAND, _COMMAND_HEADER, _address(id, mode), torque, speed, position, kp, kd)


def decode_command(frame: bytes) -> MotorCommand:
    """One whole `frame` from the host. Raises FrameError if it is damaged."""
    _, address, *fields = _unseal(_COMMAND, _COMMAND_HEADER, frame)
    return MotorCommand(address & 15, address >> 4, *fields)


def encode_reply(reply: Reply) -> bytes:
    """The frame that carries `reply`. Raises FrameError if a value does not fit."""
    id, mode, *state, error, foot_force = reply
    return _seal(_REPLY, _REPLY_HEADER, _address(id, mode), *state, error | foot_force << 3)


def decode_reply(frame: bytes) -> Reply:
    """One whole `frame` from a motor. Raises FrameError if it is damaged."""
    _, address, torque, speed, position, temperature, rest = _unseal(_REPLY, _REPLY_HEADER, frame)
    id, mode = address & 15, address >> 4 & 7
    return Reply(id, mode, torque, speed, position, temperature, rest & 7, rest >> 3 & 0xFFF)


def commands() -> Decoder[MotorCommand]:
    """A decoder of what the host sends."""
    return Decoder(_COMMAND_HEADER, 2, lambda *_: COMMAND_SIZE, decode_command, COMMAND_SIZE)


def replies() -> Decoder[Reply]:
    """A decoder of what the motors send."""
    return Decoder(_REPLY_HEADER, 2, lambda *_: REPLY_SIZE, decode_reply, REPLY_SIZE)


def _address(id: int, mode: int) -> int:
    if not (0 <= id <= BROADCAST and 0 <= mode <= 7):
        raise FrameError(f"the ID must be 0 to {BROADCAST} and the mode 0 to 7, not {id}, {mode}")
    return id | mode << 4


def _seal(layout: struct.Struct, *fields: bytes | int) -> bytes:
    try:
        body = layout.pack(*fields)
    except struct.error as error:
        raise FrameError(f"a value does not fit a Unitree frame: {error}") from None
    return body + crc16.kermit(body).to_bytes(2, "little")


def _unseal(layout: struct.Struct, header: bytes, frame: bytes) -> tuple[int, ...]:
    # The CRC of a frame with its own CRC on the end is zero. So is that of sixteen zero bytes,
    # which only the header gives away.
    if len(frame) != layout.size + 2 or frame[:2] != header or crc16.kermit(frame):
        raise FrameError("not a Unitree frame: wrong length, header or CRC")
    return layout.unpack_from(frame)
