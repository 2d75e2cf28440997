"""A simulated IMU, with the noise and bias of a cheap MEMS part."""

import math

import numpy as np

from legkin_ros.control.imu import Imu
from legkin_ros.model.transforms import GRAVITY, Array
from legkin_ros.sim.engine import BodyState

# Standard deviations. The bias is drawn once, the noise for every reading.
GYRO_NOISE, GYRO_BIAS = 0.005, 0.002  # rad/s
ACCEL_NOISE, ACCEL_BIAS = 0.05, 0.03  # m/s²


class SimulatedImu:
    """Its readings are means since the last one, so no footfall is missed or aliased.

    That is what the filter in a real part is for, which samples at kilohertz.
    """

    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._gyro_bias = self._random.normal(0, GYRO_BIAS, 3)
        self._accel_bias = self._random.normal(0, ACCEL_BIAS, 3)
        self.rest(0.0)

    def rest(self, time: float) -> None:
        """Note that the robot has been put at rest."""
        self._time, self._velocity = time, np.zeros(3)
        self._rotation: Array | None = None
        self._acceleration, self._rate = np.zeros(3), np.zeros(3)

    def read(self, time: float, body: BodyState) -> Imu:
        rotation = body.pose[:3, :3]
        if (dt := time - self._time) > 0:
            self._acceleration = (body.linear_velocity - self._velocity) / dt
            if self._rotation is None:
                self._rate = body.angular_velocity @ rotation
            else:
                self._rate = _rotation_vector(self._rotation.T @ rotation) / dt
            self._time, self._velocity, self._rotation = time, body.linear_velocity, rotation
        gyro: Array = self._rate + self._gyro_bias
        accel = np.add(self._acceleration, (0, 0, GRAVITY)) @ rotation + self._accel_bias
        noise = self._random.standard_normal(6)
        return Imu(time, gyro + GYRO_NOISE * noise[:3], accel + ACCEL_NOISE * noise[3:])


def _rotation_vector(rotation: Array) -> Array:
    """For less than half a turn, at a tenth of SciPy's cost."""
    axis = (rotation - rotation.T)[(2, 0, 1), (1, 2, 0)] / 2
    sine = math.hypot(*axis.tolist())
    return axis * (math.atan2(sine, (rotation.trace() - 1) / 2) / sine) if sine else axis
