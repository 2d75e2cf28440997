"""The gaits as data: when each leg lifts, and the shape of a step that needs no feedback."""

from dataclasses import dataclass, replace

from legkin_ros.model.profile.gait import GaitKind


@dataclass(frozen=True)
class Pattern:
    """Lengths are in units of the gait's height h, and times in units of √(h/g)."""

    kind: GaitKind
    rank_phase: float  # of a period, by which a leg lifts after the one behind it
    duty: float  # share of the period for which a foot stands
    stride: float  # how far the body goes in a period, at top speed
    lift: float
    shortest_period: float
    lean: float = 0.0  # of half the stance's width, away from the side that steps

    def phases(self, sides: list[int], ranks: list[int]) -> tuple[float, ...]:
        """When in the period (0…1) each leg lifts, from `Legs.sides_and_ranks`."""
        last = max(ranks)
        return tuple(
            (side / 2 + (last - rank) * self.rank_phase) % 1.0
            for side, rank in zip(sides, ranks, strict=True)
        )


TROT = Pattern("trot", rank_phase=0.5, duty=0.5, stride=0.8, lift=0.15, shortest_period=3.0)
# A trot too slow to balance rocks on to a swinging foot, and tilts by as much as that is lifted.
SLOW_TROT = replace(TROT, stride=0.6, lift=0.08)

# By the number of legs, and the faster first.
PATTERNS: dict[int, dict[GaitKind, Pattern]] = {
    4: {
        "trot": TROT,
        "crawl": Pattern(
            "crawl", 1 / 4, 0.8, stride=0.8, lift=0.15, shortest_period=8.0, lean=0.35
        ),
    },
    6: {
        "tripod": Pattern("tripod", 1 / 2, 0.5, stride=0.8, lift=0.2, shortest_period=4.0),
        "crawl": Pattern("crawl", 1 / 6, 0.85, stride=0.8, lift=0.2, shortest_period=10.0),
    },
}
