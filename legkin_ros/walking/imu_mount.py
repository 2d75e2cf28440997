"""An IMU anywhere on the trunk, as if it were at the root link's origin."""

import math

import numpy as np

from legkin_ros.control.imu import Imu
from legkin_ros.errors import LegkinError
from legkin_ros.model.robot import Robot
from legkin_ros.walking.rotations import skew

_LONGEST_GAP = 0.25  # s between readings whose difference is an angular acceleration


class ImuMount:
    """Raises LegkinError unless `link` is fixed to the root link. Empty means that link."""

    def __init__(self, robot: Robot, link: str) -> None:
        self.link = link
        pose = np.eye(4)
        for joint in robot.path(link or robot.root):
            if joint.moves:
                raise LegkinError(f"{link!r} is not on the trunk: joint {joint.name!r} moves it")
            pose = pose @ joint.origin
        self._rotation, self._offset = pose[:3, :3], pose[:3, 3]
        self._is_offset = bool(self._offset.any())
        self._time, self._gyro = -math.inf, np.zeros(3)

    def at_root(self, reading: Imu) -> Imu:
        """The `reading` as it would be at the root link's origin, along its axes."""
        gyro, accel = self._rotation @ reading.gyro, self._rotation @ reading.accel
        if self._is_offset:
            spin = skew(gyro)
            accel -= spin @ spin @ self._offset
            # Noisy, but the estimator only adds these up, and then the noise cancels.
            if 0 < (dt := reading.time - self._time) < _LONGEST_GAP:
                accel -= skew((gyro - self._gyro) / dt) @ self._offset
            self._time, self._gyro = reading.time, gyro
        return Imu(reading.time, gyro, accel)
