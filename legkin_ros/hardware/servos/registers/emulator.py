"""A bus of emulated servos that take the instructions which Dynamixel and Feetech share."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from legkin_ros.hardware.emulator.servo import Drive, Members, Shaft, collide
from legkin_ros.hardware.layout import BusLayout
from legkin_ros.hardware.servos.registers.frames import (
    BROADCAST,
    PING,
    READ,
    SYNC_READ,
    SYNC_WRITE,
    Dialect,
    Instruction,
    Memory,
    Register,
    StatusPacket,
)
from legkin_ros.hardware.servos.registers.series import ModelEntry

PATIENCE = 0.005  # s that a servo waits for the rest of a frame


def overlaps(a: Register, b: Register) -> bool:
    """Whether two blocks share a byte."""
    return a.address < b.address + b.size and b.address < a.address + a.size


def pursue(shaft: Shaft, goal: float, step: float, duty: float = 1.0) -> None:
    """Drive a `shaft` towards `goal`, as a position servo's own loop does.

    Args:
        goal: in rad from the servo's zero.
        step: the most, in rad, by which the servo's speed limit lets its aim move on.
        duty: the share of its stall torque that it may use.
    """
    start = shaft.drive.angle if shaft.drive.kp is None else shaft.angle
    limit = math.inf if duty >= 1 else duty * shaft.stall_torque if duty else 0.0
    shaft.drive = Drive(min(max(goal, start - step), start + step), limit=limit)


class RegisterServo(Protocol):
    """One emulated servo, as a `RegisterChain` needs it."""

    shaft: Shaft
    baud: int
    memory: Memory

    @property
    def id(self) -> int:
        """The ID that its table holds now."""

    def power_up(self) -> None: ...

    def tick(self, now: float) -> None: ...

    def obey(self, instruction: int, params: bytes, now: float) -> StatusPacket | None:
        """Carry out an instruction for this servo alone; None if it gives no reply."""

    def write(self, address: int, data: bytes, now: float) -> int:
        """Returns the error, or 0."""


class RegisterChain:
    """A `ServoChain` of `servos` that speak `dialect`."""

    def __init__(self, dialect: Dialect, servos: Sequence[RegisterServo]) -> None:
        self.servos = servos
        self._dialect = dialect
        self._decoder = dialect.instructions()
        self._heard = 0.0
        self.host_baud: int | None = None  # None if the servos are to hear at any rate

    def hear(self, data: bytes, now: float) -> list[bytes]:
        if now - self._heard > PATIENCE:
            self._decoder.clear()
        self._heard = now
        return [reply for packet in self._decoder.feed(data) for reply in self._serve(packet, now)]

    def tick(self, now: float) -> None:
        for servo in self.servos:
            if servo.shaft.powered:
                servo.tick(now)

    def power_up(self, shaft: Shaft) -> None:
        for servo in self.servos:
            if servo.shaft is shaft:
                servo.power_up()

    def _serve(self, packet: Instruction, now: float) -> list[bytes]:
        id, instruction, params = packet
        by_id: dict[int, list[RegisterServo]] = {}
        for servo in self.servos:
            if servo.shaft.powered and self.host_baud in (None, servo.baud):
                by_id.setdefault(servo.id, []).append(servo)

        def ask(id: int, instruction: int, params: bytes) -> list[bytes]:
            statuses = [servo.obey(instruction, params, now) for servo in by_id.get(id, ())]
            return collide([self._dialect.encode_status(s) for s in statuses if s])

        if id != BROADCAST:
            return ask(id, instruction, params)
        span = self._dialect.span
        head, rest = params[: span.size], params[span.size :]
        if instruction == SYNC_READ and self._dialect.has_sync_read:
            replies: list[bytes] = []
            for id in rest:
                # Each servo waits for the one before it, so a silent one silences the rest.
                if not (reply := ask(id, READ, head)):
                    break
                replies += reply
            return replies
        if instruction == SYNC_WRITE:
            address, size = span.unpack(head) if rest else (0, 0)
            for at in range(0, 0 if len(rest) % (size + 1) else len(rest), size + 1):
                for servo in by_id.get(rest[at], ()):
                    servo.write(address, rest[at + 1 : at + 1 + size], now)
            return []
        replies = [reply for id in sorted(by_id) for reply in ask(id, instruction, params)]
        return replies if instruction == PING else []


def chain_of(
    dialect: Dialect, make: Callable[..., RegisterServo], models: Mapping[int, ModelEntry]
) -> Callable[[BusLayout, Members], RegisterChain]:
    """A family's emulator, whose servos are of the model that the profile names, if it has that.

    Args:
        dialect: the family's frames.
        make: makes a servo from an ID, a shaft, a baud rate and, optionally, a model number.
        models: the family's table of models.
    """
    numbers = {_plain(entry.name): (number,) for number, entry in models.items()}

    def chain(bus: BusLayout, members: Members) -> RegisterChain:
        named = {c.id: numbers.get(_plain(c.servo.model), ()) for c in bus.channels}
        servos = [make(id, shaft, bus.baud, *named.get(id, ())) for id, shaft in members]
        return RegisterChain(dialect, servos)

    return chain


def _plain(name: str) -> str:
    return re.sub("[-_]", "", name.lower())
