"""What the plant needs of a bus's driver, and what a driver finds out about each servo."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from legkin_ros.control.faults import FaultKind
from legkin_ros.hardware.exchange import Answer, Talk
from legkin_ros.hardware.layout import Channel
from legkin_ros.hardware.servos.framing import Decoder
from legkin_ros.model.parts import Servo
from legkin_ros.model.profile.hardware import StopMode


@dataclass(slots=True, eq=False)
class Reading:
    """The latest from one servo, in its joint's units, and how well it has been answering."""

    channel: Channel
    position: float = math.nan
    speed: float = 0.0
    effort: float = math.nan
    temperature: float = math.nan  # °C
    error: str = ""  # what the servo says is wrong
    error_kind: FaultKind = FaultKind.SERVO_ERROR
    caution: str = ""  # why a servo that cannot be read may not be where it was sent
    # False while the position is only the one nearest to rest among several that are possible.
    anchored: bool = True
    # It is not held, and gets no goal, until the next `arm`: holding would harm it.
    spared: bool = False
    time: float = -math.inf
    fresh: bool = False
    latency: float = math.nan
    heard: int = 0  # replies, in all
    missed: int = 0  # cycles in a row without a reply
    lost: int = 0  # requests without a reply, in all
    garbled: bool = False  # the last such request brought bytes, but no valid reply

    def update(self, position: float, speed: float, answer: Answer) -> None:
        self.position, self.speed = position, speed
        self.time, self.latency = answer.time, answer.latency
        self.fresh, self.missed = True, 0
        self.heard += 1

    def lose(self, answer: Answer) -> None:
        self.lost += 1
        self.garbled = answer.garbled


class Driver(Protocol):
    """Sequences of positions, speeds and efforts cover the whole robot: see `Channel.index`."""

    @property
    def readings(self) -> Sequence[Reading]: ...

    @property
    def servos(self) -> Sequence[Servo]:
        """What the follower may assume of each, in the order of `readings`."""

    def decoder(self) -> Decoder[Any] | None:
        """For the replies; None if the servos never reply."""

    def greeting(self) -> bytes:
        """The first bytes for a port just opened. They start nothing, and match no reply."""

    def sense(self) -> Talk:
        """Refresh the readings. A stop that can safely be repeated, is."""

    def inspect(self) -> Talk:
        """Raise JobError if a servo's own settings make it unsafe to switch on."""

    def arm(self, position: Sequence[float]) -> Talk:
        """Switch on, holding this pose. Raises JobError if a servo will not."""

    def drive(
        self, position: Sequence[float], speed: Sequence[float], effort: Sequence[float]
    ) -> Talk: ...

    def set_gains(self, kp: Sequence[float] | None, kd: Sequence[float] | None) -> None:
        """Use these gains, or the profile's for None, if the servos take any."""

    def halt(self, mode: StopMode, position: Sequence[float]) -> Talk:
        """Stop. `position` is where to hold; NaN leaves that servo's goal as it is."""


def error_kind(error: str) -> FaultKind:
    """The kind of fault that a servo reports, from the names that the families give their flags."""
    if "too hot" in error:
        return FaultKind.OVERHEATED
    overloaded = "overload" in error or "overcurrent" in error
    return FaultKind.OVERLOADED if overloaded else FaultKind.SERVO_ERROR
