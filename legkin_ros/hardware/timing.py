"""How fast the cycle really runs, and how much of it is spent waiting on the buses."""

import logging
import math
from collections.abc import Sequence

from legkin_ros.control.clock import Clock
from legkin_ros.hardware.bus import Bus
from legkin_ros.hardware.exchange import transact
from legkin_ros.hardware.port import Wait

log = logging.getLogger(__name__)

_WINDOW = 1.0  # s
_TRIAL_CYCLES = 8
_HEADROOM = 1.3  # for the host's own work, and for replies that come later than the quickest
_RATE_STEP = 5  # Hz

_ADVICE = (
    "write 1 to /sys/bus/usb-serial/devices/*/latency_timer, raise the baud rate, or set each "
    "Dynamixel's return delay to 0"
)


class BusTiming:
    """Means over the last whole second, NaN until one has passed, of cycles of `period` s."""

    def __init__(self, period: float) -> None:
        self.period = period
        self.rate = math.nan  # Hz
        self.bus_time = math.nan  # s in each cycle
        self._warned = False
        self.restart()

    @property
    def problem(self) -> str:
        """Advice, if the buses take longer than a cycle has."""
        if not self.bus_time > self.period:
            return ""
        return (
            f"the buses need {1e3 * self.bus_time:.1f} ms for a cycle of "
            f"{1e3 * self.period:.1f} ms; unless the computer is overloaded, lower hardware.rate, "
            f"{_ADVICE}"
        )

    def restart(self) -> None:
        """Begin a new second."""
        self._since, self._cycles, self._busy = math.nan, 0, 0.0

    def begin_cycle(self, now: float, faulty: bool) -> None:
        """`faulty` cycles wait for servos that are not there, which is no fault of the adapter."""
        if math.isnan(self._since):
            self._since, self._busy = now, 0.0
        elif now - self._since >= _WINDOW:
            self.rate = self._cycles / (now - self._since)
            self.bus_time = math.nan if faulty else self._busy / self._cycles
            self._since, self._cycles, self._busy = now, 0, 0.0
            if self.problem and not self._warned:
                self._warned = True
                log.warning(self.problem)
        self._cycles += 1

    def on_the_bus(self, seconds: float) -> None:
        """Count so many `seconds` of waiting for replies."""
        self._busy += seconds


def sustainable_period(
    buses: Sequence[Bus], wanted: float, clock: Clock, wait: Wait
) -> float | None:
    """Time a few readings, and return the `wanted` period, or a longer one if the buses need it.

    Periods are in seconds. None means that some servo did not answer.
    """
    buses = [bus for bus in buses if bus.has_feedback]
    # Only the quickest reply of each servo counts, since a busy computer delays the others.
    quickest = {reading: math.inf for bus in buses for reading in bus.driver.readings}
    for _ in range(_TRIAL_CYCLES):
        transact([(bus.link, bus.driver.sense()) for bus in buses], clock, wait)
        is_whole = all(reading.fresh for reading in quickest)
        for reading in quickest:
            quickest[reading] = min(quickest[reading], reading.latency)
            reading.fresh = False
        if not is_whole:
            return None
    needed = 0.0
    for bus in buses:
        readings, (round_trips, unanswered) = bus.driver.readings, bus.driver.traffic
        latency = sum(quickest[reading] for reading in readings) / len(readings)
        needed = max(needed, round_trips * latency + bus.link.port.wire_time(unanswered))
    if _HEADROOM * needed <= wanted:
        return wanted
    rate = max(int(1 / (_HEADROOM * needed) / _RATE_STEP), 1) * _RATE_STEP
    log.warning(
        "the buses need %.1f ms for a cycle, so the rate is %d Hz, not %.0f; for more, %s",
        1e3 * needed, rate, 1 / wanted, _ADVICE,
    )  # fmt: skip
    return 1 / rate
