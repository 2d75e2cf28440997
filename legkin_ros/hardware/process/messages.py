"""What a program and its servo process say to each other."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from legkin_ros.control.plant import State
from legkin_ros.control.status import LoopStatus
from legkin_ros.model.parts import Servo
from legkin_ros.model.robot import Robot


class LoopSettings(NamedTuple):
    """What to run: the arguments of `HardwarePlant`, `Controller` and `Supervisor`."""

    robot: Robot
    ports: Sequence[str]
    feed_forward: bool = True
    patient: bool = False
    enable: bool = False


class PlantFacts(NamedTuple):
    """What the servos have told of themselves, at the start and again once they are enabled."""

    robot: Robot  # with the limits that hold on them
    servos: tuple[Servo, ...]
    period: float  # s
    unmeasured: str


class Call(NamedTuple):
    """A method to run. One with a `serial` gets a `CallResult`."""

    name: str
    arguments: tuple[Any, ...] = ()
    serial: int = 0


class CallResult(NamedTuple):
    """What a call returned, or else the kind of error that it raised, with its message."""

    serial: int
    value: Any = None
    error: type[Exception] | None = None


class News(NamedTuple):
    """Sent after each cycle. `letters` are replies, facts and log records."""

    status: LoopStatus | None
    same_goals: bool  # as in the last news, and so left out
    state: State | None
    letters: list[Any]
