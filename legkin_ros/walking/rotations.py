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
    angle = math.hypot(*vector.tolist())
    if angle < 1e-12:
        return _IDENTITY
    k = skew(vector / angle)
    return _IDENTITY + math.sin(angle) * k + (1 - math.cos(angle)) * k.dot(k)


def heading(rotation: Array) -> float:
    """The direction of a rotation's x axis, seen from above, in rad."""
    return math.atan2(rotation[1, 0], rotation[0, 0])
