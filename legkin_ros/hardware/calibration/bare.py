"""Servos as they are before calibration: sign 1, zero 0, and none of the limits that need both."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from legkin_ros.control.clock import Clock
from legkin_ros.errors import JobError
from legkin_ros.hardware.bus import Bus
from legkin_ros.hardware.calibration.prompts import Ask
from legkin_ros.hardware.exchange import Talk, transact
from legkin_ros.hardware.layout import hardware_of, lay_out, with_hardware
from legkin_ros.hardware.monitor import SILENT_AFTER, silence
from legkin_ros.hardware.port import PortError, Wait
from legkin_ros.model.profile.calibration import Calibration
from legkin_ros.model.profile.hardware import ServoEntry
from legkin_ros.model.robot import Robot

_JOG_REACH = math.radians(135)  # of a hobby servo, to each side
_JOG_SPEED = math.radians(45)
_JOG_PERIOD = 0.02  # s


class BareServos:
    """The servos of `buses`, on `clock`. `wait` waits for a port, as for `transact`."""

    def __init__(self, buses: Sequence[Bus], clock: Clock, wait: Wait) -> None:
        self._buses, self._clock, self._wait = buses, clock, wait
        self.readings = {r.channel.name: r for bus in buses for r in bus.driver.readings}
        self._goals = [0.0] * len(self.readings)
        for reading in self.readings.values():
            reading.anchored = True

    def bus(self, joint: str) -> Bus:
        """The bus that has the servo of the named `joint`."""
        return next(bus for bus in self._buses if self.readings[joint] in bus.driver.readings)

    def talk(self, talk: Callable[[Bus], Talk | None]) -> None:
        """Run on each bus the exchange that `talk` gives for it, if any."""
        talks = [(bus.link, each) for bus in self._buses if (each := talk(bus))]
        transact(talks, self._clock, self._wait)

    def read(self) -> dict[str, float]:
        """Each joint's position by its servo alone. Raises JobError if one does not answer."""
        for _ in range(2 * SILENT_AFTER):
            self.talk(lambda bus: bus.driver.sense())
            for bus in self._buses:
                if fault := bus.link.error or silence(bus):
                    raise JobError(str(fault))
            for name, reading in self.readings.items():
                if reading.error and math.isnan(reading.position):
                    raise JobError(f"{name} reports {reading.error}")
            if not any(reading.missed for reading in self.readings.values()):
                return {name: reading.position for name, reading in self.readings.items()}
        raise JobError("too many replies are lost to read every servo at once; check the cables")

    def jog(self, joint: str, change: float) -> float:
        """Move a servo that has no feedback, slowly, and return where it is then."""
        self._clock.sleep_until(max(bus.ready_at for bus in self._buses))
        channel = self.readings[joint].channel
        start = self._goals[channel.index]
        end = min(max(start + change, channel.lower), channel.upper)
        count = math.ceil(abs((end - start) * channel.ratio) / _JOG_SPEED / _JOG_PERIOD)
        for goal in np.linspace(start, end, count + 1):
            self._goals[channel.index] = float(goal)
            self.talk(lambda b: None if b.has_feedback else b.driver.drive(self._goals, (), ()))
            self._clock.sleep_until(self._clock.now() + _JOG_PERIOD)
        self.read()
        return end


@contextmanager
def open_bare(
    robot: Robot, ports: Sequence[str], clock: Clock, wait: Wait, ask: Ask | None = None
) -> Iterator[BareServos]:
    """`robot`'s servos on `ports`, limp; `clock` and `wait` are as for `BareServos`.

    Servos that are holding the robot go limp only once the user has answered `ask`, if it is given.
    """
    hardware, joints = hardware_of(robot), dict(robot.joints)
    for name, entry in hardware.joints.items():
        if name in joints and entry.bus in hardware.buses:
            reach = _JOG_REACH / hardware.gear(name)
            joints[name] = replace(joints[name], lower=-reach, upper=reach)
    table = {n: ServoEntry(bus=e.bus, id=e.id, gear=e.gear) for n, e in hardware.joints.items()}
    bare = replace(robot, joints=joints, calibration=Calibration(version=1))
    bare = with_hardware(bare, joints=table, rest=dict.fromkeys(table, 0.0))
    buses = [Bus(layout, hardware) for layout in lay_out(bare, ports)]
    servos = BareServos(buses, clock, wait)
    try:
        for bus in buses:
            bus.connect(clock, wait)
            if bus.link.error:
                raise PortError(bus.link.error)
        servos.read()
        servos.talk(lambda bus: bus.driver.inspect([]))
        if ask and any(reading.was_on for reading in servos.readings.values()):
            ask("The servos are holding the robot, and will let go. Support it, and press Enter")
        servos.talk(lambda bus: bus.driver.halt("limp", ()))
        servos.read()
        yield servos
    finally:
        servos.talk(lambda bus: bus.driver.halt("damp", ()) if bus.counts_rotor_turns else None)
        for bus in buses:
            bus.link.port.close()
