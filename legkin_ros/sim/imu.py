"""A simulated IMU, with the noise and bias of a cheap MEMS part."""

import numpy as np

from legkin_ros.control.imu import Imu
from legkin_ros.model.transforms import GRAVITY
from legkin_ros.sim.engine import BodyState

# Standard deviations. The bias is drawn once, the noise for every reading.
GYRO_NOISE, GYRO_BIAS = 0.005, 0.002  # rad/s
ACCEL_NOISE, ACCEL_BIAS = 0.05, 0.03  # m/s²


class SimulatedImu:
    """Its acceleration is the mean since the last reading, so no footfall is missed or aliased."""

    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._gyro_bias = self._random.normal(0, GYRO_BIAS, 3)
        self._accel_bias = self._random.normal(0, ACCEL_BIAS, 3)
        self.rest(0.0)

    def rest(self, time: float) -> None:
        """Note that the robot has been put at rest."""
        self._time, self._velocity, self._acceleration = time, np.zeros(3), np.zeros(3)

    def read(self, time: float, body: BodyState) -> Imu:
        if time > self._time:
            self._acceleration = (body.linear_velocity - self._velocity) / (time - self._time)
            self._time, self._velocity = time, body.linear_velocity
        rotation = body.pose[:3, :3]
        gyro = body.angular_velocity @ rotation + self._gyro_bias
        accel = np.add(self._acceleration, (0, 0, GRAVITY)) @ rotation + self._accel_bias
        noise = self._random.standard_normal(6)
        return Imu(time, gyro + GYRO_NOISE * noise[:3], accel + ACCEL_NOISE * noise[3:])
