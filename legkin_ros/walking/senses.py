"""The estimator behind a gate: which readings it gets, and whether it can be relied on."""

import math

import numpy as np

from legkin_ros.control.imu import Imu
from legkin_ros.model.transforms import GRAVITY, Array
from legkin_ros.motion.legs import Legs
from legkin_ros.walking.estimator import Estimate, Estimator
from legkin_ros.walking.imu_mount import ImuMount

FRESH_TIME = 0.06  # s for which a reading is fed back
STALE_TIME = 0.2  # s without a fresh one that ends a walk
_UPRIGHT = math.cos(math.radians(50))


class Senses:
    """Readings that are not finite or not new are left out, so that they count as silence."""

    def __init__(self, legs: Legs) -> None:
        self._legs = legs
        self._estimator = Estimator(legs)
        self._mount = ImuMount(legs.robot, "")
        self._now = -math.inf
        self._unfresh = {"joint_states": math.inf, "imu": math.inf}  # for how many seconds

    @property
    def estimate(self) -> Estimate | None:
        return self._estimator.estimate

    @property
    def fresh_estimate(self) -> Estimate | None:
        return None if any(self._unfresh.values()) else self.estimate

    @property
    def fallen(self) -> bool:
        return self.estimate is not None and self.estimate.rotation[2, 2] < _UPRIGHT

    @property
    def fault(self) -> str:
        """Why the robot must not walk by these senses; empty if it may."""
        for topic, seconds in self._unfresh.items():
            if seconds > STALE_TIME:
                return (
                    f"{topic} is stale: no usable reading is stamped within {FRESH_TIME} s "
                    "of this node's clock"
                )
        if not self._estimator.ready:
            return "the imu has only just started"
        if abs(self._estimator.gravity / GRAVITY - 1) > 0.3:
            return f"the imu at rest should read {GRAVITY} m/s², upwards; check its units"
        return ""

    def tick(self, now: float, dt: float) -> None:
        """`dt` leaves out the caller's own stalls, for which no sensor is to blame."""
        self._now = now
        times = self._estimator.joints_time, self._estimator.imu_time
        for (topic, seconds), time in zip(self._unfresh.items(), times, strict=True):
            self._unfresh[topic] = 0.0 if abs(now - time) <= FRESH_TIME else seconds + abs(dt)

    def add_imu(self, imu: Imu, link: str) -> None:
        if link != self._mount.link:
            self._mount = ImuMount(self._legs.robot, link)
        sane = np.abs(imu.gyro).max() < 100 and np.abs(imu.accel).max() < 10_000
        if sane and self._is_new(imu.time, self._estimator.imu_time):
            self._estimator.add_imu(self._mount.at_root(imu))

    def add_joints(self, time: float, q: Array, trust: Array | None) -> None:
        if np.abs(q).max() < 1e6 and self._is_new(time, self._estimator.joints_time):
            self._estimator.add_joints(time, q, trust)

    def _is_new(self, time: float, last: float) -> bool:
        """A stamp far from the clock is on another one, and would make all later ones look old."""
        return time > last and abs(time - self._now) < 1.0
