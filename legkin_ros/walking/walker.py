"""The walking controller: sensors and wishes in, short trajectories out."""

import logging
import math
from dataclasses import astuple

import numpy as np

from legkin_ros.control.imu import Imu
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import GRAVITY, Array
from legkin_ros.motion.body_pose import BodyPose, lowest_standing_height, lying_height
from legkin_ros.motion.legs import Legs
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.walking import forces
from legkin_ros.walking.estimator import Estimate, Estimator
from legkin_ros.walking.fold import Fold
from legkin_ros.walking.gait import STILL, Twist, gait_for
from legkin_ros.walking.stream import Stream
from legkin_ros.walking.trot import Trot

log = logging.getLogger(__name__)

PERIOD = 0.01  # s between steps
COMMAND_TIMEOUT = 0.5  # s
STALE_TIME = 0.25  # s without a reading that ends a walk
_UPRIGHT = math.cos(math.radians(50))
_FRESH_TIME = 0.06  # s for which an estimate is fed back
_LONGEST_STEP = 0.08  # s: after a longer stall the legs have stopped, so the gait waits too
_LOAD_TIME = 0.15  # s in which the weight is taken over from the servos' springs, or handed back
_FORCE_LEAD = 0.015  # s by which the follower's ramp of effort trails a switch of feet
_PUSHED = 0.15  # a speed over √(g·height) that a standing robot must step to catch
_NEUTRAL = np.zeros(6)


