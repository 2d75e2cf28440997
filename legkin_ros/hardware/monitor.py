"""Judges each cycle's readings: which can be trusted, and whether the robot has to stop."""

import math
from collections.abc import Sequence

from legkin_ros.control.faults import Fault, FaultKind
from legkin_ros.hardware.bus import Bus
from legkin_ros.hardware.layout import Channel
from legkin_ros.hardware.servos.driver import Reading
from legkin_ros.model.profile.hardware import Hardware

SILENT_AFTER = 3  # cycles in a row, each with a second try
_FOLLOWING_TIME = 0.2  # s for which a following error may last
STILL = 0.15  # rad/s


class Monitor:
    """Lists follow the robot's joints.

    Args:
        buses: whose drivers' readings are judged.
        hardware: the profile's section.
    """

    def __init__(self, buses: Sequence[Bus], hardware: Hardware) -> None:
        self._buses, self._rest_tolerance = buses, hardware.rest_tolerance
        count = sum(len(bus.driver.readings) for bus in buses)
        self.faults: list[Fault | None] = [None] * count
        self.trusted = [math.nan] * count  # the latest position, or NaN if it cannot be trusted
        self.complete = False  # every joint has a trusted position from this cycle
        self.lost_count = ""  # the joint whose motor has just lost track of its rotor turns
        # How many times its usual following error a joint may have, while it is made softer.
        self.softness = [1.0] * count
        self.gripping = [False] * count  # its effort is bounded, so it may well be blocked
        self._astray_since = [math.inf] * count
        self.forget_positions()

    def forget_positions(self) -> None:
        """Compare the next readings with none before them."""
        # Each is a position, a speed, a time and the count of lost frames.
        self._before = [(math.nan, 0.0, 0.0, 0)] * len(self.trusted)

    def check(self, goals: Sequence[float] | None) -> Fault | None:
        """The first fault, if any. `goals` are the positions last sent, or None while disabled."""
        fault, self.lost_count, self.complete = None, "", True
        for bus in self._buses:
            absence = Fault(FaultKind.PORT, "", bus.link.error) if bus.link.error else silence(bus)
            fault = fault or absence
            for reading in bus.driver.readings:
                index = reading.channel.index
                if bus.link.error or reading.missed >= SILENT_AFTER:
                    self.faults[index], self.trusted[index] = absence, math.nan
                    self._lose_track(bus, reading)
                elif reading.fresh:
                    self.faults[index] = self._judge(bus, reading, goals)
                if not reading.fresh or math.isnan(self.trusted[index]):
                    self.complete = False
                reading.fresh = False
                fault = fault or self.faults[index]
        return fault

    def _judge(self, bus: Bus, reading: Reading, goals: Sequence[float] | None) -> Fault | None:
        channel, index, position = reading.channel, reading.channel.index, reading.position
        before = self._before[index]
        self._before[index] = position, reading.speed, reading.time, reading.lost
        self.trusted[index] = math.nan
        tracked = bus.has_feedback and (goals is not None or bus.counts_rotor_turns)
        if not reading.anchored:
            if unrest := self._unrest(reading):
                return _fault(FaultKind.ZERO_LOST, channel, f"is not at rest: {unrest}")
        elif tracked and (trouble := self._break_since(bus, reading, *before)):
            self._lose_track(bus, reading)
            kind = FaultKind.ZERO_LOST if bus.counts_rotor_turns else FaultKind.BAD_READING
            return _fault(kind, channel, trouble)
        self.trusted[index] = position
        hot = reading.temperature >= channel.max_temperature
        # Another error must not hide heat, which needs the stronger reaction.
        if reading.error and (not hot or reading.error_kind is FaultKind.OVERHEATED):
            return _fault(reading.error_kind, channel, f"reports {reading.error}")
        if hot:
            heat = f"is at {reading.temperature:.0f} °C; let it cool below"
            return _fault(FaultKind.OVERHEATED, channel, f"{heat} {channel.max_temperature:g}")
        error = 0.0 if goals is None else abs(goals[index] - position)
        if error <= channel.max_following_error * self.softness[index] or self.gripping[index]:
            self._astray_since[index] = math.inf
            return None
        self._astray_since[index] = min(self._astray_since[index], reading.time)
        if reading.time - self._astray_since[index] < _FOLLOWING_TIME:
            return None
        astray = f"is {_size(channel, error)} from its goal; it is blocked or overloaded"
        return _fault(FaultKind.FOLLOWING_ERROR, channel, astray)

    def _unrest(self, reading: Reading) -> str:
        """Why a motor that has yet to find its rotor turn cannot take the one nearest to rest."""
        channel = reading.channel
        off = abs(reading.position - channel.rest)
        if off > self._rest_tolerance * channel.unit:
            return (
                f"no rotor turn puts it nearer than {_size(channel, off)} to "
                f"{channel.rest:.3f}; put the robot in its rest pose"
            )
        # A robot that is sinking passes poses a whole rotor turn from rest.
        return "it is still moving" if abs(reading.speed) > STILL * channel.unit else ""

    def _break_since(
        self, bus: Bus, reading: Reading, was: float, was_speed: float, then: float, lost: int
    ) -> str:
        """Why this reading does not follow on from the one before."""
        channel, moved, gap = reading.channel, reading.position - was, reading.time - then
        slack = channel.max_jump
        if abs(moved) > slack + max(abs(was_speed), abs(reading.speed)) * gap:
            return f"jumped by {_size(channel, moved)} between two readings"
        if bus.counts_rotor_turns and reading.lost > lost:
            # A restart shifts the count by whole turns, which a fast joint's travel could hide.
            slowest, _, fastest = sorted((0.0, was_speed, reading.speed))
            turn = math.tau / abs(channel.ratio)
            if moved - turn > slowest * gap - slack or moved + turn < fastest * gap + slack:
                return f"was silent for {gap:.2f} s, too long at its speed to count its rotor turns"
        return ""

    def _lose_track(self, bus: Bus, reading: Reading) -> None:
        if bus.counts_rotor_turns and reading.anchored:
            reading.anchored = False
            self.lost_count = self.lost_count or reading.channel.name


def silence(bus: Bus) -> Fault | None:
    """Who has stopped answering on this bus, and the likely reason; None if nobody has."""
    readings = bus.driver.readings
    silent = [reading for reading in readings if reading.missed >= SILENT_AFTER]
    if not silent:
        return None
    expected = ", ".join(str(reading.channel.id) for reading in readings)
    who = ", ".join(f"{reading.channel.id} ({reading.channel.name})" for reading in silent)
    if any(reading.garbled for reading in silent):
        what = "gave garbled replies; look for two servos with one ID, or a bad cable"
    elif len(silent) == len(readings):
        what = f"did not answer; check the power and the baud rate ({bus.layout.baud})"
    else:
        what = "did not answer"
    message = f"{bus.layout.port}: expected IDs {expected}, but {who} {what}"
    return Fault(FaultKind.SILENT, silent[0].channel.name, message)


def _fault(kind: FaultKind, channel: Channel, what: str) -> Fault:
    return Fault(kind, channel.name, f"{channel.name} {what}")


def _size(channel: Channel, amount: float) -> str:
    return f"{abs(amount):.3f} {'rad' if channel.unit == 1 else 'm'}"
