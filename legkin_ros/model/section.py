"""What every part of a profile or calibration file has in common."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, field_validator

# In SI units no part of a robot comes near these, and sums and ratios of them cannot overflow.
LARGEST = 1e9
SMALLEST = 1e-9


def _not_tiny(value: float) -> float:
    if value < SMALLEST:
        raise ValueError(f"it should be at least {SMALLEST:g}")
    return value


def _is_huge(value: Any) -> bool:
    if isinstance(value, tuple | dict):
        return any(map(_is_huge, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int | float) and abs(value) > LARGEST


Positive = Annotated[float, Field(gt=0), AfterValidator(_not_tiny)]
NonNegative = Annotated[float, Field(ge=0)]

# What a key with nothing after it holds. No field takes it, so a lost number is never a default.
BLANK = ...


class Section(BaseModel):
    """Immutable, with no unknown key and no NaN, infinity or absurdly large number."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @field_validator("*")
    @classmethod
    def _not_huge(cls, value: Any, info: ValidationInfo) -> Any:
        # A huge threshold is the usual way to switch one off.
        if _is_huge(value) and not (info.field_name or "").startswith("max_"):
            raise ValueError(f"its numbers should be within ±{LARGEST:g}")
        return value
