"""Where the trunk is and how it moves, from the IMU and the joints alone."""

import math
from dataclasses import dataclass

import numpy as np

from legkin_ros.control.imu import Imu
from legkin_ros.model.transforms import GRAVITY, Array
from legkin_ros.motion.legs import Feet, Legs
from legkin_ros.walking.attitude import Attitude
from legkin_ros.walking.rotations import UP, turn

_VELOCITY_TIME = 0.04  # s: slower changes come from the legs, faster from the accelerometer
_SLIP = 0.04  # m/s of disagreement that halves a foot's say
_DOUBT = 0.1  # with less say than this in all, a trot's feet are only partly believed
_LONGEST_GAP = 0.25  # s between readings that is still integrated
_ON_FLOOR = 0.03  # of the leg's length above the lowest foot
# At rest is when joints, gyro and accelerometer have changed by less than this for a while.
_REST_BAND = np.array([0.005] * 12 + [0.05] * 3 + [1.0] * 3)
_REST_TIME = 0.3  # s
_STARTING_TIME = 0.2  # s in which the robot is taken to be at rest


@dataclass(frozen=True, slots=True, eq=False)
class Estimate:
    """The body frame in `odom`, whose z is the height above the floor."""

    time: float
    rotation: Array
    position: Array
    velocity: Array  # along odom's axes
    angular_velocity: Array  # along the body's axes
    feet: Array  # (4, 3) from the body's origin, along odom's axes


class Estimator:
    """A Mahony filter for attitude; leg odometry and the accelerometer for the rest."""

    def __init__(self, legs: Legs) -> None:
        self._legs = legs
        self.estimate: Estimate | None = None
        self.imu_time = self.joints_time = -math.inf
        self.gravity = GRAVITY  # the size of the accelerometer's reading when last at rest
        self._attitude: Attitude | None = None
        self._started = math.inf
        self._q = np.zeros((4, 3))
        self._feet = legs.fk(legs.home)  # as the gyro alone has them turned
        self._velocity = np.zeros(3)
        self._correction = np.zeros(3)  # m/s² by which the legs lately corrected the velocity
        self._rest = np.zeros(18)
        self._rest_since = 0.0

    @property
    def ready(self) -> bool:
        return self.estimate is not None and self.imu_time >= self._started + _STARTING_TIME

    def add_imu(self, imu: Imu) -> None:
        gyro, accel = self._legs.root_in_body @ imu.gyro, self._legs.root_in_body @ imu.accel
        dt, self.imu_time = imu.time - self.imu_time, imu.time
        if self._attitude is None:
            self._attitude, self._started = Attitude(accel), imu.time
        if dt > _LONGEST_GAP:
            return
        attitude = self._attitude
        at_rest = self._at_rest(gyro, accel)
        if at_rest:
            attitude.learn_bias(gyro, dt)
            self.gravity = math.hypot(*accel.tolist())
        if at_rest or not self.ready:
            attitude.level(accel, dt)
        # The accelerometer's reading, less the acceleration that it and the legs agree on,
        # is this. So neither a turn nor a start tilts the horizon.
        gravity = (UP * GRAVITY - self._correction) @ attitude.rotation
        before = attitude.rotation
        attitude.update(gyro, gravity, dt)
        if imu.time - self.joints_time < _LONGEST_GAP:
            self._velocity += ((before + attitude.rotation) @ accel / 2 - UP * GRAVITY) * dt
        else:
            self._velocity[:] = self._correction[:] = 0.0

    def add_joints(self, time: float, q: Array, trust: Array | None) -> None:
        """Take the legs' joints, and how surely each foot stands (0…1) if a gait says so."""
        self.joints_time, self._q = time, q
        attitude, last = self._attitude, self.estimate
        if attitude is None or abs(time - self.imu_time) > _LONGEST_GAP:
            return
        since_imu = turn(attitude.angular_velocity * (time - self.imu_time))
        rotation, by_gyro = attitude.rotation @ since_imu, attitude.by_gyro @ since_imu
        in_body = self._legs.fk(q)
        before = self._feet
        self._feet = Feet(in_body.positions @ by_gyro.T, by_gyro @ in_body.rotations)
        feet = in_body.positions @ rotation.T
        soles = feet[:, 2] - self._legs.foot_radii
        doubt = 1e-12 if trust is None else _DOUBT
        if trust is None:
            trust = (soles < soles.min() + _ON_FLOOR * self._legs.longest).astype(float)

        position = np.zeros(3) if last is None else last.position.copy()
        if last is not None and time - last.time <= _LONGEST_GAP:
            moved = self._moved(before, self._feet, rotation @ by_gyro.T)
            position += self._fuse(moved, trust, doubt, time - last.time)
        if trust.sum() >= 1.0:
            position[2] = -(trust @ soles) / trust.sum()
        self.estimate = Estimate(
            time, rotation, position, self._velocity.copy(), attitude.angular_velocity, feet
        )

    def _moved(self, before: Feet, after: Feet, to_odom: Array) -> Array:
        """How far the body has gone according to each foot, if that foot stood."""
        # Differences of positions, unlike joint speeds, lose nothing between samples.
        moved = (before.positions - after.positions) @ to_odom.T
        # A round foot rolls: its centre moves by its radius times the angle that it turns.
        rolled = to_odom @ after.rotations @ (to_odom @ before.rotations).transpose(0, 2, 1)
        moved[:, :2] += (rolled[:, :2, 2] - rolled[:, 2, :2]) * self._legs.foot_radii[:, None] / 2
        return moved

    def _fuse(self, moved: Array, trust: Array, doubt: float, dt: float) -> Array:
        """Correct the velocity by the feet, and return how far the body has gone."""
        expected = self._velocity * dt
        surprises = moved - expected
        # A foot that disagrees with the accelerometer is slipping, or not yet down.
        weights = trust / (1 + (surprises * surprises).sum(axis=1) / (_SLIP * dt) ** 2)
        surprise = weights @ surprises / max(weights.sum(), doubt)
        self._correction = surprise / dt / max(_VELOCITY_TIME, dt)
        self._velocity += self._correction * dt
        return expected + surprise

    def _at_rest(self, gyro: Array, accel: Array) -> bool:
        readings = np.concatenate([self._q.ravel(), gyro, accel])
        blind = self.imu_time - self.joints_time > _LONGEST_GAP
        if blind or (np.abs(readings - self._rest) > _REST_BAND).any():
            self._rest, self._rest_since = readings, self.imu_time
        return self.imu_time - self._rest_since >= _REST_TIME