class Walker:
    """Idle until it is given a wish, and idle again once that is carried out.

    Call `step` about every `PERIOD`. All times are on the sensors' clock.
    """

    def __init__(self, robot: Robot) -> None:
        self.legs = Legs(robot)
        self.gait = gait_for(self.legs)
        self._lying = self.legs.ik(self.legs.feet_at(lying_height(self.legs)), self.legs.home)[0]
        self._restart()

    @property
    def active(self) -> bool:
        return self._motion is not None

    @property
    def trot(self) -> Trot | None:
        return self._motion if isinstance(self._motion, Trot) else None

    @property
    def estimate(self) -> Estimate | None:
        return self._estimator.estimate

    @property
    def fallen(self) -> bool:
        return self.estimate is not None and self.estimate.rotation[2, 2] < _UPRIGHT

    def sense_imu(self, imu: Imu) -> None:
        """Readings that are not finite or not new are left out, so that they count as silence."""
        sane = np.abs(imu.gyro).max() < 100 and np.abs(imu.accel).max() < 10_000
        if sane and self._is_new(imu.time, self._estimator.imu_time):
            self._estimator.add_imu(imu)

    def sense_joints(self, time: float, position: Array) -> None:
        """`position` follows `robot.joint_names`."""
        q = position[self.legs.indices]
        if np.abs(q).max() < 1e6 and self._is_new(time, self._estimator.joints_time):
            trust = self.trot.trust(time - self._now) if self.trot else None
            self._estimator.add_joints(time, q, trust)

    def drive(self, now: float, twist: Twist) -> None:
        """Trot at this velocity, or the nearest that the legs allow, for `COMMAND_TIMEOUT`."""
        if not all(map(math.isfinite, astuple(twist))):
            self._twist = STILL
            raise LegkinError(f"a velocity must be finite, not {astuple(twist)}")
        if twist == STILL or now - self._twist_time > COMMAND_TIMEOUT:
            self._locked &= now - self._pose_time <= COMMAND_TIMEOUT
        self._twist, self._twist_time = self.gait.limit(twist), now
        if self._twist != twist:
            self._say("the velocity asked for is beyond the legs; going slower on the same path")

    def pose(self, now: float, pose: Array) -> None:
        """Once standing, hold x, y, z, roll, pitch and yaw from the home pose, within reach."""
        if not np.isfinite(pose).all():
            raise LegkinError(f"a body pose must be finite, not {tuple(pose.tolist())}")
        self._locked &= now - max(self._pose_time, self._twist_time) <= COMMAND_TIMEOUT
        self._pose, self._pose_time = pose, now

    def stand_up(self) -> None:
        """Go slowly to the home pose. Raises JobError if the robot cannot move now."""
        self._request_fold(self.legs.home)

    def lie_down(self) -> None:
        """Come to a stand, then fold the legs. Raises JobError if the robot cannot move now."""
        self._request_fold(self._lying)

    def abort(self, reason: str) -> None:
        """Let go of the legs at once, and ignore a stream of commands until it has paused."""
        if self.active or self._wished(self._now):
            self._say(f"not walking: {reason}")
        self._motion = self._pose = self._fold_goal = None
        self._locked, self._hindrance = True, reason

    def step(self, now: float, command: Array | str) -> Trajectory | None:
        """The trajectory to start at `now`, or None while idle.

        `command` is the follower's present command or, if the legs are not to be had, why not.
        """
        if now < self._now - STALE_TIME:
            self._restart()
        dt, self._now = min(now - self._now, _LONGEST_STEP), now
        blind = self._sensor_fault(now)
        if not blind and self.fallen:
            self.abort("the robot has fallen")
            return None
        self._hindrance = command if isinstance(command, str) else blind
        if self._hindrance and (self.active or self._wished(now)):
            self._say(f"{'stopping' if self.active else 'not walking'}: {self._hindrance}")
        if isinstance(command, str):
            self._motion = self._fold_goal = None
        elif not self.active and not blind and self._wished(now):
            self._take_over(command[self.legs.indices])
        if not self.active and now - self._pose_time > COMMAND_TIMEOUT:
            self._pose = None
        if dt <= 0 or isinstance(command, str):
            return None

        heard = now - self._twist_time <= COMMAND_TIMEOUT and not blind and self._fold_goal is None
        if isinstance(self._motion, Trot):
            return self._trot(self._motion, dt, heard)
        if isinstance(self._motion, BodyPose):
            return self._stand(self._motion, dt, heard, bool(blind))
        if isinstance(self._motion, Fold):
            q, velocities = self._motion.advance(dt)
            if self._motion.finished or blind or self._fold_goal is not None:
                self._motion = None
            return self._stream.joints(q, velocities, np.zeros_like(q))
        return None

    def _restart(self) -> None:
        self.message = ""  # the last thing that went wrong
        self._estimator = Estimator(self.legs)
        self._stream = Stream(self.legs, self.legs.home)
        self._motion: Trot | BodyPose | Fold | None = None
        self._now = self._twist_time = self._pose_time = -math.inf
        self._twist = STILL
        self._pose: Array | None = None
        self._fold_goal: Array | None = None
        self._load = 0.0
        self._locked = False
        self._hindrance = "it has only just started"

    def _is_new(self, time: float, last: float) -> bool:
        if time < last - 1.0:  # a simulator that was started again
            self._restart()
            return True
        return last < time < math.inf

    def _say(self, message: str) -> None:
        if message != self.message:
            log.warning("%s", message)
            self.message = message

    def _request_fold(self, goal: Array) -> None:
        if self._hindrance:
            raise JobError(f"cannot move: {self._hindrance}")
        self._fold_goal, self._pose = goal, None

    def _wished(self, now: float) -> bool:
        streamed = now - self._twist_time <= COMMAND_TIMEOUT or self._pose is not None
        return streamed or self._fold_goal is not None

    def _sensor_fault(self, now: float) -> str:
        estimator = self._estimator
        for topic, time in (("joint_states", estimator.joints_time), ("imu", estimator.imu_time)):
            if abs(now - time) > STALE_TIME:
                return f"{topic} is stale: nothing usable stamped in the last {STALE_TIME} s"
        if not estimator.ready:
            return "the imu has only just started"
        if abs(estimator.gravity / GRAVITY - 1) > 0.3:
            return f"the imu at rest should read {GRAVITY} m/s², upwards; check its units"
        return ""

    def _take_over(self, q: Array) -> None:
        legs = self.legs
        feet = legs.fk(q).positions
        self._stream, self._load = Stream(legs, q), 0.0
        low = legs.height(feet) < 0.98 * lowest_standing_height(legs)
        if self._fold_goal is not None:
            # A robot that has sunk onto its knees would topple if it rose before its feet were
            # under it.
            poses = [q, self._lying, self._fold_goal] if low else [q, self._fold_goal]
            self._motion, self._fold_goal = Fold(legs, np.array(poses)), None
        elif self._locked:
            self._say("not walking: it was stopped; pause the commands or send zero to go on")
        elif low or np.linalg.norm(feet - legs.home_feet, axis=1).max() > 0.7 * legs.longest:
            self._say("not walking: the robot is not standing; call stand_up first")
        else:
            self._motion = BodyPose(legs, feet, self.gait.center_of_mass)

    def _stand(self, body: BodyPose, dt: float, heard: bool, blind: bool) -> Trajectory:
        estimate = self.estimate
        go = False
        if blind or self._fold_goal is not None:
            body.halt()
        elif heard and estimate:
            speed = math.hypot(*(estimate.velocity @ estimate.rotation - body.velocity)[:2])
            pushed = speed > _PUSHED * math.sqrt(GRAVITY * self.gait.height)
            go = self._twist != STILL or pushed
        if go:
            body.aim(_NEUTRAL)
        elif self._pose is not None and not blind:
            if not np.array_equal(body.aim(self._pose), self._pose):
                self._say("the body pose asked for is out of reach; going as far as it can")
            self._pose = None
        body.advance(dt)

        done = not heard and body.time_to_go() < 1e-4
        self._load = min(max(self._load + (-dt if done else dt) / _LOAD_TIME, 0.0), 1.0)
        weight = body.up() * self.legs.robot.mass * GRAVITY * self._load
        feet = body.feet(0.0)[0]
        trajectory = self._stream.follow(body, self._forces(feet, np.ones(4), weight, np.zeros(3)))
        if go and estimate and body.time_to_go() < 0.1:
            self._motion = Trot(self.gait, feet, estimate)
        elif done and self._load == 0.0:
            self._motion = None
        return trajectory

    def _trot(self, trot: Trot, dt: float, heard: bool) -> Trajectory:
        estimate = self.estimate
        if estimate and self._now - min(estimate.time, self._estimator.imu_time) > _FRESH_TIME:
            estimate = None
        trot.advance(self._now, dt, self._twist if heard else STILL, estimate)
        self._load = min(self._load + dt / _LOAD_TIME, 1.0)
        weight = self.legs.robot.mass * GRAVITY * self._load
        feet = trot.feet(_FORCE_LEAD)[0]
        push = self._forces(
            feet, trot.loads(_FORCE_LEAD), np.array([0.0, 0.0, weight]), trot.torque * weight
        )
        trajectory = self._stream.follow(trot, push)
        if trot.finished:
            self._motion = BodyPose(self.legs, trot.feet(0.0)[0], self.gait.center_of_mass)
        return trajectory

    def _forces(self, feet: Array, loads: Array, force: Array, torque: Array) -> Array:
        return forces.share(feet - self.gait.center_of_mass, loads, force, torque, self.gait.height)
