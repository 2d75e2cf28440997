"""What every part of a profile or calibration file has in common."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]

# What a key with nothing after it holds. No field takes it, so a lost number is never a default.
BLANK = ...


class Section(BaseModel):
    """Immutable, with no unknown key and no NaN or infinity."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )
