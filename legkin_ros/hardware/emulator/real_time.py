"""Runs an emulator against the wall clock, for a driver in another process."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from legkin_ros.hardware.emulator.bench import Emulator

log = logging.getLogger(__name__)

_BROWN_OUT = 0.5  # s
_HANG_UP = 2.0  # s
# Time that is not made up makes the driver's motions faster than it means them.
_MOST_BEHIND = 0.4  # s; less than a Dynamixel's usual watchdog, which catching up would trip


@dataclass(frozen=True)
class InjectedFaults:
    """When each goes wrong, in seconds from the start."""

    overheat: float | None = None
    brown_out: float | None = None
    hang_up: float | None = None
    joint: str | None = None  # by default the first overheats, and all of them brown out

    def events(self, emulator: Emulator) -> Iterator[tuple[float, Callable[[], None]]]:
        """Each change to make to `emulator`, with its time in seconds, in no order."""
        victim = emulator.robot.joint_names[emulator.robot.index(self.joint) if self.joint else 0]
        if self.overheat is not None:
            yield self.overheat, partial(emulator.overheat, victim)
        if self.brown_out is not None:
            yield self.brown_out, partial(emulator.cut_power, self.joint)
            yield self.brown_out + _BROWN_OUT, emulator.restore_power
        if self.hang_up is not None:
            for line in emulator.lines:
                yield self.hang_up, line.hang_up
                yield self.hang_up + _HANG_UP, line.plug_in


def steps(
    emulator: Emulator, seconds: float = math.inf, injected: InjectedFaults | None = None
) -> Iterator[float]:
    """Serve the buses. After each step of the physics, yield its `time.monotonic()` moment."""
    events = sorted((injected or InjectedFaults()).events(emulator), key=lambda event: event[0])
    period = emulator.simulator.period
    due, warned = time.monotonic(), False
    while emulator.now() < seconds:
        due += period
        if due < (earliest := time.monotonic() - _MOST_BEHIND):
            if not warned:
                log.warning("the physics has fallen behind real time; is the computer overloaded?")
            due, warned = earliest, True
        emulator.serve()
        while (left := due - time.monotonic()) > 0:
            emulator.serve(left)
        while events and events[0][0] <= emulator.now():
            events.pop(0)[1]()
        emulator.step()
        yield due
