"""Where the trunk should be over the ground. Points seen from above are complex, x + iy.

The feet's goals are given as if the trunk were there. So the servos' own stiffness, which has no
delay, is what holds its attitude and height.
"""

import cmath
import math

import numpy as np

from legkin_ros.model.transforms import Array, rpy_of
from legkin_ros.motion.body_pose import from_rpy
from legkin_ros.walking.gait import Gait
from legkin_ros.walking.ground import Ground
from legkin_ros.walking.kernels import seen_from
from legkin_ros.walking.rotations import heading

_PITCH_SHARE, _ROLL_SHARE = 0.8, 0.5  # of the ground's slope that the trunk follows
_MAX_YAW_ERROR = 0.2  # rad
_MAX_HEIGHT_ERROR = 0.15  # of the gait's height
_TILT_GAIN = 1.0  # torque per rad, over weight · height
# In units of the gait's pendulum time.
_HEIGHT_TIME = 1.5
_FOLLOW_TIME = 0.6
_SETTLING_TIME = 1.2


class Trunk:
    """Starts at a `position` (m) and `rotation` in odom, and eases to what the ground calls for."""

    def __init__(self, position: Array, rotation: Array, ground: Ground) -> None:
        self._ground = ground
        x, y, self.z = position.tolist()
        self.place = complex(x, y)
        roll, pitch, self.heading = map(float, rpy_of(rotation))
        self._tilt = complex(roll, pitch)
        self._extra_tilt = self._tilt - self._tilt_for_ground()
        self.velocity = 0j  # m/s
        self.yaw_rate = 0.0  # rad/s
        self._climb = 0.0
        self.rotation = rotation

    def advance(self, dt: float, gait: Gait, clearance: float) -> None:
        """Move on by `dt` s, towards a height of `clearance` metres above the feet."""
        self.place += self.velocity * dt
        self.heading += self.yaw_rate * dt
        self.z += self._climb * dt
        error = self._ground.height(self.place) + clearance - self.z
        settling = max(_HEIGHT_TIME * gait.pendulum, gait.period / 2)
        self._climb = self._ground.rise(self.velocity) + error / settling
        self._extra_tilt *= math.exp(-dt / max(_SETTLING_TIME * gait.pendulum, gait.period / 2))
        self._tilt = self._tilt_for_ground() + self._extra_tilt
        self.rotation = from_rpy(self._tilt.real, self._tilt.imag, self.heading)

    def follow(self, dt: float, gait: Gait, place: complex, z: float, yaw: float) -> None:
        """Stay near where the trunk really is, so that errors never wind up. In s, m and rad."""
        self.place += (place - self.place) * min(1.0, dt / (_FOLLOW_TIME * gait.pendulum))
        slack = _MAX_HEIGHT_ERROR * gait.height
        self.z = min(max(self.z, z - slack), z + slack)
        error = math.remainder(self.heading - yaw, math.tau)
        self.heading += min(max(error, -_MAX_YAW_ERROR), _MAX_YAW_ERROR) - error

    def righting_torque(self, gait: Gait, rotation: Array) -> Array:
        """Against the tilt of the true `rotation` from this one: in odom, per N of weight."""
        wanted = from_rpy(self._tilt.real, self._tilt.imag, heading(rotation))
        error = wanted @ rotation.T
        gain = _TILT_GAIN * gait.height / 2
        return np.array([gain * (error[2, 1] - error[1, 2]), gain * (error[0, 2] - error[2, 0]), 0])

    def in_body(self, motions: list[tuple[complex, float, complex, float]], ahead: float) -> Array:
        """(2, points, 3): positions and velocities as the trunk will see them in `ahead` s.

        Each of `motions` is a point's place, height, velocity and rate of climb in odom by then.
        """
        half_turn = cmath.rect(1.0, self.yaw_rate * ahead / 2)
        origin = self.place + self.velocity * half_turn * ahead
        moving, z = self.velocity * half_turn * half_turn, self.z + self._climb * ahead
        rotation = from_rpy(self._tilt.real, self._tilt.imag, self.heading + self.yaw_rate * ahead)
        rows, out = np.array(motions, complex), np.empty((2, len(motions), 3))
        seen_from()(rows, origin, moving, z, self._climb, self.yaw_rate, rotation, out)
        return out

    def _tilt_for_ground(self) -> complex:
        slope = self._ground.slope * cmath.rect(1.0, -self.heading)
        pitch = -_PITCH_SHARE * math.atan(slope.real)
        return complex(_ROLL_SHARE * math.atan(slope.imag * math.cos(pitch)), pitch)
