"""The curve of a foot through the air. `s` runs from 0 at lift-off to 1 at the planned landing."""

import math

LEAN_IN = 0.15  # of a period, before the first step of a crawl


def travel(s: float) -> tuple[float, float]:
    """The share of the way that the foot has gone at `s`, and its slope. Both ends are at rest."""
    if s >= 1.0:
        return 1.0, 0.0
    return s * s * (3 - 2 * s), 6 * s * (1 - s)


def height(s: float, start: float, apex: float, end: float, sink: float) -> tuple[float, float]:
    """The foot's height at `s` and its slope, from heights in m.

    It reaches `end` still going down by `sink` metres for each unit of `s`, and carries on so,
    because the ground may be lower than expected.
    """
    if s >= 1.0:
        return end - sink * (s - 1.0), -sink
    if s <= 0.5:
        share, slope = travel(2 * s)
        return start + (apex - start) * share, 2 * (apex - start) * slope
    t = 2 * s - 1
    share, slope = travel(t)
    return (
        apex + (end - apex) * share + sink / 2 * t * t * (1 - t),
        2 * (end - apex) * slope + sink * t * (2 - 3 * t),
    )


def lean(phase: float, duty: float) -> float:
    """How far (-1…1) a crawl on four legs leans to the right, at a `phase` of its period.

    The left legs step in the first half of the period. The lean changes sides while all four feet
    stand, for which `duty` leaves time. For the first step it is there in advance.
    """
    if phase < 0.25:
        return travel(max(1 + phase / LEAN_IN, 0.0))[0]
    phase += (duty - 0.75) / 2
    return min(max(1.6 * math.sin(math.tau * phase), -1.0), 1.0)
