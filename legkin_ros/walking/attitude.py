"""The trunk's attitude from gyro and accelerometer: Mahony's complementary filter."""

import math

import numpy as np

from legkin_ros.model.transforms import GRAVITY, Array
from legkin_ros.walking.rotations import heading, skew, turn

_KP = 1.0  # 1/s
_KI = 0.05  # 1/s²
_LEVELLING_TIME = 0.1  # s, in which a robot at rest trusts the accelerometer
_BIAS_TIME = 10.0  # s of rest over which the gyro's bias is averaged


class Attitude:
    """With no compass, yaw starts at zero and drifts by what is left of the gyro's bias."""

    def __init__(self, accel: Array) -> None:
        self.rotation = np.eye(3)  # body to world
        self.by_gyro = np.eye(3)  # the same with no corrections, which are not motion
        self.angular_velocity = np.zeros(3)  # in the body frame
        self._bias = np.zeros(3)
        self._rested = 0.0
        self.level(accel, math.inf)
        self.rotation = turn(np.array([0.0, 0.0, -heading(self.rotation)])) @ self.rotation

    def update(self, gyro: Array, gravity: Array, dt: float) -> None:
        """Take a reading. `gravity` is the accelerometer's, less the known acceleration."""
        # Not normalised: that would turn the footfalls' swings, which average out, into a bias.
        error = skew(gravity / GRAVITY) @ self.rotation[2]
        self._bias -= _KI * dt * error
        self.angular_velocity = gyro - self._bias
        self.by_gyro = self.by_gyro @ turn(self.angular_velocity * dt)
        self.rotation = self.rotation @ turn((self.angular_velocity + _KP * error) * dt)

    def learn_bias(self, gyro: Array, dt: float) -> None:
        """Take the reading of a gyro that is known to be at rest."""
        self._rested = min(self._rested + dt, _BIAS_TIME)
        self._bias += (gyro - self._bias) * dt / self._rested

    def level(self, accel: Array, dt: float) -> None:
        """Turn quickly to where the accelerometer of a robot at rest says, however far that is."""
        axis = skew(accel) @ self.rotation[2]
        sine = math.hypot(*axis.tolist())
        angle = math.atan2(sine, accel @ self.rotation[2])
        axis = axis / sine if sine > 1e-9 else self.rotation[0]
        self.rotation = self.rotation @ turn(axis * angle * min(1.0, dt / _LEVELLING_TIME))
