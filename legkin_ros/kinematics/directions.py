"""Targets that say which way the tool points: directions, tool axes and pitches."""

import math

import numpy as np
from numpy.typing import ArrayLike

from legkin_ros.errors import LegkinError
from legkin_ros.kinematics.arguments import as_floats
from legkin_ros.model.parts import AXES, Vector
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, frozen

Direction = str | ArrayLike  # a word such as "down" or "+x", or a vector


def as_axis(axis: Direction) -> Vector:
    """The unit vector of `axis`, which is a name from "+x" to "-z", or a vector of any length."""
    if isinstance(axis, str):
        if (name := _signed(axis)) not in AXES:
            raise LegkinError(f"axis must be {', '.join(AXES)} or a vector, not {axis!r}")
        return AXES[name]
    vector = as_floats(axis, "axis")
    if vector.shape != (3,) or not 0 < (length := math.hypot(*vector)) < math.inf:
        raise LegkinError("axis needs three finite numbers that are not all zero")
    x, y, z = (vector / length).tolist()
    return x, y, z


def upward(robot: Robot, base: str) -> Array | None:
    """Which way is up in the frame of the link `base` of `robot`. None if a joint turns that."""
    up = robot.base_pose[2, :3]
    for joint in robot.path(base):
        if joint.type in ("revolute", "continuous"):
            return None
        up = up @ joint.origin[:3, :3]
    return frozen(up)


def named_direction(word: str, up: Array | None) -> Array:
    """The unit vector that a `word` stands for, in a frame where `up` is as `upward` gives it."""
    name = _signed(word)
    if name in AXES:
        return frozen(AXES[name])
    if name not in ("down", "up"):
        raise LegkinError(f"direction must be down, up, +x to -z, or a vector, not {word!r}")
    return frozen(known(up) if name == "up" else 0.0 - known(up))


def known(up: Array | None) -> Array:
    """`up`, as `upward` gives it, or an error if there is none."""
    if up is None:
        raise LegkinError("the chain's base turns with a joint, so give the direction as a vector")
    return up


def outward(offsets: Array, up: Array) -> Array:
    """The level unit vectors under `offsets` (..., 3). Any level one serves for a plumb offset."""
    level = offsets - (offsets @ up)[..., None] * up
    spare = np.cross(np.cross(up, np.eye(3)[np.argmin(abs(up))]), up)
    level = np.where(np.linalg.norm(level, axis=-1, keepdims=True) < 1e-12, spare, level)
    return level / np.linalg.norm(level, axis=-1, keepdims=True)


def _signed(word: str) -> str:
    name = word.strip().lower()
    return f"+{name}" if name in ("x", "y", "z") else name
