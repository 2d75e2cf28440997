"""Vectors and poses as tuples, which live in registers. An angle is a unit complex number."""

from legkin_ros.kinematics.kernels.jit import inline
from legkin_ros.model.parts import Vector
from legkin_ros.model.transforms import Array

Pose = tuple[Vector, Vector, Vector, Vector]  # x, y, z, origin


@inline
def load(row: Array) -> Vector:
    """The first three numbers of `row`."""
    return row[0], row[1], row[2]


@inline
def store(row: Array, v: Vector) -> None:
    """Writes `v` into the first three places of `row`."""
    row[0], row[1], row[2] = v


@inline
def load_pose(rows: Array) -> Pose:
    """The pose whose axes and origin are the four `rows`."""
    return load(rows[0]), load(rows[1]), load(rows[2]), load(rows[3])


@inline
def add(a: Vector, b: Vector) -> Vector:
    """`a` + `b`."""
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def sub(a: Vector, b: Vector) -> Vector:
    """`a` - `b`."""
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def scale(k: float, a: Vector) -> Vector:
    """`k` times `a`."""
    return k * a[0], k * a[1], k * a[2]


@inline
def add_scaled(a: Vector, k: float, b: Vector) -> Vector:
    """`a` + `k` times `b`."""
    return a[0] + k * b[0], a[1] + k * b[1], a[2] + k * b[2]


@inline
def dot(a: Vector, b: Vector) -> float:
    """`a` · `b`."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vector, b: Vector) -> Vector:
    """The cross product of `a` with `b`."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def across(h: Vector, v: Vector) -> Vector:
    """The part of v that is square to the unit vector h."""
    return add_scaled(v, -dot(h, v), h)


@inline
def rotate(pose: Pose, v: Vector) -> Vector:
    """The direction `v`, given in the frame of `pose`, in the frame that `pose` is given in."""
    return add_scaled(add_scaled(scale(v[0], pose[0]), v[1], pose[1]), v[2], pose[2])


@inline
def compose(a: Pose, b: Pose) -> Pose:
    """The pose `b`, given in the frame of `a`, in the frame that `a` is given in."""
    return rotate(a, b[0]), rotate(a, b[1]), rotate(a, b[2]), add(rotate(a, b[3]), a[3])


@inline
def turn(h: Vector, z: complex, v: Vector) -> Vector:
    """v turned about the unit vector h by the angle of z."""
    return add_scaled(add_scaled(v, z.real - 1.0, across(h, v)), z.imag, cross(h, v))


@inline
def unturn(h: Vector, z: complex, v: Vector) -> Vector:
    """`v` turned back about the unit vector `h` by the angle of `z`."""
    return turn(h, z.conjugate(), v)
