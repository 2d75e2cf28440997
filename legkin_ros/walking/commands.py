"""What the robot has been asked to do and has not done yet."""

import math

from legkin_ros.model.transforms import Array
from legkin_ros.walking.gait import STILL, Twist

TIMEOUT = 0.5  # s for which a streamed command holds


class Commands:
    """Every `now` is in seconds on the walker's clock."""

    def __init__(self) -> None:
        self.pose: Array | None = None
        self.posture: Array | None = None  # the joints to lie down or stand up to
        # After a stop, a stream that simply carries on must not set the robot off again.
        self.locked = False
        self._twist = STILL
        self._twist_time = self._pose_time = -math.inf

    def twist(self, now: float) -> Twist | None:
        """None once the commands have fallen silent, or a posture is waiting for its turn."""
        return self._twist if now - self._twist_time <= TIMEOUT and self.posture is None else None

    def any(self, now: float) -> bool:
        """Whether a velocity, a pose or a posture is wanted."""
        return not (self.twist(now) is None and self.pose is None and self.posture is None)

    def ask_twist(self, now: float, twist: Twist) -> None:
        """Want this velocity for the next `TIMEOUT` seconds."""
        if twist == STILL or now - self._twist_time > TIMEOUT:
            self.locked &= now - self._pose_time <= TIMEOUT
        self._twist, self._twist_time = twist, now

    def ask_pose(self, now: float, pose: Array) -> None:
        """Want this `pose`, as for `Walker.pose`."""
        self.locked &= now - max(self._pose_time, self._twist_time) <= TIMEOUT
        self.pose, self._pose_time = pose, now

    def expire(self, now: float) -> None:
        """Forget a pose that could not be taken up in time: later it would be a surprise."""
        if now - self._pose_time > TIMEOUT:
            self.pose = None

    def cancel(self) -> None:
        self.pose = self.posture = None
        self.locked = True
