"""How fast the cycle really runs, and how much of it is spent waiting on the buses."""

import logging
import math

log = logging.getLogger(__name__)

_WINDOW = 1.0  # s

_ADVICE = (
    "unless the computer is overloaded, write 1 to /sys/bus/usb-serial/devices/*/latency_timer, "
    "raise the baud rate, set each Dynamixel's return delay to 0, or lower hardware.rate"
)


class BusTiming:
    """Means over the last whole second; NaN until one has passed."""

    def __init__(self, period: float) -> None:
        self.period = period
        self.rate = math.nan  # Hz
        self.bus_time = math.nan  # s in each cycle
        self._warned = False
        self.restart()

    @property
    def problem(self) -> str:
        if not self.bus_time > self.period:
            return ""
        return (
            f"the buses need {1e3 * self.bus_time:.1f} ms for a cycle of "
            f"{1e3 * self.period:.1f} ms; {_ADVICE}"
        )

    def restart(self) -> None:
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
        self._busy += seconds
