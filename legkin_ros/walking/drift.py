"""How far wrong the odometry may be, for filters that weigh it against other sources."""

import math
from dataclasses import dataclass

import numpy as np

from legkin_ros.model.transforms import Array
from legkin_ros.walking.estimator import Estimate
from legkin_ros.walking.gait import Gait


@dataclass(frozen=True)
class _Errors:
    """Standard deviations, as walks in simulation show them."""

    distance: float  # of the distance walked
    speed: float  # of the gait's pace
    tilt: float  # rad
    yaw_per_second: float  # rad
    yaw_per_step: float  # rad, for each gait height walked or rad turned
    turning: float  # rad/s


_BALANCED = _Errors(0.03, 0.03, 0.01, 0.001, 0.0, 0.02)
_OPEN_LOOP = _Errors(0.25, 0.06, 0.02, 0.001, 0.0, 0.02)
_NO_IMU = _Errors(0.25, 0.06, 0.07, 0.0, 0.08, 0.2)
# On a slope the feet creep downhill at every step, which the legs cannot tell from walking.
_CREEP = 0.15  # of the gait's pace, for each radian of tilt
_SWAY = 0.04  # rad of tilt that a walk on a level floor has


class Drift:
    """Slip and a gyro's bias push one way for long, so errors add up, and not their squares."""

    def __init__(self) -> None:
        self._last: Estimate | None = None
        self._errors, self._size, self._pace = _NO_IMU, 1.0, 1.0
        self._along = self._across = self._yaw = 0.0
        self._walking = False

    def update(self, estimate: Estimate, gait: Gait, walking: bool) -> None:
        """Account for the time since the last `estimate`."""
        errors = _BALANCED if gait.closed_loop else _OPEN_LOOP if estimate.has_imu else _NO_IMU
        self._errors, self._size, self._pace = errors, gait.height, gait.pace
        last, self._last, self._walking = self._last, estimate, walking
        if last is None or not walking:
            return
        dt, distance = estimate.time - last.time, math.dist(estimate.position, last.position)
        turned = abs(float(estimate.angular_velocity[2])) * dt
        self._yaw += errors.yaw_per_second * dt
        self._yaw += errors.yaw_per_step * (distance / gait.height + 3 * turned)
        tilt = math.hypot(*estimate.rotation[2, :2].tolist())
        self._along += errors.distance * distance + _CREEP * max(tilt - _SWAY, 0.0) * gait.pace * dt
        self._across += min(self._yaw, 1.0) * distance

    def pose_variances(self) -> Array:
        """Of x, y, z, roll, pitch and yaw in odom, in m² and rad². They grow as the robot walks."""
        least, tilt = 0.01 * self._size, self._errors.tilt
        level, height = least + math.hypot(self._along, self._across), least + self._along / 2
        return np.array([level, level, height, tilt, tilt, tilt + self._yaw]) ** 2

    def twist_variances(self) -> Array:
        """Of the linear and then the angular velocity, in (m/s)² and (rad/s)²."""
        speed = self._errors.speed * self._pace * (1.0 if self._walking else 0.2)
        return np.repeat([speed, self._errors.turning], 3) ** 2
