"""When each foot lifts, and how far through its swing or stance it is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

_NOTICE = 0.05  # s before a lift-off by which the trajectories already contain it


@dataclass(slots=True)
class LegPhase:
    """Where one leg is in its cycle."""

    due: float  # the schedule's phase at its next lift-off
    swung: float | None = None  # share of the planned swing, past 1 if late; None on the floor
    stood: float = math.inf  # s since it landed
    resting: bool = False  # it has taken its last step


class Schedule:
    """Lift-offs go by a clock. Landings are reported to it, so they may be early or late.

    Args:
        phases: when in the period (0…1) each leg lifts.
        period, swing: in s. Both may be changed at any time.
        wait: seconds until the phase is zero.
    """

    def __init__(self, phases: Sequence[float], period: float, swing: float, wait: float) -> None:
        self.legs = [LegPhase(phase) for phase in phases]
        self.period, self.swing = period, swing
        self.phase = -wait / period  # counts whole periods too

    @property
    def finished(self) -> bool:
        """Whether every foot has taken its last step."""
        return all(leg.resting for leg in self.legs)

    @property
    def airborne(self) -> bool:
        """Whether any foot is."""
        return any(leg.swung is not None for leg in self.legs)

    def advance(self, dt: float, hold: float) -> None:
        """Move on by `dt` s. While a foot is in the air, no lift-off gets nearer than `hold` s."""
        tick = dt
        if hold and self.airborne:
            tick = min(dt, max(min(map(self.until_lift, self.legs)) - hold, 0.0))
        self.phase += tick / self.period
        for leg in self.legs:
            leg.stood += dt
            if leg.swung is not None:
                leg.swung += dt / self.swing
            elif self.phase >= leg.due:
                if not leg.resting:
                    leg.swung = (self.phase - leg.due) * self.period / self.swing
                leg.due += 1.0

    def land(self, leg: LegPhase, *, last: bool) -> None:
        """Note that a foot is down. After its `last` step it stays down, until `resume`."""
        leg.swung, leg.stood, leg.resting = None, 0.0, last

    def resume(self) -> None:
        """Put resting feet back into the rhythm."""
        for leg in self.legs:
            leg.resting &= (leg.due - self.phase) * self.period < _NOTICE

    def until_lift(self, leg: LegPhase) -> float:
        """Seconds until the next lift-off."""
        return math.inf if leg.resting else (leg.due - self.phase) * self.period

    def swing_share(self, leg: LegPhase, ahead: float) -> float:
        """How far through its swing a foot will be in `ahead` s; negative while it stands."""
        if leg.swung is not None:
            return leg.swung + ahead / self.swing
        return (ahead - self.until_lift(leg)) / self.swing
