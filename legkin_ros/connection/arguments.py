"""What a program passes to a `Connection`, checked before anything moves."""

import numpy as np
from numpy.typing import ArrayLike

from legkin_ros.errors import LegkinError
from legkin_ros.kinematics.directions import Direction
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


def as_duration(value: object) -> float:
    """A move's `duration` in seconds, where None is zero."""
    return as_seconds(0 if value is None else value, "duration")


def as_number(value: object, name: str) -> float:
    """The argument `name` as one finite number."""
    if (number := as_numbers(value, name)).ndim:
        raise LegkinError(f"{name} must be one number, not {value!r:.80}")
    return float(number)


def as_target(
    target: ArrayLike,
    tip: str | None,
    direction: Direction | None,
    pitch: float | None,
    axis: Direction | None,
) -> Target:
    """A position in metres or a 4×4 pose. The other arguments are as for `Connection.move_line`."""
    pitch = None if pitch is None else as_number(pitch, "pitch")
    return Target.of(as_numbers(target, "the target"), tip, direction, pitch, axis)
