"""Callers' values as the contiguous arrays of floats that the kernels need, or a clear error."""

import numpy as np
from numpy.typing import ArrayLike

from legkin_ros.errors import LegkinError
from legkin_ros.kinematics.kernels.records import POSES, POSITIONS
from legkin_ros.model.transforms import Array

FLOAT = np.dtype(float)
FLAGS: dict[tuple[int, ...], int] = {(3,): POSITIONS, (4, 4): POSES}  # by a target's shape


def as_floats(values: ArrayLike, what: str) -> Array:
    """`values` as a contiguous array. An error calls them `what`."""
    try:
        return np.ascontiguousarray(values, FLOAT)
    except (TypeError, ValueError, OverflowError) as error:
        raise LegkinError(f"{what} must be an array of numbers: {error}") from None


def as_targets(values: ArrayLike) -> tuple[Array, int]:
    """N positions or N poses in `values` as an array, and which of the two kinds they are."""
    goals = as_floats(values, "targets")
    if goals.shape[1:] not in FLAGS:
        raise LegkinError(f"targets must have shape (N, 3) or (N, 4, 4), not {goals.shape}")
    return goals, FLAGS[goals.shape[1:]]


def as_spatial(values: ArrayLike, what: str, q: Array) -> Array:
    """`values` as a force or velocity at the joint positions `q`. An error calls them `what`."""
    vector = as_floats(values, what)
    if vector.ndim > 2 or vector.shape[-1] not in (3, 6) or not np.isfinite(vector).all():
        raise LegkinError(f"{what} needs 3 finite numbers, or 6 with the angular part last")
    if vector.ndim == q.ndim == 2 and len(vector) != len(q):
        raise LegkinError(f"{len(q)} poses need one {what} or as many, not {len(vector)}")
    return vector
