"""Joint limits, and the whole turns that change nothing."""

import numpy as np

from legkin_ros.kinematics.kernels.angles import TURN
from legkin_ros.kinematics.kernels.jit import inline
from legkin_ros.kinematics.kernels.records import Model, Work
from legkin_ros.model.transforms import Array

_ROUNDING = 1e-7
NEAR_MISS = 0.01  # a closed form's angle this far past a limit may yet be polished into it


@inline
def clip(model: Model, j: int, value: float) -> float:
    """The position within the limits of joint `j` that is nearest `value`, in rad or m."""
    return min(max(value, model.lower[j]), model.upper[j])


@inline
def nearest_turn(model: Model, j: int, value: float, near: float) -> float:
    """The turn of `value` within the limits that is nearest `near`, or else nearest the limits."""
    if not model.periodic[j]:
        return value
    lower, upper = model.lower[j] - _ROUNDING, model.upper[j] + _ROUNDING
    value += TURN * np.rint((near - value) * (1.0 / TURN))
    down = (value > upper) & (lower - (value - TURN) < value - upper)
    up = (value < lower) & ((value + TURN) - upper < lower - value)
    return value + (TURN if up else 0.0) - (TURN if down else 0.0)


@inline
def barred(model: Model, work: Work, j: int, value: float) -> bool:
    """Whether the limits rule out every branch that has joint j at this turn of an angle."""
    return (abs(clip(model, j, value) - value) > NEAR_MISS) & (work.bounded > work.free)


@inline
def copy(model: Model, source: Array, into: Array) -> None:
    """Copies a position for each of the chain's joints from `source` to `into`."""
    for j in range(model.n):
        into[j] = source[j]


@inline
def largest_move(model: Model, q: Array, seed: Array) -> float:
    """The largest joint move. The others break ties, as branches often share a joint."""
    largest = total = 0.0
    for j in range(model.n):
        largest = max(largest, abs(q[j] - seed[j]))
        total += abs(q[j] - seed[j])
    return largest + (1e-10 + 10.0 * model.flaw) * total


@inline
def place(model: Model, work: Work, q: Array) -> float:
    """Takes q to its nearest turns, within the limits. Returns the most that was cut off."""
    excess = 0.0
    for j in range(model.n):
        value = nearest_turn(model, j, q[j], work.seed[j])
        q[j] = clip(model, j, value) if work.bounded else value
        excess = max(excess, abs(q[j] - value))
    return excess
