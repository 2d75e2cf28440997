"""Dynamixel Protocol 2.0, and the control table of the X series."""

import math
import struct
from functools import partial

from fastcrc import crc16

from legkin_ros.hardware.servos.framing import Decoder, FrameError
from legkin_ros.hardware.servos.registers.frames import (
    BROADCAST,
    Dialect,
    Instruction,
    Register,
    StatusPacket,
)

MODEL = Register(0, 2)
FIRMWARE = Register(6, 1)
ID = Register(7, 1)
BAUD = Register(8, 1)
REPLY_DELAY = Register(9, 1)  # 2 µs
DRIVE_MODE = Register(10, 1)
MODE = Register(11, 1)
HOMING_OFFSET = Register(20, 4)
PWM_LIMIT = Register(36, 2)
CURRENT_LIMIT = Register(38, 2)
SPEED_LIMIT = Register(44, 4)
MAX_POSITION = Register(48, 4)
MIN_POSITION = Register(52, 4)
TORQUE = Register(64, 1)  # the first in RAM; all before it is EEPROM
REPLY_LEVEL = Register(68, 1)
HARDWARE_ERROR = Register(70, 1)
POSITION_P = Register(84, 2)
WATCHDOG = Register(98, 1)
GOAL_PWM = Register(100, 2)  # caps the duty in every mode
GOAL_CURRENT = Register(102, 2)  # caps the current in CURRENT_POSITION_MODE
PROFILE_ACCELERATION = Register(108, 4)
PROFILE_SPEED = Register(112, 4)  # 0 means no limit; under PROFILE_BY_TIME, ms for a move
GOAL = Register(116, 4)
SPEED = Register(128, 4)
POSITION = Register(132, 4)
VOLTAGE = Register(144, 2)
TEMPERATURE = Register(146, 1)

REBOOT = 0x08
POSITION_MODE, EXTENDED_POSITION_MODE, CURRENT_POSITION_MODE = 3, 4, 5
MULTI_TURN_MODES = EXTENDED_POSITION_MODE, CURRENT_POSITION_MODE
FULL_PWM = 885
PROFILE_BY_TIME, GOAL_ENABLES_TORQUE = 0x04, 0x08  # bits of DRIVE_MODE
SPEED_UNIT = 0.229 * math.tau / 60  # rad/s
WATCHDOG_UNIT = 0.02  # s
WATCHDOG_TRIPPED = 0xFF

ALERT = 0x80  # in a reply's error byte: see HARDWARE_ERROR. The other bits are one of these:
BAD_INSTRUCTION, BAD_RANGE, BAD_LENGTH, BAD_LIMIT, BAD_ACCESS = 2, 4, 5, 6, 7
HARDWARE_ERRORS = {1: "voltage", 4: "too hot", 8: "encoder", 16: "electrical", 32: "overload"}

BAUDS = (9600, 57600, 115200, 1_000_000, 2_000_000, 3_000_000, 4_000_000, 4_500_000)

_HEADER = b"\xff\xff\xfd\x00"
_PLAIN, _STUFFED = b"\xff\xff\xfd", b"\xff\xff\xfd\xfd"
_PREFIX = struct.Struct("<4sBH")
_STATUS = 0x55
_LONGEST = 2048
# Called for each servo in each cycle, and twice as quick as the class's own constructor.
_new_status = partial(tuple.__new__, StatusPacket)


def encode_instruction(packet: Instruction) -> bytes:
    """The frame that carries `packet` from the host."""
    return _seal(packet.id, bytes([packet.instruction]) + packet.params)


def decode_instruction(frame: bytes) -> Instruction:
    """One whole `frame` from the host. Raises FrameError if it is damaged."""
    body = _unseal(frame)
    if body[0] == _STATUS:
        raise FrameError("a Dynamixel reply, not an instruction")
    return Instruction(frame[4], body[0], body[1:])


def encode_status(status: StatusPacket) -> bytes:
    """The frame that carries `status` from a servo."""
    return _seal(status.id, bytes([_STATUS, status.error]) + status.params)


def decode_status(frame: bytes) -> StatusPacket:
    """One whole `frame` from a servo. Raises FrameError if it is damaged."""
    body = _unseal(frame)
    if body[0] != _STATUS or len(body) < 2:
        raise FrameError("not a Dynamixel reply")
    return _new_status((frame[4], body[1], body[2:], 0))


def signed(value: int) -> int:
    """A four-byte register's meaning: two's complement."""
    return value - (value >> 31 << 32)


def _seal(id: int, body: bytes) -> bytes:
    body = body.replace(_PLAIN, _STUFFED)
    if not (0 <= id <= 252 or id == BROADCAST) or len(body) + 9 > _LONGEST:
        raise FrameError(f"no Dynamixel frame has ID {id} and {len(body)} bytes")
    frame = _PREFIX.pack(_HEADER, id, len(body) + 2) + body
    return frame + crc16.umts(frame).to_bytes(2, "little")


def _measure(data: bytes, start: int) -> int:
    return 7 + data[start + 5] + 256 * data[start + 6]


def _unseal(frame: bytes) -> bytes:
    size = len(frame)
    if size < 10 or frame[:4] != _HEADER or size != 7 + frame[5] + 256 * frame[6]:
        raise FrameError("not a Dynamixel frame: wrong header or length")
    if crc16.umts(frame[:-2]) != frame[-2] + 256 * frame[-1]:
        raise FrameError("a Dynamixel frame with a wrong CRC")
    body = frame[7:-2]
    if 0xFD not in body:
        return body
    if body.count(_PLAIN) != body.count(_STUFFED):
        raise FrameError("a Dynamixel frame that lacks its byte stuffing")
    return body.replace(_STUFFED, _PLAIN)


DIALECT = Dialect(
    span=struct.Struct("<HH"),
    status_overhead=11,
    encode_instruction=encode_instruction,
    encode_status=encode_status,
    instructions=lambda: Decoder(_HEADER, 7, _measure, decode_instruction, _LONGEST),
    statuses=lambda: Decoder(_HEADER, 7, _measure, decode_status, _LONGEST),
)
