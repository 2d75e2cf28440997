"""The protocols that a profile can name: what each one's servos allow, and their defaults.

Each has a folder of the same name in `hardware/servos`.
"""

import math
from dataclasses import dataclass
from typing import Literal

StopMode = Literal["hold", "damp", "limp"]


@dataclass(frozen=True)
class Family:
    """What a protocol's servos allow, and the defaults that go with them."""

    ids: range
    most: int  # servos on one bus
    baud: int
    rate: float  # Hz
    stops: tuple[StopMode, ...] = ("hold", "damp", "limp")  # the first is the default
    gear: float = 1.0  # built into the servo
    reach: float = math.inf  # rad that the widest model turns to each side of its zero
    max_temperature: float = 65.0  # °C
    has_feedback: bool = True
    # Such motors know their position only up to whole rotor turns, and never stop themselves.
    counts_rotor_turns: bool = False

    @property
    def has_seam(self) -> bool:
        """Whether its readings cover a whole turn, so that the highest is next to the lowest."""
        return self.reach == _HALF_TURN


_HALF_TURN = 2047 * math.tau / 4096

FAMILIES: dict[str, Family] = {
    "unitree_go": Family(
        range(15), 15, 4_000_000, 250, ("damp", "hold", "limp"),
        gear=6.33, max_temperature=80, counts_rotor_turns=True,
    ),
    "dynamixel": Family(range(253), 64, 1_000_000, 100, reach=_HALF_TURN),
    "dynamixel1": Family(range(254), 32, 1_000_000, 100, reach=_HALF_TURN),
    "feetech": Family(range(254), 64, 1_000_000, 100, reach=_HALF_TURN),
    "feetech_scs": Family(range(254), 32, 1_000_000, 100, reach=math.radians(149.8)),
    "hiwonder": Family(range(254), 32, 115200, 50, reach=math.radians(120)),
    "text": Family(range(1, 25), 24, 115200, 50, ("hold",), has_feedback=False),
}  # fmt: skip
