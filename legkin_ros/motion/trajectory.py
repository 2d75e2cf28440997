"""A timed joint trajectory: what planners make and the follower takes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from legkin_ros.model.transforms import Array

MAX_POINTS = 1_000_000
MAX_DURATION = 86_400.0  # s
QUINTIC_PEAK = 1.875  # peak over mean speed, from rest to rest at least jerk


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Points for some of a robot's joints, as in `trajectory_msgs/JointTrajectory`.

    Between points the motion is linear, cubic with `velocities`, or quintic with
    `accelerations` as well. The follower checks all of it; making one checks nothing.
    """

    joint_names: tuple[str, ...]
    times: Array  # (points,), s from the start, rising
    positions: Array  # (points, joints), like the three below
    velocities: Array | None = None
    accelerations: Array | None = None
    efforts: Array | None = None  # contact torque only: the follower adds the limbs' dynamics
    # (points,) of 1, 3 or 5, where points differ in the derivatives that they give. A segment has
    # the lesser degree of its two ends.
    degrees: NDArray[np.int_] | None = None

    @property
    def duration(self) -> float:
        """The seconds from its start to its last point."""
        return float(self.times[-1])
