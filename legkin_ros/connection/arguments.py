"""What a program passes to a `Connection`, checked before anything moves."""

import numpy as np
from numpy.typing import ArrayLike

from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import Array
from legkin_ros.motion.targets import Target


def as_numbers(values: object, name: str) -> Array:
    """The argument `name` as an array of finite numbers, of any shape."""
    try:
        numbers = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise LegkinError(f"{name} must be numbers in rows of one length: {values!r:.80}") from None
    if not np.isfinite(numbers).all():
        raise LegkinError(f"{name} must be finite numbers, not {values!r:.80}")
    return numbers


def as_seconds(value: object, name: str) -> float:
    """The argument `name` as a length of time in seconds."""
    seconds = as_numbers(value, name)
    if seconds.ndim or seconds < 0:
        raise LegkinError(f"{name} must be zero or more seconds, not {value!r:.80}")
    return float(seconds)


def as_target(target: ArrayLike, tip: str | None) -> Target:
    """A position in metres or a 4×4 pose, for the link `tip` or the robot's only tip."""
    goal = as_numbers(target, "the target")
    if goal.shape not in ((3,), (4, 4)):
        raise LegkinError(
            f"a target is a position (3,) or a pose (4, 4), not of shape {goal.shape}"
        )
    return Target(tip or "", goal)
