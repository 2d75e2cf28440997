"""What keeps a stamp honest between two computers, or when one's clock is set."""

import math
import time

from legkin_ros.control.goals import GoalError, GoalReason

MAX_SKEW = 0.1  # s between two computers' clocks
ADVICE = "synchronise the clocks, as with chrony"
_MOST_SKIPPED = 0.25  # s of a trajectory's start that may be lost on its way
_MAX_TRANSIT = 2.0  # s
_LEAST_STEP = 0.02  # s
_UNSETTLED = 1.0  # s after a step in which stamps from before it may still arrive


def check_senders_clock(stamp: float, sent: float, received: float) -> None:
    """Raise a GoalError if a trajectory would run at another time than its sender meant.

    Args:
        stamp: when it should start, in seconds on its sender's system clock.
        sent: when it was sent, on the same clock.
        received: when it arrived, on this computer's.
    """
    transit = received - sent
    if transit < -MAX_SKEW:
        cause = f"the clocks disagree: its sender's is {-transit:.2f} s ahead of the robot's"
    elif transit > _MAX_TRANSIT or received - max(stamp, sent) > _MOST_SKIPPED:
        cause = f"it was {transit:.2f} s on its way, or the two computers' clocks disagree by that"
    else:
        return
    raise GoalError(GoalReason.LATE, f"{cause}; send it without a stamp, or {ADVICE}")


class SystemClockWatch:
    """Notices when this computer's clock is set, by comparing it with the steady one."""

    def __init__(self) -> None:
        self._least, self._most = self._lead()
        self._stepped = -math.inf  # on the steady clock

    def stepped(self) -> bool:
        """Whether the clock has been set since the last call."""
        least, most = self._lead()
        stepped = least > self._most + _LEAST_STEP or most < self._least - _LEAST_STEP
        self._least, self._most = least, most
        if stepped:
            self._stepped = time.monotonic()
        return stepped

    def check_steady(self) -> None:
        """Raise a GoalError if the clock has just been set, as a stamp may be from before."""
        self.stepped()
        if time.monotonic() - self._stepped < _UNSETTLED:
            raise GoalError(GoalReason.LATE, "the clock of the robot's computer has just been set")

    @staticmethod
    def _lead() -> tuple[float, float]:
        """Bounds on the system clock less the steady one. A pre-emption widens them."""
        before, system, after = time.monotonic(), time.time(), time.monotonic()
        return system - after, system - before
