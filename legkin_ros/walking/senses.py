"""The estimators behind a gate: which readings they get, and whether they can be relied on."""

import math

from legkin_ros.control.compensation import Dynamics
from legkin_ros.control.imu import Imu
from legkin_ros.model.transforms import GRAVITY, Array
from legkin_ros.motion.legs import Legs
from legkin_ros.walking.estimator import UPRIGHT, Estimate, Estimator
from legkin_ros.walking.imu_mount import ImuMount
from legkin_ros.walking.leg_odometry import LegOdometry
from legkin_ros.walking.touch import FootForces

FRESH_TIME = 0.06  # s for which a reading is fed back
STALE_TIME = 0.2  # s without a fresh one that ends a walk
# s by which readings are late on average. Past the second, a touchdown is felt too late to act on,
# and high steps would fell the robot. Under the first it is felt again.
_LATE = 0.013, 0.018
_LATENESS_TIME = 0.3  # s over which that is averaged
IMU_PATIENCE = 1.5  # s of joint readings, after which an IMU that was never heard is not there


class Senses:
    """Readings that are not finite or not new are left out, so that they count as silence.

    With `dynamics`, the joints' torques are turned into forces on the feet.
    """

    def __init__(self, legs: Legs, dynamics: Dynamics | None = None) -> None:
        self._legs = legs
        self._estimator = Estimator(legs)
        self._by_legs = LegOdometry(legs)
        self._forces = FootForces(legs, dynamics) if dynamics else None
        self._mount = ImuMount(legs.robot, "")
        self._now = self._joints_time = -math.inf
        self._unfresh = {"joint_states": math.inf, "imu": math.inf}  # for how many seconds
        self._imu_heard = False
        self._waited = self._lateness = 0.0
        self.numb = False  # it would feel the feet's forces, but the readings come too late
        self.imu_expected: bool | None = None  # None leaves it to whether one is heard

    @property
    def has_imu(self) -> bool:
        """One that has been heard stays expected, however bad its readings: that is a fault."""
        if self.imu_expected is None:
            return self._imu_heard or self._waited < IMU_PATIENCE
        return self.imu_expected

    @property
    def estimate(self) -> Estimate | None:
        """The latest, however old."""
        return (self._estimator if self.has_imu else self._by_legs).estimate

    @property
    def fresh_estimate(self) -> Estimate | None:
        """None unless every sensor has a reading that is recent enough to feed back."""
        return None if any(self._unfresh.values()) else self.estimate

    @property
    def fallen(self) -> bool:
        """Whether the trunk tilts past 50°. With no IMU it never seems to."""
        return self.estimate is not None and bool(self.estimate.rotation[2, 2] < UPRIGHT)

    @property
    def fault(self) -> str:
        """Why the robot must not walk by these senses; empty if it may."""
        for topic, seconds in self._unfresh.items():
            if topic == "imu" and seconds and not self._imu_heard:
                return "no imu has been heard yet"
            if seconds > STALE_TIME:
                return (
                    f"{topic} is stale: no usable reading is stamped within {FRESH_TIME} s "
                    "of this node's clock"
                )
        if not self.has_imu:
            return "" if self.estimate else "joint_states has only just started"
        if not self._estimator.ready:
            return "the imu has only just started"
        if abs(self._estimator.gravity / GRAVITY - 1) > 0.3:
            return f"the imu at rest should read {GRAVITY} m/s², upwards; check its units"
        return ""

    def tick(self, now: float, dt: float) -> None:
        """Note the time, in s. `dt` leaves out the caller's stalls, which are no sensor's fault."""
        self._now = now
        self._waited += 0.0 if self._unfresh["joint_states"] else abs(dt)
        if self._forces and (age := now - self._joints_time) < STALE_TIME:
            self._lateness += (age - self._lateness) * min(abs(dt) / _LATENESS_TIME, 1.0)
            self.numb = self._lateness > _LATE[not self.numb]
        times = self._joints_time, self._estimator.imu_time if self.has_imu else now
        for (topic, seconds), time in zip(self._unfresh.items(), times, strict=True):
            self._unfresh[topic] = 0.0 if abs(now - time) <= FRESH_TIME else seconds + abs(dt)

    def add_imu(self, imu: Imu, link: str) -> None:
        """Take a reading along the axes of `link`."""
        if self.imu_expected is False:
            return
        self._imu_heard = True
        if link != self._mount.link:
            self._mount = ImuMount(self._legs.robot, link)
        sane = _under(imu.gyro, 100) and _under(imu.accel, 10_000)
        if sane and self._is_new(imu.time, self._estimator.imu_time):
            self._estimator.add_imu(self._mount.at_root(imu))

    def add_joints(
        self,
        time: float,
        q: Array,
        trust: Array | None,
        speed: Array | None = None,
        effort: Array | None = None,
    ) -> None:
        """Take the legs' joints at `time`, and `trust` (0…1) in each foot if a gait says so."""
        if not (_under(q, 1e6) and self._is_new(time, self._joints_time)):
            return
        self._joints_time, forces = time, None
        if not self.has_imu:
            self._by_legs.add_joints(time, q, trust)
            return
        if self._forces and not self.numb and speed is not None and effort is not None:
            sane = _under(speed, 1e6) and _under(effort, 1e6)
            forces = self._forces.update(time, q, speed, effort) if sane else None
        self._estimator.add_joints(time, q, trust, forces)

    def _is_new(self, time: float, last: float) -> bool:
        """A stamp far from the clock is on another one, and would make all later ones look old."""
        return time > last and abs(time - self._now) < 1.0


def _under(values: Array, limit: float) -> bool:
    """False for NaN too."""
    return math.hypot(*values.ravel().tolist()) < limit
