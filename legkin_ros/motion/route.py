"""Where a move starts from, and the way that its joints take."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from legkin_ros.model.transforms import Array
from legkin_ros.motion.line import LimbPath, Line
from legkin_ros.motion.trajectory import Trajectory

_TURN_PER_METRE = 4.0  # a tip turns as many rad/s as it would travel m/s, times this


@dataclass(frozen=True, eq=False)
class Present:
    """The follower's command for all the robot's joints, and the moves that it is running."""

    position: Array
    velocity: Array
    running: Sequence[tuple[Trajectory, float]] = ()  # each with the seconds since it began
    age: float = 0.0  # s since all this was so

    @classmethod
    def at_rest(cls, position: Array) -> "Present":
        return cls(position, np.zeros(len(position)))


class Route:
    """The paths of all the limbs, on common knots."""

    def __init__(self, paths: Sequence[LimbPath], lines: Sequence[Line]) -> None:
        self.paths, self.lines = paths, lines
        self.joint_names = tuple(name for path in paths for name in path.limb.joint_names)
        self.indices = np.concatenate([path.limb.indices for path in paths])
        self.units = np.concatenate([path.limb.units for path in paths])
        self.start = np.concatenate([path.start for path in paths])
        self.s = np.unique(np.concatenate([path.s for path in paths]))
        self.q = np.hstack([path.at(self.s) for path in paths])
        self.swings = bool((self.q[0] != self.start).any())
        # m, the longest of the lines
        self.extent = max(max(line.length, line.angle / _TURN_PER_METRE) for line in lines)
