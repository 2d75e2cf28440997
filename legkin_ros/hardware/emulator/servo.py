"""What every emulated servo has, whatever it speaks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol


class Drive(NamedTuple):
    """What a servo does to its shaft. Gains of None are the servo's own, which no frame sets."""

    angle: float = 0.0
    speed: float = 0.0
    torque: float = 0.0
    kp: float | None = None
    kd: float | None = None
    limit: float = math.inf  # the most torque at rest, in N·m


LIMP = Drive(kp=0.0, kd=0.0)
DAMPED = Drive(kp=0.0)


@dataclass(slots=True)
class Shaft:
    """Where a servo meets the physics. The angle is from the servo's zero, on its own side."""

    angle: float = 0.0
    speed: float = 0.0
    torque: float = 0.0
    temperature: int = 35  # °C
    powered: bool = True
    drive: Drive = LIMP
    stall_torque: float = math.inf  # N·m at full duty: the servo model's, else the joint's limit


class ServoChain(Protocol):
    """All the servos on one bus."""

    def hear(self, data: bytes, now: float) -> list[bytes]:
        """Take bytes from the host, and return the replies that they draw, frame by frame."""

    def tick(self, now: float) -> None:
        """Let time pass, for watchdogs, protections and speed limits."""

    def power_up(self, shaft: Shaft) -> None:
        """Restart the servo of this shaft, which forgets all that it kept in RAM."""


# A servo's ID and its shaft. Two may share an ID, as on a bus that was set up wrongly.
Members = Sequence[tuple[int, Shaft]]


def collide(replies: Sequence[bytes]) -> list[bytes]:
    """What the host hears when several servos answer at once, a little out of step."""
    if len(replies) < 2:
        return list(replies)
    first, second = replies[:2]
    return [bytes(a & b for a, b in zip(first + b"\xff", b"\xff" + second, strict=False))]
