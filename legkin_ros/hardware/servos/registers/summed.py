"""The frame of Feetech and of Dynamixel Protocol 1.0: FF FF, ID, length, code, data and a sum."""

import struct

from legkin_ros.hardware.servos.framing import Decoder, FrameError
from legkin_ros.hardware.servos.registers.frames import (
    BROADCAST,
    ByteOrder,
    Dialect,
    Instruction,
    Register,
    StatusPacket,
)

# Every family with this frame answers one ping. These bytes tell them apart.
IDENTITY = Register(0, 6)

_HEADER = b"\xff\xff"
_LONGEST = 250


def dialect(order: ByteOrder, has_sync_read: bool) -> Dialect:
    """This frame, for a family with that byte `order`."""
    return Dialect(
        span=struct.Struct("<BB"),
        status_overhead=6,
        encode_instruction=encode,
        encode_status=encode,
        instructions=lambda: Decoder(_HEADER, 4, _measure, decode_instruction, _LONGEST),
        statuses=lambda: Decoder(_HEADER, 4, _measure, decode_status, _LONGEST, is_summed=True),
        order=order,
        has_sync_read=has_sync_read,
        guard=guarded,
    )


def encode(packet: Instruction | StatusPacket) -> bytes:
    """A reply has its error byte where a request has its instruction, and no other mark."""
    id, code, params = packet[:3]
    if not 0 <= id <= BROADCAST or len(params) + 6 > _LONGEST:
        raise FrameError(f"no frame has ID {id} and {len(params)} parameters")
    body = bytes([id, len(params) + 2, code]) + params
    return _HEADER + body + bytes([~sum(body) & 0xFF])


def decode_instruction(frame: bytes) -> Instruction:
    """One whole `frame` from the host. Raises FrameError if it is damaged."""
    _check(frame)
    return Instruction(frame[2], frame[4], frame[5:-1])


def decode_status(frame: bytes) -> StatusPacket:
    """One whole `frame` from a servo. Raises FrameError if it is damaged."""
    _check(frame)
    return StatusPacket(frame[2], frame[4], frame[5:-1])


def guarded(frame: bytes) -> bytes:
    """`frame`, followed by a spare byte if its data holds a byte of its header.

    Were that byte lost on the wire, the next frame's header would make the sum right again, and the
    servo would take the shifted data for a goal. Servos skip what lies between frames.
    """
    if frame[0] not in frame[4:-1]:
        return frame
    return frame + bytes([next(spare for spare in range(1, 255) if spare not in frame)])


def _measure(data: bytes, start: int) -> int:
    # A checksum of FF before a header makes FF FF FF, and no servo has ID 255.
    return 4 if data[start + 2] == 0xFF else data[start + 3] + 4


def _check(frame: bytes) -> None:
    if len(frame) < 6 or frame[:2] != _HEADER or len(frame) != _measure(frame, 0):
        raise FrameError("not a frame: wrong header, ID or length")
    if sum(frame[2:]) & 0xFF != 0xFF:
        raise FrameError("a frame with a wrong checksum")
