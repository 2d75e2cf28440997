"""Rotations of single vectors, at a tenth of what NumPy's and SciPy's general routines cost."""

import math

import numpy as np

from legkin_ros.model.transforms import Array, frozen

UP = frozen([0.0, 0.0, 1.0])
_IDENTITY = np.eye(3)


def skew(vector: Array) -> Array:
    """The matrix that takes the cross product with `vector`."""
    x, y, z = vector.tolist()
    return np.array(((0.0, -z, y), (z, 0.0, -x), (-y, x, 0.0)))


def turn(vector: Array) -> Array:
    """The rotation about `vector` by its length."""
    x, y, z = vector.tolist()
    angle = math.hypot(x, y, z)
    if angle < 1e-12:
        return _IDENTITY
    x, y, z, s, c = x / angle, y / angle, z / angle, math.sin(angle), math.cos(angle)
    xy, xz, yz = x * y * (1 - c), x * z * (1 - c), y * z * (1 - c)
    return np.array(
        (
            (c + x * x * (1 - c), xy - z * s, xz + y * s),
            (xy + z * s, c + y * y * (1 - c), yz - x * s),
            (xz - y * s, yz + x * s, c + z * z * (1 - c)),
        )
    )


def heading(rotation: Array) -> float:
    """The direction of a rotation's x axis, seen from above, in rad."""
    return math.atan2(rotation[1, 0], rotation[0, 0])
