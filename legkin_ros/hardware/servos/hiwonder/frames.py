"""Hiwonder's bus protocol: 55 55, ID, length, command, data and a sum.

These servos have a command for each value where others have a table. Giving each reading command
four addresses of a made-up table lets the register driver drive them.
"""

import struct

from legkin_ros.hardware.servos.framing import Decoder, FrameError
from legkin_ros.hardware.servos.registers.frames import (
    BROADCAST,
    READ,
    SYNC_WRITE,
    WRITE,
    Dialect,
    Instruction,
    Register,
    StatusPacket,
)
from legkin_ros.hardware.servos.registers.summed import guarded

# Commands. A value that can be set is set by the command before the one that reads it.
MOVE, READ_MOVE, STORE_MOVE, READ_STORED_MOVE, START, STOP = 1, 2, 7, 8, 11, 12
READ_ID, READ_OFFSET, READ_LIMITS, READ_TEMPERATURE = 14, 19, 21, 26
READ_VOLTAGE, READ_POSITION, READ_MODE, READ_TORQUE = 27, 28, 30, 32

_ROOM = 4  # bytes; no value is longer


def value_of(command: int, size: int) -> Register:
    """Where the made-up table has the `size` bytes that `command` reads."""
    return Register(_ROOM * command, size)


GOAL = value_of(READ_MOVE, 4)  # a position, then the move's time in ms, which the driver leaves 0
STORED_GOAL = value_of(READ_STORED_MOVE, 4)
ID = value_of(READ_ID, 1)
OFFSET = value_of(READ_OFFSET, 1)
LIMITS = value_of(READ_LIMITS, 4)
MIN_POSITION, MAX_POSITION = Register(LIMITS.address, 2), Register(LIMITS.address + 2, 2)
TEMPERATURE = value_of(READ_TEMPERATURE, 1)
VOLTAGE = value_of(READ_VOLTAGE, 2)  # mV
POSITION = value_of(READ_POSITION, 2)  # two's complement
MODE_AND_SPEED = value_of(READ_MODE, 4)
MODE = value_of(READ_MODE, 1)  # 1 makes it a wheel
TORQUE = value_of(READ_TORQUE, 1)

BAUD = 115200

_HEADER = b"\x55\x55"
_LONGEST = 6 + _ROOM


def encode(id: int, command: int, params: bytes = b"") -> bytes:
    """The frame for or from servo `id`. A reply repeats the `command`, with data in `params`."""
    if not 0 <= id <= BROADCAST or len(params) > _ROOM:
        raise FrameError(f"no Hiwonder frame has ID {id} and {len(params)} parameters")
    body = bytes([id, len(params) + 3, command]) + params
    return _HEADER + body + bytes([~sum(body) & 0xFF])


def decode_instruction(frame: bytes) -> Instruction:
    """One whole `frame`, with its command as the instruction. Raises FrameError if damaged."""
    if len(frame) < 6 or frame[:2] != _HEADER or len(frame) != _measure(frame, 0):
        raise FrameError("not a Hiwonder frame: wrong header or length")
    if sum(frame[2:]) & 0xFF != 0xFF:
        raise FrameError("a Hiwonder frame with a wrong checksum")
    return Instruction(frame[2], frame[4], frame[5:-1])


def decode_status(frame: bytes) -> StatusPacket:
    """One whole `frame` from a servo, which never reports an error."""
    id, command, params = decode_instruction(frame)
    return StatusPacket(id, 0, params, command)


def _command_of(register: Register) -> int:
    return register.address // _ROOM


def _translate(packet: Instruction) -> bytes:
    """An instruction for the made-up table, as the servos' own commands."""
    id, instruction, params = packet
    if instruction == READ:
        return encode(id, params[0] // _ROOM)
    if instruction == WRITE:
        return encode(id, params[0] // _ROOM - 1, params[1:])
    if instruction != SYNC_WRITE:
        raise FrameError(f"Hiwonder servos have nothing like instruction {instruction}")
    command, size = params[0] // _ROOM - 1, params[1] + 1
    entries = (params[at : at + size] for at in range(2, len(params), size))
    return b"".join([guarded(encode(entry[0], command, entry[1:])) for entry in entries])


def _measure(data: bytes, start: int) -> int:
    return max(data[start + 3] + 3, 4)


DIALECT = Dialect(
    span=struct.Struct("<BB"),
    status_overhead=6,
    encode_instruction=_translate,
    encode_status=lambda status: encode(status.id, status.command, status.params),
    instructions=lambda: Decoder(_HEADER, 4, _measure, decode_instruction, _LONGEST),
    statuses=lambda: Decoder(_HEADER, 4, _measure, decode_status, _LONGEST, is_summed=True),
    has_sync_read=False,
    command_of=_command_of,
)
