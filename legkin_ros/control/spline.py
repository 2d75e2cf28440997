"""Piecewise polynomials through trajectory points.

A knot is a (4, joints) array of position, velocity, acceleration and effort. A segment is an
(8, joints) array over s = 0…1: the position's coefficients of s⁰…s⁵, then the effort's of s⁰, s¹.
"""

import numpy as np
from numpy.typing import NDArray

from legkin_ros.model.transforms import Array

POSITION, VELOCITY, ACCELERATION, EFFORT = range(4)
LINEAR, CUBIC, QUINTIC = 1, 3, 5

# Hermite bases: rows are powers of s; columns q0, v0, a0, q1, v1, a1, with time scaled to 1.
_HERMITE = {
    LINEAR: [[1, 0, 0, 0, 0, 0], [-1, 0, 0, 1, 0, 0]],
    CUBIC: [[1, 0, 0, 0, 0, 0], [0, 1, 0, 0, 0, 0], [-3, -2, 0, 3, -1, 0], [2, 1, 0, -2, 1, 0]],
    QUINTIC: [
        [1, 0, 0, 0, 0, 0],
        [0, 1, 0, 0, 0, 0],
        [0, 0, 0.5, 0, 0, 0],
        [-10, -6, -1.5, 10, -4, 0.5],
        [15, 8, 1.5, -15, 7, -1],
        [-6, -3, -0.5, 6, -3, 0.5],
    ],
}


def _basis(rows: list[list[float]]) -> Array:
    basis = np.zeros((8, 8))
    basis[: len(rows), [0, 1, 2, 4, 5, 6]] = rows
    basis[6:, [3, 7]] = [[1, 0], [-1, 1]]
    return basis


_BASES = np.array([_basis(np.array(rows).tolist()) for rows in _HERMITE.values()])
_TIME_POWERS = np.array([0, 1, 2, 0, 0, 1, 2, 0])[:, None]

# Extremes are looked for at these values of s; the speed between two is within 1 % of them.
_GRID = np.linspace(0, 1, 25)[:, None]
_GRID_POSITION = _GRID ** np.arange(6)
_GRID_SLOPE = np.arange(1, 6) * _GRID ** np.arange(5)
_CHUNK = 2048  # segments at a time, which bounds the memory


def fit(knots: Array, durations: Array, degree: int | NDArray[np.int_]) -> Array:
    """The segments between consecutive knots, of one degree or each of its own."""
    ends = np.concatenate([knots[:-1], knots[1:]], axis=1)
    return _BASES[degree // 2] @ (ends * durations[:, None, None] ** _TIME_POWERS)


def evaluate(segment: Array, s: float, duration: float) -> Array:
    """The knot at a fraction `s` of a segment."""
    s2 = s * s
    s3 = s2 * s
    s4 = s3 * s
    v = 1.0 / duration
    a = v * v
    weights = np.array(
        (
            1.0, s, s2, s3, s4, s4 * s, 0.0, 0.0,
            0.0, v, 2 * s * v, 3 * s2 * v, 4 * s3 * v, 5 * s4 * v, 0.0, 0.0,
            0.0, 0.0, 2 * a, 6 * s * a, 12 * s2 * a, 20 * s3 * a, 0.0, 0.0,
            0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, s,
        )
    )  # fmt: skip
    return weights.reshape(4, 8).dot(segment)


def peak_speeds(segments: Array, durations: Array) -> Array:
    """Each joint's greatest speed."""
    peak = np.zeros(segments.shape[2])
    for i in range(0, len(segments), _CHUNK):
        slopes = np.abs(_GRID_SLOPE @ segments[i : i + _CHUNK, 1:6]).max(axis=1)
        peak = np.maximum(peak, (slopes / durations[i : i + _CHUNK, None]).max(axis=0))
    return peak


def position_range(segments: Array) -> tuple[Array, Array]:
    """Each joint's least and greatest position."""
    least = np.full(segments.shape[2], np.inf)
    greatest = -least
    for i in range(0, len(segments), _CHUNK):
        positions = _GRID_POSITION @ segments[i : i + _CHUNK, :6]
        least = np.minimum(least, positions.min(axis=(0, 1)))
        greatest = np.maximum(greatest, positions.max(axis=(0, 1)))
    return least, greatest
