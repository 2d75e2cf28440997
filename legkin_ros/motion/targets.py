"""Where a tip is asked to go, and how such a request can end."""

import math
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from legkin_ros.errors import JobError, LegkinError
from legkin_ros.model.transforms import Array

_UNIT_SLACK = 0.02  # lets a quaternion be typed to one or two decimals


class Outcome(IntEnum):
    """`Status`, and the further reasons why a move is refused."""

    OK = 0
    UNREACHABLE = 1
    JOINT_LIMIT = 2
    NOT_CONVERGED = 3
    INVALID_TARGET = 4
    SINGULAR = 5
    COLLISION = 6
    BUSY = 7
    NOT_READY = 8
    NO_PATH = 9


class RefusedError(JobError):
    """A move that made sense but cannot be made. Nothing has moved."""

    def __init__(self, status: Outcome, message: str) -> None:
        super().__init__(message)
        self.status = status


class Target(NamedTuple):
    tip: str  # any link; empty for the only tip of a robot that has one
    goal: Array  # a position (3,) or a pose (4, 4)

    @property
    def position(self) -> Array:
        return self.goal if self.goal.ndim == 1 else self.goal[:3, 3]

    def seen_from(self, frame: Array) -> "Target":
        """The same target, in a frame in which its own has the pose `frame`."""
        if self.goal.ndim == 2:
            return Target(self.tip, frame @ self.goal)
        return Target(self.tip, frame[:3, :3] @ self.goal + frame[:3, 3])


def pose_from(position: Sequence[float], quaternion: Sequence[float]) -> Array:
    """The pose of a position and a quaternion (x, y, z, w)."""
    length = math.hypot(*quaternion)
    if not abs(length - 1) <= _UNIT_SLACK:
        raise LegkinError(
            f"the orientation {spell(quaternion)} has length {length:.3g}; a quaternion needs "
            "length 1 (in a message, w is 1 unless it is given)"
        )
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_quat(quaternion).as_matrix()
    pose[:3, 3] = position
    return pose


def angles_between(first: Array, second: Array) -> Array:
    """The turn from each pose of one array to the same pose of another, rad."""
    chord = np.linalg.norm(first[..., :3, :3] - second[..., :3, :3], axis=(-2, -1))
    return 2 * np.arcsin(np.minimum(chord / math.sqrt(8), 1.0))


def spell(values: Iterable[float]) -> str:
    """A point as a message shows it."""
    return "(" + ", ".join(f"{round(float(value), 4) + 0.0:g}" for value in values) + ")"
