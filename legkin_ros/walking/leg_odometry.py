"""Where a robot with no IMU is: by its standing feet alone, on a floor taken to be level."""

import cmath

import numpy as np

from legkin_ros.model.transforms import Array
from legkin_ros.motion.body_pose import from_rpy
from legkin_ros.motion.legs import Legs
from legkin_ros.walking.estimator import LONGEST_GAP, ON_FLOOR, Estimate

_VELOCITY_TIME = 0.1  # s over which the velocity is averaged


class LegOdometry:
    """It cannot know of slip, tilt or a fall. Without joint feedback it follows the commands."""

    def __init__(self, legs: Legs) -> None:
        self._legs = legs
        self.estimate: Estimate | None = None
        self._feet = np.zeros(legs.count, complex)
        self._trust = np.zeros(legs.count)
        self._place, self._heading = 0j, 0.0
        self._velocity, self._yaw_rate = 0j, 0.0

    def add_joints(self, time: float, q: Array, trust: Array | None) -> None:
        """Take the joints (rad) at `time` (s), and a gait's `trust` (0…1) in each foot."""
        in_body = self._legs.fk(q).positions
        soles = in_body[:, 2] - self._legs.foot_radii
        if trust is None:
            trust = (soles < soles.min() + ON_FLOOR * self._legs.longest).astype(float)
        feet = in_body[:, 0] + 1j * in_body[:, 1]
        # Only a foot that stood at both readings has stayed in one place.
        weights = np.minimum(trust, self._trust)
        if self.estimate and (dt := time - self.estimate.time) <= LONGEST_GAP:
            step, turn = self._velocity * dt, self._yaw_rate * dt
            if np.count_nonzero(weights) >= 2:
                before, after = (weights @ row / weights.sum() for row in (self._feet, feet))
                turn = cmath.phase(weights @ ((self._feet - before) * (feet - after).conj()))
                step = complex(before - after * cmath.rect(1.0, turn))
            self._place += step * cmath.rect(1.0, self._heading)
            self._heading += turn
            share = min(1.0, dt / _VELOCITY_TIME)
            self._velocity += (step / dt - self._velocity) * share
            self._yaw_rate += (turn / dt - self._yaw_rate) * share
        self._feet, self._trust = feet, trust
        rotation = from_rpy(0.0, 0.0, self._heading)
        self.estimate = Estimate(
            time,
            rotation,
            np.array([self._place.real, self._place.imag, -soles.min()]),
            rotation @ [self._velocity.real, self._velocity.imag, 0.0],
            np.array([0.0, 0.0, self._yaw_rate]),
            in_body @ rotation.T,
            trust > 0,
            has_imu=False,
        )
