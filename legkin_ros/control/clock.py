"""Time as a seam, so that one loop runs in real time or in lockstep with a simulator."""

import time
from collections import deque
from typing import Protocol

_AHEAD = 2.0  # s by which a stamped piece is sent early: the longest stall that its job survives
_MOST_AHEAD = 16.0  # s: fewer pieces than the follower's topic can queue


class Clock(Protocol):
    """Real time, or a simulator's."""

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


class ClockPace:
    """How fast another process's clock runs: a simulator's may race, or be paused and stepped."""

    def __init__(self) -> None:
        self._seen: deque[tuple[float, float]] = deque(maxlen=25)

    def observe(self, time: float, real_time: float) -> None:
        """Note that it showed `time` at `real_time`, both in seconds."""
        self._seen.append((time, real_time))

    @property
    def factor(self) -> float:
        """Its seconds in a real one lately, but at least 1."""
        if not self._seen:
            return 1.0
        (first, real_first), (last, real_last) = self._seen[0], self._seen[-1]
        return max((last - first) / max(real_last - real_first, 0.01), 1.0)

    @property
    def ahead(self) -> float:
        """How many of its seconds early to send stamped pieces."""
        paused = len(self._seen) > 4 and self._seen[-5][0] == self._seen[-1][0]
        return _MOST_AHEAD if paused else min(_AHEAD * self.factor, _MOST_AHEAD)
