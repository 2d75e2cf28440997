"""From the velocity that is wanted to the one that the legs work at.

Velocities are complex, forward + i·left, in m/s.
"""

import math

from legkin_ros.walking.gait import STILL, Gait, Twist
from legkin_ros.walking.ground import at_most

_TRIM_RATE = 0.4  # per pendulum time, at which a lasting velocity error is trimmed away
_TRIM_ERROR = 0.1  # of the gait's pace: a larger error is a push, and counts as this
_MAX_HEADING_ERROR = 0.3  # rad


class Pacing:
    """The command, limited in its rate of change, and what is added to make up for slip."""

    def __init__(self) -> None:
        self.command = 0j
        self.yaw_rate = 0.0  # rad/s
        self.trim = 0j
        self._heading: float | None = None

    @property
    def twist(self) -> Twist:
        """The present command, without the trim."""
        return Twist(self.command.real, self.command.imag, self.yaw_rate)

    def ramp(self, dt: float, gait: Gait, wanted: Twist) -> None:
        """Move the command on by `dt` s towards `wanted`."""
        left = max(0.0, 1 - dt / max(gait.ramp_time(self.twist, wanted), dt))
        velocity = complex(wanted.forward, wanted.sideways)
        self.command = velocity + left * (self.command - velocity)
        self.yaw_rate = wanted.yaw_rate + left * (self.yaw_rate - wanted.yaw_rate)

    def learn(self, dt: float, gait: Gait, wanted: Twist, velocity: complex, most: float) -> None:
        """Adjust the trim by the measured `velocity`, to a size of `most` m/s at most."""
        # The lag behind a changing command is no lasting error.
        if self.command == complex(wanted.forward, wanted.sideways):
            error = at_most(self.command - velocity, _TRIM_ERROR * gait.pace)
            self.trim = at_most(self.trim + error * _TRIM_RATE * dt / gait.pendulum, most)
        else:
            self.trim *= 1 - (3 if wanted == STILL else 1) * dt

    def steer(self, dt: float, gait: Gait, heading: float) -> float:
        """The yaw rate to add, in rad/s, to bring the IMU's `heading` to where it should be."""
        wanted = heading if self._heading is None else self._heading + self.yaw_rate * dt
        error = math.remainder(wanted - heading, math.tau)
        error = min(max(error, -_MAX_HEADING_ERROR), _MAX_HEADING_ERROR)
        self._heading = heading + error
        if self.twist == STILL:
            return 0.0
        return min(max(error / (2 * gait.period), -gait.max_yaw_rate / 2), gait.max_yaw_rate / 2)
