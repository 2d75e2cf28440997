"""Where a tip is asked to go, and how such a request can end."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from legkin_ros.errors import JobError, LegkinError
from legkin_ros.kinematics.arguments import as_floats
from legkin_ros.kinematics.directions import Direction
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


@dataclass(frozen=True, eq=False)
class Pointing:
    """A position (m) with the tool's `axis` along `direction` or at `pitch`, as for `Chain.ik`."""

    position: Array
    direction: Direction | None = None
    pitch: float | None = None
    axis: Direction | None = None


TipGoal = Array | Pointing


class Target(NamedTuple):
    """Where a tip is to go."""

    tip: str  # any link; empty for the only tip of a robot that has one
    goal: TipGoal  # a position (3,), a pose (4, 4), or a position and a direction

    @classmethod
    def of(
        cls,
        target: ArrayLike,
        tip: str | None = None,
        direction: Direction | None = None,
        pitch: float | None = None,
        axis: Direction | None = None,
    ) -> "Target":
        """From a caller's values, which are as for `Chain.ik`. `tip` is as above."""
        goal = as_floats(target, "a target")
        if goal.shape not in ((3,), (4, 4)):
            raise LegkinError(f"a target is a position (3,) or a pose (4, 4), not {goal.shape}")
        if direction is None and pitch is None:
            if axis is not None:
                raise LegkinError("an axis needs a direction or a pitch to go with it")
            return cls(tip or "", goal)
        if goal.ndim == 2 or (direction is not None and pitch is not None):
            raise LegkinError("give only one of an orientation, a direction and a pitch")
        for name, way in (("a direction", direction), ("an axis", axis)):
            if not (way is None or isinstance(way, str)):
                vector = as_floats(way, name)
                if vector.shape != (3,) or not 1e-100 < math.hypot(*vector) < 1e100:
                    raise LegkinError(
                        f"{name} is a word or a vector with a length, not {way!r:.80}"
                    )
        return cls(tip or "", Pointing(goal, direction, pitch, axis))

    @property
    def position(self) -> Array:
        """The goal's position, m."""
        if isinstance(self.goal, Pointing):
            return self.goal.position
        return self.goal if self.goal.ndim == 1 else self.goal[:3, 3]

    def seen_from(self, frame: Array) -> "Target":
        """The same target, in a frame in which its own has the pose `frame`.

        A direction that is a vector turns with it. A word such as "down", or a pitch, does not.
        """
        goal, position = self.goal, frame[:3, :3] @ self.position + frame[:3, 3]
        if not isinstance(goal, Pointing):
            return Target(self.tip, frame @ goal if goal.ndim == 2 else position)
        way = goal.direction
        if way is not None and not isinstance(way, str):
            way = frame[:3, :3] @ np.asarray(way, dtype=float)
        return Target(self.tip, replace(goal, position=position, direction=way))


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


def angles_apart(first: Array, second: Array) -> Array:
    """The angle between unit vectors, or between the rows of two arrays of them, rad."""
    return 2 * np.arcsin(np.minimum(np.linalg.norm(first - second, axis=-1) / 2, 1.0))


def spell(values: Iterable[float]) -> str:
    """A point as a message shows it."""
    return "(" + ", ".join(f"{round(float(value), 4) + 0.0:g}" for value in values) + ")"
