"""A bus of emulated servos that take Dynamixel's and Feetech's shared instructions."""

from collections.abc import Sequence
from typing import Protocol

from legkin_ros.hardware.emulator.servo import Shaft, collide
from legkin_ros.hardware.servos.registers.frames import (
    BROADCAST,
    PING,
    READ,
    SYNC_READ,
    SYNC_WRITE,
    Dialect,
    Instruction,
    Register,
    StatusPacket,
)

_PATIENCE = 0.005  # s that a servo waits for the rest of a frame


class Memory(bytearray):
    def get(self, register: Register) -> int:
        at, size = register
        return self[at] if size == 1 else int.from_bytes(self[at : at + size], "little")

    def block(self, register: Register) -> bytes:
        return bytes(self[register.address : register.address + register.size])

    def put(self, register: Register, value: int) -> None:
        data = (value % (1 << 8 * register.size)).to_bytes(register.size, "little")
        self[register.address : register.address + register.size] = data


def overlaps(a: Register, b: Register) -> bool:
    return a.address < b.address + b.size and b.address < a.address + a.size


class RegisterServo(Protocol):
    shaft: Shaft
    memory: Memory

    @property
    def id(self) -> int: ...

    def power_up(self) -> None: ...

    def tick(self, now: float) -> None: ...

    def obey(self, instruction: int, params: bytes, now: float) -> StatusPacket | None:
        """Carry out an instruction for this servo alone; None if it gives no reply."""

    def write(self, address: int, data: bytes, now: float) -> int:
        """Returns the error, or 0."""


class RegisterChain:
    def __init__(self, dialect: Dialect, servos: Sequence[RegisterServo]) -> None:
        self.servos = servos
        self._dialect = dialect
        self._decoder = dialect.instructions()
        self._heard = 0.0

    def hear(self, data: bytes, now: float) -> list[bytes]:
        if now - self._heard > _PATIENCE:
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
            if servo.shaft.powered:
                by_id.setdefault(servo.id, []).append(servo)

        def ask(id: int, instruction: int, params: bytes) -> list[bytes]:
            statuses = [servo.obey(instruction, params, now) for servo in by_id.get(id, ())]
            return collide([self._dialect.encode_status(s) for s in statuses if s])

        if id != BROADCAST:
            return ask(id, instruction, params)
        span = self._dialect.span
        head, rest = params[: span.size], params[span.size :]
        if instruction == SYNC_READ:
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
