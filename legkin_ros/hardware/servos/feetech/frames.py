"""Feetech's bus protocol, and the memory table of the STS series."""

import math
import struct

from legkin_ros.hardware.servos.framing import Decoder, FrameError
from legkin_ros.hardware.servos.registers.frames import (
    BROADCAST,
    TURN,
    Dialect,
    Instruction,
    Register,
    StatusPacket,
)

FIRMWARE = Register(0, 2)
MODEL = Register(3, 2)
ID = Register(5, 1)
BAUD = Register(6, 1)
REPLY_LEVEL = Register(8, 1)
MIN_POSITION = Register(9, 2)
MAX_POSITION = Register(11, 2)
PHASE = Register(18, 1)
RESOLUTION = Register(30, 1)  # the sensor's counts in one count of a position
OFFSET = Register(31, 2)  # sign in bit 11
MODE = Register(33, 1)
TORQUE = Register(40, 1)  # the first in RAM; all before it is EEPROM
ACCELERATION = Register(41, 1)
GOAL = Register(42, 2)
SPEED_LIMIT = Register(46, 2)
TORQUE_LIMIT = Register(48, 2)
LOCK = Register(55, 1)
POSITION = Register(56, 2)
SPEED = Register(58, 2)
VOLTAGE = Register(62, 1)
TEMPERATURE = Register(63, 1)
STATUS = Register(65, 1)

POSITION_MODE = 0
DAMPING, RECENTRE = 2, 128  # values of TORQUE, beside 0 and 1
FINE_SPEED, ZERO_IS_FULL_SPEED, MULTI_TURN = 0x04, 0x08, 0x10  # bits of PHASE
SPEED_STEP = 50 * math.tau / TURN  # rad/s; the servo keeps to whole steps, whatever the unit

# These describe the servo's state, not the request that it answers.
ERRORS = {1: "voltage", 2: "encoder", 4: "too hot", 8: "overcurrent", 32: "overload"}

BAUDS = (1_000_000, 500_000, 250_000, 128_000, 115200, 76800, 57600, 38400)
MODELS = {777: "STS3215", 2825: "STS3250"}

_HEADER = b"\xff\xff"
_LONGEST = 250


def encode(packet: Instruction | StatusPacket) -> bytes:
    """A reply has its error byte where a request has its instruction, and no other mark."""
    id, code, params = packet
    if not 0 <= id <= BROADCAST or len(params) + 6 > _LONGEST:
        raise FrameError(f"no Feetech frame has ID {id} and {len(params)} parameters")
    body = bytes([id, len(params) + 2, code]) + params
    return _HEADER + body + bytes([~sum(body) & 0xFF])


def decode_instruction(frame: bytes) -> Instruction:
    _check(frame)
    return Instruction(frame[2], frame[4], frame[5:-1])


def decode_status(frame: bytes) -> StatusPacket:
    _check(frame)
    return StatusPacket(frame[2], frame[4], frame[5:-1])


def signed(value: int, sign_bit: int = 15) -> int:
    """A register's meaning: sign and magnitude, not two's complement."""
    magnitude = value & (1 << sign_bit) - 1
    return -magnitude if value >> sign_bit & 1 else magnitude


def unsigned(value: int, sign_bit: int = 15) -> int:
    """What to put in a register so that it means `value`."""
    if abs(value) >> sign_bit:
        raise FrameError(f"{value} does not fit in {sign_bit} bits and a sign")
    return -value | 1 << sign_bit if value < 0 else value


def speed_unit(phase: int) -> float:
    """Rad/s in one count of SPEED or SPEED_LIMIT."""
    return SPEED_STEP / 50 if phase & FINE_SPEED else SPEED_STEP


def _measure(data: bytes, start: int) -> int:
    # A checksum of FF before a header makes FF FF FF, and no servo has ID 255.
    return 4 if data[start + 2] == 0xFF else data[start + 3] + 4


def _check(frame: bytes) -> None:
    if len(frame) < 6 or frame[:2] != _HEADER or len(frame) != _measure(frame, 0):
        raise FrameError("not a Feetech frame: wrong header, ID or length")
    if sum(frame[2:]) & 0xFF != 0xFF:
        raise FrameError("a Feetech frame with a wrong checksum")


DIALECT = Dialect(
    span=struct.Struct("<BB"),
    status_overhead=6,
    encode_instruction=encode,
    encode_status=encode,
    instructions=lambda: Decoder(_HEADER, 4, _measure, decode_instruction, _LONGEST),
    statuses=lambda: Decoder(_HEADER, 4, _measure, decode_status, _LONGEST),
)
