"""Where the trunk is and how it moves, from the IMU and the joints alone."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from legkin_ros.control.imu import Imu
from legkin_ros.model.transforms import GRAVITY, Array
from legkin_ros.motion.legs import Feet, Legs
from legkin_ros.walking.attitude import Attitude
from legkin_ros.walking.kernels import feet_vote
from legkin_ros.walking.rotations import UP, turn
from legkin_ros.walking.touch import TOUCHING

_VELOCITY_TIME = 0.1  # s: slower changes come from the legs, faster from the accelerometer
_SLIP = 0.04  # m/s of disagreement that halves a foot's say
_DOUBT = 0.1  # with less say than this in all, a trot's feet are only partly believed
_FELT_DOUBT = 0.4  # the same, where a foot's say goes by its load
_FIRM = 0.45  # of the robot's weight, under which a foot has its full say
LONGEST_GAP = 0.25  # s between readings that is still integrated
ON_FLOOR = 0.03  # of the leg's length above the lowest foot
# At rest is when joints, gyro and accelerometer have changed by less than this for a while.
_REST_BAND = 0.005, 0.05, 1.0
_REST_TIME = 0.3  # s
_STARTING_TIME = 0.2  # s in which the robot is taken to be at rest
_LEVEL = 0.06  # of the leg's length, by which footholds on one level floor may seem to differ
_LEVELLING_TIME = 0.3  # s in which the height's drift over such a floor is undone
UPRIGHT = math.cos(math.radians(50))  # the trunk's z axis rises less than this in a fall


@dataclass(frozen=True, slots=True, eq=False)
class Estimate:
    """The body frame in `odom`, whose z is the height above the floor where it started."""

    time: float
    rotation: Array
    position: Array
    velocity: Array  # along odom's axes
    angular_velocity: Array  # along the body's axes
    feet: Array  # (legs, 3) from the body's origin, along odom's axes
    contacts: NDArray[np.bool_]  # which feet stand
    forces: Array | None = None  # (legs, 3) N on the feet, along odom's axes, if they are felt
    has_imu: bool = True  # without one the trunk is taken to be level


class Estimator:
    """A Mahony filter for attitude; leg odometry and the accelerometer for the rest."""

    def __init__(self, legs: Legs) -> None:
        self._legs = legs
        self.estimate: Estimate | None = None
        self.imu_time = self.joints_time = -math.inf
        self.gravity = GRAVITY  # the size of the accelerometer's reading when last at rest
        self._attitude: Attitude | None = None
        self._started = math.inf
        self._q = np.zeros_like(legs.home)
        self._feet = legs.fk(legs.home)  # as the gyro alone has them turned
        self._velocity = np.zeros(3)
        self._correction = np.zeros(3)  # m/s² by which the legs lately corrected the velocity
        self._touching = TOUCHING * legs.robot.mass * GRAVITY
        self._firm = _FIRM * legs.robot.mass * GRAVITY
        self._footholds = np.zeros(legs.count)  # the height in odom at which each sole last stood
        self._floor = 0.0  # that of the last level floor
        self._rest_band = np.repeat(_REST_BAND, [legs.home.size, 3, 3])
        self._rest = np.zeros_like(self._rest_band)
        self._rest_since = 0.0

    @property
    def ready(self) -> bool:
        """Whether it has heard both sensors for long enough to have found the level."""
        return self.estimate is not None and self.imu_time >= self._started + _STARTING_TIME

    def add_imu(self, imu: Imu) -> None:
        """Take a reading at the root link's origin, along its axes."""
        gyro, accel = self._legs.root_in_body @ imu.gyro, self._legs.root_in_body @ imu.accel
        dt, self.imu_time = imu.time - self.imu_time, imu.time
        if self._attitude is None:
            self._attitude, self._started = Attitude(accel), imu.time
        if dt > LONGEST_GAP:  # a walk has halted meanwhile, and its old speed would pass for a push
            self._velocity[:] = self._correction[:] = 0.0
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
        if imu.time - self.joints_time < LONGEST_GAP:
            self._velocity += ((before + attitude.rotation) @ accel / 2 - UP * GRAVITY) * dt
        else:
            self._velocity[:] = self._correction[:] = 0.0

    def add_joints(
        self, time: float, q: Array, trust: Array | None, forces: Array | None = None
    ) -> None:
        """Take the legs' joints (rad) at `time` (s).

        `trust` is how surely each foot stands (0…1), if a gait says so; `forces` are those on the
        feet (N, in the body frame), if they are felt.
        """
        self.joints_time, self._q = time, q
        attitude, last = self._attitude, self.estimate
        if attitude is None or abs(time - self.imu_time) > LONGEST_GAP:
            return
        since_imu = turn(attitude.angular_velocity * (time - self.imu_time))
        rotation, by_gyro = attitude.rotation @ since_imu, attitude.by_gyro @ since_imu
        in_body = self._legs.fk(q)
        before = self._feet
        self._feet = Feet(in_body.positions @ by_gyro.T, by_gyro @ in_body.rotations)
        feet = in_body.positions @ rotation.T
        soles = feet[:, 2] - self._legs.foot_radii
        stepping, forces = trust is not None, None if forces is None else forces @ rotation.T
        contacts = None if forces is None else forces[:, 2] > self._touching
        if trust is None:
            gaps = soles - self._footholds
            trust = (gaps < gaps.min() + ON_FLOOR * self._legs.longest).astype(float)
        elif contacts is not None:
            trust = trust * contacts

        position = np.zeros(3) if last is None else last.position.copy()
        dt = math.inf if last is None else time - last.time
        if dt <= LONGEST_GAP:
            say, doubt = np.asarray(trust, float), _DOUBT if stepping else 1e-12
            if stepping and forces is not None:  # a foot that carries little is apt to slide
                say, doubt = trust * np.minimum(forces[:, 2] / self._firm, 1.0) ** 2, _FELT_DOUBT
            position += self._fuse(before, rotation @ by_gyro.T, say, doubt, dt)
        if rotation[2, 2] < UPRIGHT:
            self._footholds[:] = self._floor
        elif stepping:
            self._footholds = np.where(trust == 1.0, position[2] + soles, self._footholds)
            position[2] -= self._height_drift(dt)
        else:  # a walk that was cut short has left some of its drift
            self._height_drift(dt)
        if not stepping:
            position[2] = trust @ (self._footholds - soles) / trust.sum()
        self.estimate = Estimate(
            time,
            rotation,
            position,
            self._velocity.copy(),
            attitude.angular_velocity,
            feet,
            trust > 0 if contacts is None else contacts,
            forces,
        )

    def _height_drift(self, dt: float) -> float:
        """Ease level footholds down to their floor, and return by how much.

        Counted step by step, the height would creep up or down a level floor without end.
        """
        heights, band = self._footholds.tolist(), _LEVEL * self._legs.longest
        if max(heights) - min(heights) > band:
            return 0.0
        level = sum(heights) / len(heights)
        if abs(level - self._floor) > band:
            self._floor = level
        drift = (level - self._floor) * min(1.0, dt / _LEVELLING_TIME)
        self._footholds -= drift
        return drift

    def _fuse(self, before: Feet, to_odom: Array, say: Array, doubt: float, dt: float) -> Array:
        """Correct the velocity by the feet's motion, and return how far the body has gone."""
        # Differences of positions, unlike joint speeds, lose nothing between samples.
        moved = (before.positions - self._feet.positions) @ to_odom.T
        rolled = to_odom @ self._feet.rotations @ (to_odom @ before.rotations).transpose(0, 2, 1)
        expected, surprise, radii = self._velocity * dt, np.empty(3), self._legs.foot_radii
        feet_vote()(moved, rolled, radii, say, expected, _SLIP * dt, doubt, surprise)
        self._correction = surprise / (dt * max(_VELOCITY_TIME, dt))
        self._velocity += self._correction * dt
        return expected + surprise

    def _at_rest(self, gyro: Array, accel: Array) -> bool:
        readings = np.concatenate([self._q.ravel(), gyro, accel])
        blind = self.imu_time - self.joints_time > LONGEST_GAP
        if blind or (np.abs(readings - self._rest) > self._rest_band).any():
            self._rest, self._rest_since = readings, self.imu_time
        return self.imu_time - self._rest_since >= _REST_TIME
