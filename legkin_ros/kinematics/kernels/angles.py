"""Angles as unit complex numbers, and back.

The C library's sincos and atan2 would take half of a solve. These start from the nearest entry of
a table and add a short Taylor series, which needs no branch and is as exact, to 5e-16.
"""

import math

import numpy as np

from legkin_ros.kinematics.kernels.jit import inline

TURN = 2.0 * math.pi

_ENTRIES = 256
_QUADRANT = np.exp(1j * TURN / _ENTRIES * np.arange(_ENTRIES // 4))
_TABLE = np.concatenate([_QUADRANT * quarter for quarter in (1, 1j, -1, -1j)])
# The step between entries in two parts: a short one, whose multiples are exact, and the rest,
# with the digits of π that a float has no room for.
_STEP = float(np.float32(TURN / _ENTRIES))
_STEP_REST = (TURN - _STEP * _ENTRIES + 2.0 * math.sin(math.pi)) / _ENTRIES
_ROUNDER = 1.5 * 2.0**52  # a sum with this is a whole number, which its last bits spell


@inline
def times(a: complex, b: complex) -> complex:
    """`a` times `b`. Numba's own product also provides for infinities, and is slow to compile."""
    return complex(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


@inline
def _nearest_entry(steps: float) -> tuple[float, complex]:
    shifted = np.float64(steps + _ROUNDER)
    return float(shifted) - _ROUNDER, _TABLE[shifted.view(np.int64) & (_ENTRIES - 1)]


@inline
def phasor(angle: float) -> complex:
    """cos + i·sin of an angle, which must be under 1e7 for those multiples to be exact."""
    steps, entry = _nearest_entry(angle * (_ENTRIES / TURN))
    x = angle - steps * _STEP - steps * _STEP_REST
    xx = x * x
    cosine_less_one = xx * (-1 / 2 + xx * (1 / 24 - xx * (1 / 720)))
    return entry + times(entry, complex(cosine_less_one, x + x * xx * (-1 / 6 + xx * (1 / 120))))


@inline
def phase(z: complex) -> float:
    """The angle of a unit complex number, from -π to π."""
    slant = abs(z.imag) - abs(z.real)
    from_upright = math.pi / 4 - slant * (0.7 + 0.085 * slant * slant)  # to within 0.004
    rough = math.copysign(math.pi / 2 - math.copysign(from_upright, z.real), z.imag)
    steps, entry = _nearest_entry(rough * (_ENTRIES / TURN))
    sine = z.imag * entry.real - z.real * entry.imag
    ss = sine * sine
    rest = sine + sine * ss * (1 / 6 + ss * (3 / 40 + ss * (5 / 112)))
    return steps * _STEP + (rest + steps * _STEP_REST)
