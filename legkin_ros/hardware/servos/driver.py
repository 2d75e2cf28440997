"""What the plant needs of a bus's driver, and what a driver finds out about each servo."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from legkin_ros.control.faults import FaultKind
from legkin_ros.hardware.exchange import Answer, Talk
from legkin_ros.hardware.layout import Channel
from legkin_ros.hardware.servos.framing import Decoder
from legkin_ros.model.parts import Servo
from legkin_ros.model.profile.families import StopMode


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
    rotor: float = math.nan  # turns, as a motor that counts them has it
    rotor_offset: int = 0  # whole turns by which that count is off
    # It is not held, and gets no goal, until the next `arm`: holding would harm it.
    spared: bool = False
    was_on: bool = False  # whether its torque was on at `inspect`
    held_at: float = math.nan  # the goal that it was then following, if any
    lower: float = field(init=False)  # the joint's limits, or the servo's own where narrower
    upper: float = field(init=False)
    time: float = -math.inf
    fresh: bool = False
    latency: float = math.nan
    heard: int = 0  # replies, in all
    missed: int = 0  # cycles in a row without a reply
    lost: int = 0  # requests without a reply, in all
    garbled: bool = False  # the last such request brought bytes, but no valid reply

    def __post_init__(self) -> None:
        self.lower, self.upper = self.channel.lower, self.channel.upper

    def update(self, position: float, speed: float, answer: Answer) -> None:
        """Take the joint's `position` and `speed`, which came with `answer`."""
        self.position, self.speed = position, speed
        self.time, self.latency = answer.time, answer.latency
        self.fresh, self.missed = True, 0
        self.heard += 1

    def lose(self, answer: Answer) -> None:
        """Count an `answer` that lacked this servo's reply."""
        self.lost += 1
        self.garbled = answer.garbled

    def report(self, error: str) -> None:
        """Take what the servo says is wrong. Every family gives its flags the same names."""
        self.error, self.error_kind = error, FaultKind.SERVO_ERROR
        if "too hot" in error:
            self.error_kind = FaultKind.OVERHEATED
        elif "overload" in error or "overcurrent" in error:
            self.error_kind = FaultKind.OVERLOADED


class Traffic(NamedTuple):
    """What one cycle puts on a bus."""

    round_trips: float
    unanswered_bytes: int = 0


class Driver(Protocol):
    """Sequences of positions, speeds and efforts cover the whole robot: see `Channel.index`."""

    period: float  # s from one cycle to the next, which the plant sets

    @property
    def readings(self) -> Sequence[Reading]:
        """The latest from each servo on the bus; `sense` keeps them up to date."""

    @property
    def servos(self) -> Sequence[Servo]:
        """What the follower may assume of each, in the order of `readings`."""

    @property
    def traffic(self) -> Traffic:
        """What one cycle puts on the bus."""

    def decoder(self) -> Decoder[Any] | None:
        """For the replies; None if the servos never reply."""

    def greeting(self) -> bytes:
        """The first bytes for a port just opened. They start nothing, and match no reply."""

    def sense(self) -> Talk:
        """Refresh the readings. Send the stop again each cycle, if that is harmless."""

    def inspect(self, problems: list[str]) -> Talk:
        """Add to `problems` every reason why the servos' own settings forbid switching on."""

    def arm(self, position: Sequence[float]) -> Talk:
        """Switch on, holding this pose. Raises JobError if a servo will not."""

    def disarm(self) -> Talk:
        """Undo `arm`, however far it got: a servo that was off is off again."""

    def drive(
        self, position: Sequence[float], speed: Sequence[float], effort: Sequence[float]
    ) -> Talk:
        """Send one cycle's goals."""

    def set_gains(self, kp: Sequence[float] | None, kd: Sequence[float] | None) -> None:
        """Use these gains, or the profile's for None, if the servos take any."""

    def limit_effort(self, index: int, effort: float | None) -> Talk:
        """Bound the effort of joint `index`, if it is on this bus. Raises JobError on failure."""

    def halt(self, mode: StopMode, position: Sequence[float]) -> Talk:
        """Stop. `position` is where to hold; NaN leaves that servo's goal as it is."""

    def leave(self) -> Talk:
        """After the last stop: put back the settings that were changed."""
