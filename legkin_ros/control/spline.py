"""Piecewise polynomials through trajectory points.

A knot is a (4, joints) array of position, velocity, acceleration and effort. A segment is an
(8, joints) array over s = 0…1: the position's coefficients of s⁰…s⁵, then the effort's of s⁰, s¹.
"""

from math import comb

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


def _derivatives() -> Array:
    """From a segment to the coefficient of each power of s, in each row of a knot."""
    table, slope = np.zeros((6, 4, 8)), np.diag(np.arange(1.0, 6), 1)
    table[:, :EFFORT, :6] = np.stack([np.eye(6), slope, slope @ slope], axis=1)
    table[:2, EFFORT, 6:] = np.eye(2)
    return table.reshape(24, 8)


_DERIVATIVES = _derivatives()
_PER_TIME = np.tile([0.0, -1.0, -2.0, 0.0], 6)[:, None]
# A polynomial lies between the least and the greatest of its coefficients in Bernstein's basis.
_BERNSTEIN = np.array([[comb(i, k) / comb(5, k) for k in range(6)] for i in range(6)])

# Extremes are looked for at these values of s; the speed between two is within 1 % of them.
_GRID = np.linspace(0, 1, 25)[:, None]
_GRID_POSITION = _GRID ** np.arange(6)
_GRID_SLOPE = np.arange(1, 6) * _GRID ** np.arange(5)
_GRID_BEND = np.arange(2, 6) * np.arange(1, 5) * _GRID ** np.arange(4)
_CHUNK = 2048  # segments at a time, which bounds the memory


def fit(knots: Array, durations: Array, degree: int | NDArray[np.int_]) -> Array:
    """The segments between consecutive knots, of one degree or each of its own."""
    ends = np.concatenate([knots[:-1], knots[1:]], axis=1)
    return _BASES[degree // 2] @ (ends * durations[:, None, None] ** _TIME_POWERS)


def expand(segment: Array, duration: float) -> Array:
    """For `evaluate`: the coefficients of s⁰…s⁵ in every value of a knot."""
    return (_DERIVATIVES.dot(segment) * duration**_PER_TIME).reshape(6, -1)


def evaluate(expanded: Array, s: float) -> Array:
    """The knot at a fraction `s` of a segment."""
    s2 = s * s
    s4 = s2 * s2
    return np.array((1.0, s, s2, s2 * s, s4, s4 * s)).dot(expanded).reshape(4, -1)


def stays_within(segment: Array, lower: Array, upper: Array) -> bool:
    """True only if its positions are sure to."""
    hull = _BERNSTEIN.dot(segment[:6])
    return bool(((lower <= hull) & (hull <= upper)).all())


def peak_speeds(segments: Array, durations: Array) -> Array:
    """Each joint's greatest speed on segments that last so many seconds."""
    return _peaks(_GRID_SLOPE, segments[:, 1:6], durations)


def peak_accelerations(segments: Array, durations: Array) -> Array:
    """Each joint's greatest acceleration on segments that last so many seconds."""
    return _peaks(_GRID_BEND, segments[:, 2:6], durations**2)


def _peaks(grid: Array, coefficients: Array, scales: Array) -> Array:
    peak = np.zeros(coefficients.shape[2])
    for i in range(0, len(coefficients), _CHUNK):
        values = np.abs(grid @ coefficients[i : i + _CHUNK]).max(axis=1)
        peak = np.maximum(peak, (values / scales[i : i + _CHUNK, None]).max(axis=0))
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


def fade(knot: Array) -> Array:
    """The segment that stays at a knot's position while its effort falls to nothing."""
    segment = np.zeros((8, knot.shape[1]))
    segment[0], segment[6:] = knot[POSITION], (knot[EFFORT], -knot[EFFORT])
    return segment
