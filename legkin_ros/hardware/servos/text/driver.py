"""Drives hobby servos through a microcontroller. Nothing comes back, so readings repeat goals."""

import logging
import math
from collections.abc import Sequence

from legkin_ros.hardware.exchange import BusRequest, Talk, silent_talk
from legkin_ros.hardware.layout import Channel
from legkin_ros.hardware.servos.driver import Reading, Traffic
from legkin_ros.hardware.servos.text import frames as text
from legkin_ros.model.profile.families import StopMode

log = logging.getLogger(__name__)

_SCALE = 100 * 180 / math.pi  # hundredths of a degree in a rad
_SKETCH_REACH = 90.0  # degrees to each side


class TextDriver:
    """A `Driver` for the joints of `channels`."""

    def __init__(self, channels: Sequence[Channel]) -> None:
        self.readings = [Reading(channel) for channel in channels]
        self.servos = [channel.servo.position_only(feedback=False) for channel in channels]
        self._limits = [c.count_limits(_SCALE, int(100 * text.MAX_DEGREES)) for c in channels]
        self._goals = [channel.rest for channel in channels]
        self.period, self.traffic = math.nan, Traffic(0)
        self._is_driven = False
        self._warned: set[Reading] = set()

    def decoder(self) -> None:
        return None

    def greeting(self) -> bytes:
        return b""

    def sense(self) -> Talk:
        answer = yield BusRequest(b"")  # sends nothing, but notices an unplugged board
        for reading, goal in zip(self.readings, self._goals, strict=True):
            elapsed = answer.time - reading.time
            speed = (goal - reading.position) / elapsed if 0 < elapsed < math.inf else 0.0
            reading.update(goal, speed, answer)

    def inspect(self, problems: list[str]) -> Talk:
        return silent_talk()

    def arm(self, position: Sequence[float]) -> Talk:
        return self.drive(position, (), ())

    def disarm(self) -> Talk:
        return silent_talk()

    def drive(
        self, position: Sequence[float], speed: Sequence[float], effort: Sequence[float]
    ) -> Talk:
        goals = [position[reading.channel.index] for reading in self.readings]
        degrees = [
            min(max(round(reading.channel.angle(goal) * _SCALE), low), high) / 100
            for reading, goal, (low, high) in zip(self.readings, goals, self._limits, strict=True)
        ]
        for reading, angle in zip(self.readings, degrees, strict=True):
            self._check_reach(reading, angle)
        yield BusRequest(text.encode(degrees))
        self._goals, self._is_driven = goals, True

    def set_gains(self, kp: Sequence[float] | None, kd: Sequence[float] | None) -> None:
        """These servos keep their own."""

    def limit_effort(self, index: int, effort: float | None) -> Talk:
        for reading in self.readings:
            if reading.channel.index == index and effort is not None:
                log.warning("%s is a hobby servo, whose effort has no bound", reading.channel.name)
        return silent_talk()

    def leave(self) -> Talk:
        return silent_talk()

    def halt(self, mode: StopMode, position: Sequence[float]) -> Talk:
        if mode == "limp" and self._is_driven:
            log.warning("hobby servos hold their last goal; only their power switch relaxes them")
        return silent_talk()

    def _check_reach(self, reading: Reading, angle: float) -> None:
        """The board cannot say how far its servos turn, so this can only warn."""
        reading.caution = ""
        if abs(angle) <= _SKETCH_REACH:
            return
        reading.caution = (
            f"asks its servo for {angle:.1f}°, and the sketch as shipped stops at "
            f"±{_SKETCH_REACH:.0f}°"
        )
        if reading not in self._warned:
            self._warned.add(reading)
            log.warning(
                "%s %s, which would put the robot in the wrong place; unless your servos turn "
                "further, remount the horn and run `legkin calibrate joints`",
                reading.channel.name, reading.caution,
            )  # fmt: skip
