"""The profile's `dh` section: an arm given as a Denavit-Hartenberg table."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from legkin_ros.model.section import Positive, Section

MAX_ROWS = 100
_MAX_TURNS = 4  # of a limit; in radians, more is surely a number of degrees

Length = Annotated[float, Field(ge=-1e4, le=1e4)]


class DhRow(Section):
    """The joint's position adds to `theta`, or for a prismatic joint to `d`."""

    a: Length = 0.0
    alpha: float = 0.0
    d: Length = 0.0
    theta: float = 0.0
    type: Literal["revolute", "prismatic"] = "revolute"
    lower: float | None = None
    upper: float | None = None
    effort: Positive | None = None
    velocity: Positive | None = None

    @model_validator(mode="after")
    def _limits_make_a_range(self) -> Self:
        if self.lower is None or self.upper is None:
            if self.lower != self.upper:
                raise ValueError("give both lower and upper, or neither")
        elif self.lower > self.upper:
            raise ValueError(f"lower ({self.lower:g}) is above upper ({self.upper:g})")
        return self


class DhTable(Section):
    """The profile's `dh` section: a Denavit-Hartenberg table."""

    convention: Literal["standard", "modified"] = "standard"
    degrees: bool = False
    rows: tuple[DhRow, ...]

    @model_validator(mode="after")
    def _rows_fit_their_unit(self) -> Self:
        if not 0 < len(self.rows) <= MAX_ROWS:
            raise ValueError(f"needs 1 to {MAX_ROWS} rows, not {len(self.rows)}")
        for number, row in enumerate(self.rows, 1):
            limits = ("lower", "upper") if row.type == "revolute" else ()
            for key in ("alpha", "theta", *limits):
                value = getattr(row, key) or 0.0
                turns = abs(value) / (360 if self.degrees else 2 * math.pi)
                where = f"row {number}: {key} is {value:g}"
                if turns > (_MAX_TURNS if key in limits else 1.001):
                    hint = "" if self.degrees else "; if it is in degrees, set degrees to true"
                    raise ValueError(f"{where}, which is {turns:.1f} turns{hint}")
                if self.degrees and min(abs(abs(value) - math.pi / k) for k in (1, 2)) < 2e-3:
                    raise ValueError(f"{where}, which looks like radians, but degrees is true")
        return self
