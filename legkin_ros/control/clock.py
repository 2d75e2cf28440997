"""Time as a seam, so that one loop runs in real time or in lockstep with a simulator."""

import time
from typing import Protocol


class Clock(Protocol):
    def now(self) -> float:
        """Seconds, never falling."""

    def sleep_until(self, moment: float) -> None:
        """Return once `moment` has come. A simulated clock steps its physics up to it."""


class SteadyClock:
    """Real time, unaffected by changes to the date."""

    def now(self) -> float:
        return time.monotonic()

    def sleep_until(self, moment: float) -> None:
        time.sleep(max(0.0, moment - time.monotonic()))
