"""Damped least squares for a leg, compiled: NumPy's solver takes ten times as long to start."""

from numba import types

from legkin_ros.kinematics.kernels.jit import entry, inline
from legkin_ros.kinematics.kernels.vectors import cross, dot
from legkin_ros.model.parts import Vector
from legkin_ros.model.transforms import Array

_ROWS = types.float64[:, :]


@inline
def _padded(values: Array) -> Vector:
    return values[0], values[1], values[2] if len(values) > 2 else 0.0


@entry(types.void(types.float64[:, :, :], _ROWS, types.float64, _ROWS))
def damped_solve(matrices: Array, vectors: Array, damping: float, out: Array) -> None:
    """Fills each row of `out` with (AᵀA + damping·I)⁻¹ Aᵀ b, for a row b of `vectors`.

    Each A has two or three rows and columns. The `matrices` start over if there are more vectors.
    """
    for i in range(len(vectors)):
        a, b = matrices[i % len(matrices)], _padded(vectors[i])
        x, y = _padded(a[:, 0]), _padded(a[:, 1])
        z = _padded(a[:, 2]) if a.shape[1] > 2 else (0.0, 0.0, 0.0)
        first = dot(x, x) + damping, dot(x, y), dot(x, z)
        second = dot(y, x), dot(y, y) + damping, dot(y, z)
        third = dot(z, x), dot(z, y), dot(z, z) + damping
        adjugate = cross(second, third), cross(third, first), cross(first, second)
        right, determinant = (dot(x, b), dot(y, b), dot(z, b)), dot(first, adjugate[0])
        for j in range(out.shape[1]):
            out[i, j] = dot(adjugate[j], right) / determinant
