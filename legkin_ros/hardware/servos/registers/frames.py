"""What the position servos share: a table of registers, and the instructions that reach it."""

import struct
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import starmap
from typing import Literal, NamedTuple

from legkin_ros.hardware.servos.framing import Decoder

BROADCAST = 254
PING, READ, WRITE, SYNC_READ, SYNC_WRITE = 0x01, 0x02, 0x03, 0x82, 0x83

# Of the servos that have a 12-bit encoder.
TURN = 4096  # position counts
CENTRE = 2048  # the count that is called the servo's zero

ByteOrder = Literal["little", "big"]

_TABLE_SIZE = 256
# An ID and a register's value, by the byte order and the register's size.
_ENTRIES = {
    (order, size): struct.Struct(f"{mark}B{code}")
    for order, mark in (("little", "<"), ("big", ">"))
    for size, code in ((1, "B"), (2, "H"), (4, "I"))
}


class Instruction(NamedTuple):
    """A frame from the host, to servo `id` or to `BROADCAST`."""

    id: int
    instruction: int
    params: bytes = b""


class StatusPacket(NamedTuple):
    """A servo's reply."""

    id: int
    error: int
    params: bytes = b""
    command: int = 0  # the one that it answers, in a protocol whose replies say so


class Register(NamedTuple):
    """A run of bytes in a servo's table."""

    address: int
    size: int  # bytes

    def through(self, last: "Register") -> "Register":
        """The block from this register to the end of `last`."""
        return Register(self.address, last.address + last.size - self.address)

    def within(self, block: "Register", data: bytes) -> int:
        """This register's value, unsigned and low byte first, from the `data` of a `block`."""
        start = self.address - block.address
        return int.from_bytes(data[start : start + self.size], "little")


class Memory(bytearray):
    """A servo's table: the thing itself in an emulator, and what is known of it in a driver.

    Args:
        content: the table's bytes, or its size.
        order: of the bytes of a value.
    """

    def __init__(self, content: int | bytes | bytearray = _TABLE_SIZE, order: ByteOrder = "little"):
        super().__init__(content)
        self.order = order

    def get(self, register: Register) -> int:
        """The value of `register`, unsigned."""
        at, size = register
        return self[at] if size == 1 else int.from_bytes(self[at : at + size], self.order)

    def block(self, register: Register) -> bytes:
        """The bytes of `register`."""
        return bytes(self[register.address : register.address + register.size])

    def put(self, register: Register, value: int) -> None:
        """Set `register` to `value`; a negative one is stored as two's complement."""
        data = (value % (1 << 8 * register.size)).to_bytes(register.size, self.order)
        self.store(register.address, data)

    def store(self, address: int, data: bytes) -> None:
        """Replace the bytes from `address` on with `data`."""
        self[address : address + len(data)] = data


@dataclass(frozen=True)
class Dialect:
    """One family's way of framing the shared instructions."""

    span: struct.Struct  # an address and a size
    status_overhead: int  # bytes of a reply that are not data
    encode_instruction: Callable[[Instruction], bytes]
    encode_status: Callable[[StatusPacket], bytes]
    instructions: Callable[[], Decoder[Instruction]]
    statuses: Callable[[], Decoder[StatusPacket]]
    order: ByteOrder = "little"
    has_sync_read: bool = True
    guard: Callable[[bytes], bytes] = bytes  # protects a frame that draws no reply
    command_of: Callable[[Register], int] = lambda _: 0  # see `StatusPacket.command`

    def ping(self, id: int) -> bytes:
        """The frame that asks whether servo `id` is there."""
        return self.encode_instruction(Instruction(id, PING))

    def read(self, id: int, register: Register) -> bytes:
        """The frame that reads `register` of servo `id`."""
        return self.encode_instruction(Instruction(id, READ, self.span.pack(*register)))

    def write(self, id: int, register: Register, value: int) -> bytes:
        """The frame that sets `register` of servo `id`.

        `value` is unsigned: the makers disagree on how to spell a negative one.
        """
        address = self.span.pack(*register)[: self.span.size // 2]
        params = address + value.to_bytes(register.size, self.order)
        return self.encode_instruction(Instruction(id, WRITE, params))

    def sync_read(self, register: Register, ids: Iterable[int]) -> bytes:
        """The frame that reads `register` of each of `ids`, which reply in that order."""
        params = self.span.pack(*register) + bytes(ids)
        return self.encode_instruction(Instruction(BROADCAST, SYNC_READ, params))

    def sync_write(self, register: Register, values: Mapping[int, int]) -> bytes:
        """The bytes that set `register` to unsigned `values`, by ID; none if there are none."""
        if not values:
            return b""
        entries = starmap(_ENTRIES[self.order, register.size].pack, values.items())
        params = self.span.pack(*register) + b"".join(entries)
        return self.guard(self.encode_instruction(Instruction(BROADCAST, SYNC_WRITE, params)))


def signed_magnitude(value: int, sign_bit: int = 15) -> int:
    """What a register's `value` means, if the bit numbered `sign_bit` makes it negative."""
    magnitude = value & (1 << sign_bit) - 1
    return -magnitude if value >> sign_bit & 1 else magnitude
