"""What Dynamixel and Feetech share: a table of registers, and the instructions that reach it."""

import struct
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import starmap
from typing import NamedTuple

from legkin_ros.hardware.servos.framing import Decoder

BROADCAST = 254
PING, READ, WRITE, SYNC_READ, SYNC_WRITE = 0x01, 0x02, 0x03, 0x82, 0x83

TURN = 4096  # position counts
CENTRE = 2048  # the count that is called the servo's zero

# An ID and a register's value, by the register's size.
_ENTRIES = {1: struct.Struct("<BB"), 2: struct.Struct("<BH"), 4: struct.Struct("<BI")}


class Instruction(NamedTuple):
    id: int
    instruction: int
    params: bytes = b""


class StatusPacket(NamedTuple):
    id: int
    error: int
    params: bytes = b""


class Register(NamedTuple):
    address: int
    size: int

    def through(self, last: "Register") -> "Register":
        """The block from this register to the end of `last`."""
        return Register(self.address, last.address + last.size - self.address)

    def within(self, block: "Register", data: bytes) -> int:
        """This register's value, unsigned, out of the data of a block that holds it."""
        start = self.address - block.address
        return int.from_bytes(data[start : start + self.size], "little")


@dataclass(frozen=True)
class Dialect:
    """One maker's way of framing the shared instructions."""

    span: struct.Struct  # an address and a size
    status_overhead: int  # bytes of a reply that are not data
    encode_instruction: Callable[[Instruction], bytes]
    encode_status: Callable[[StatusPacket], bytes]
    instructions: Callable[[], Decoder[Instruction]]
    statuses: Callable[[], Decoder[StatusPacket]]

    def ping(self, id: int) -> bytes:
        return self.encode_instruction(Instruction(id, PING))

    def read(self, id: int, register: Register) -> bytes:
        return self.encode_instruction(Instruction(id, READ, self.span.pack(*register)))

    def write(self, id: int, register: Register, value: int) -> bytes:
        """`value` is unsigned: the makers disagree on how to spell a negative one."""
        address = self.span.pack(*register)[: self.span.size // 2]
        params = address + value.to_bytes(register.size, "little")
        return self.encode_instruction(Instruction(id, WRITE, params))

    def sync_read(self, register: Register, ids: Iterable[int]) -> bytes:
        params = self.span.pack(*register) + bytes(ids)
        return self.encode_instruction(Instruction(BROADCAST, SYNC_READ, params))

    def sync_write(self, register: Register, values: Mapping[int, int]) -> bytes:
        entries = starmap(_ENTRIES[register.size].pack, values.items())
        params = self.span.pack(*register) + b"".join(entries)
        return self.encode_instruction(Instruction(BROADCAST, SYNC_WRITE, params))
