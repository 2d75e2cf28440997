"""The walking controller: sensors and wishes in, short trajectories out."""

import logging
import math

import numpy as np

from legkin_ros.control.imu import Imu
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import GRAVITY, Array
from legkin_ros.motion.body_pose import BodyPose, lowest_standing_height, lying_height
from legkin_ros.motion.legs import Legs
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.walking import forces
from legkin_ros.walking.estimator import Estimate
from legkin_ros.walking.fold import Fold
from legkin_ros.walking.gait import STILL, Twist, gait_for
from legkin_ros.walking.rotations import UP
from legkin_ros.walking.senses import Senses
from legkin_ros.walking.stream import HALT_TIME, TIMES, Stream
from legkin_ros.walking.trot import Trot
from legkin_ros.walking.wishes import Wishes

log = logging.getLogger(__name__)

PERIOD = 0.01  # s between steps
_LONGEST_STEP = 0.08  # s: after a longer stall the legs have stopped, so the gait waits too
_STALL_TIME = 0.15  # s without a step, after which a trot is well into its halt
_TIME_JUMP = 0.25  # s backwards that mean a simulator was started again
_LOAD_TIME = 0.15  # s in which the weight is taken over from the servos' springs, or handed back
_FORCE_LEAD = 0.015  # s by which the follower's ramp of effort trails a switch of feet
_PUSHED = 0.15  # a speed over √(g·height) that a standing robot must step to catch
_REPEAT_TIME = 2.0  # s that a trouble must have been gone to be reported anew
_NEUTRAL = np.zeros(6)
_FALLEN = "the robot has fallen"


class Walker:
    """Idle until it is given a wish, and idle again once that is carried out.

    Call `step` about every `PERIOD`. All times are on the sensors' clock.
    """

    def __init__(self, robot: Robot) -> None:
        self.legs = Legs(robot)
        self.gait = gait_for(self.legs)
        self._lying = self.legs.ik(self.legs.feet_at(lying_height(self.legs)), self.legs.home)[0]
        self._restart()

    def _restart(self) -> None:
        self._senses = Senses(self.legs)
        self._wishes = Wishes()
        self._stream = Stream(self.legs, self.legs.home)
        self._motion: Trot | BodyPose | Fold | None = None
        self._now = -math.inf
        self._load = 0.0
        self._halting_until = -math.inf
        self._said: dict[str, float] = {}

    @property
    def active(self) -> bool:
        return self._motion is not None

    @property
    def trot(self) -> Trot | None:
        return self._motion if isinstance(self._motion, Trot) else None

    @property
    def estimate(self) -> Estimate | None:
        return self._senses.estimate

    @property
    def fallen(self) -> bool:
        return self._senses.fallen

    @property
    def sensor_fault(self) -> str:
        return self._senses.fault

    def sense_imu(self, imu: Imu, link: str = "") -> None:
        """Take a reading along the axes of `link`. Raises LegkinError unless it is on the trunk."""
        self._senses.add_imu(imu, link)

    def sense_joints(self, time: float, q: Array) -> None:
        """`q` has a row for each leg."""
        self._senses.add_joints(time, q, self.trot.trust(time - self._now) if self.trot else None)

    def drive(self, now: float, twist: Twist) -> None:
        """Trot at this velocity, or the nearest that the legs allow, for the next half second."""
        values = twist.forward, twist.sideways, twist.yaw_rate
        if not all(map(math.isfinite, values)):
            raise LegkinError(f"a velocity must be finite, not {values}")
        limited = self.gait.limit(twist)
        if limited != twist:
            self._say("the velocity asked for is beyond the legs; going slower on the same path")
        self._wishes.ask_twist(now, limited)

    def pose(self, now: float, pose: Array) -> None:
        """Once standing, hold x, y, z, roll, pitch and yaw from the home pose, within reach."""
        if not np.isfinite(pose).all():
            raise LegkinError(f"a body pose must be finite, not {tuple(pose.tolist())}")
        self._wishes.ask_pose(now, pose)

    def stand_up(self) -> None:
        """Go slowly to the home pose. Raises JobError if the robot cannot move now."""
        self._ask_fold(self.legs.home)

    def lie_down(self) -> None:
        """Come to a stand, then fold the legs. Raises JobError if the robot cannot move now."""
        self._ask_fold(self._lying)

    def abort(self, now: float, reason: str) -> None:
        """Instead of a step: let go of the legs, and ignore commands until they have paused."""
        self._tick(now)
        self._hinder(reason)
        self._motion = None
        self._wishes.cancel()

    def step(self, now: float, command: Array | str) -> Trajectory | None:
        """The trajectory to start at `now`, or None while idle.

        `command` is the follower's present command or, if the legs are not to be had, why not.
        """
        dt = self._tick(now)
        blind = self.sensor_fault
        if self.fallen and not blind:
            self.abort(now, _FALLEN)
            return None
        if isinstance(command, str):
            self._hinder(command)
            self._motion = self._wishes.fold = None
        else:
            self._hinder(blind)
            ready = not (self.active or blind or now < self._halting_until)
            if ready and self._wishes.any(now):
                self._take_over(command[self.legs.indices])
        if not self.active:
            self._wishes.expire(now)
        if self._motion is None or dt <= 0:
            return None

        twist = None if blind else self._wishes.twist(now)
        if isinstance(self._motion, Trot):
            return self._trot(self._motion, dt, twist or STILL)
        if isinstance(self._motion, BodyPose):
            return self._stand(self._motion, dt, twist, bool(blind))
        q, velocities = self._motion.advance(dt)
        if self._motion.finished or blind:
            self._motion = None
        return self._stream.joints(TIMES, q, velocities, np.zeros_like(q))

    def footwork(self) -> tuple[Array, list[Array]]:
        """In `odom`: the feet that stand, and the curve of each that swings. Empty while idle."""
        estimate, trot = self.estimate, self.trot
        if estimate is None or not self.active:
            return np.empty((0, 3)), []
        feet = estimate.position + estimate.feet
        if trot is None:
            return feet, []
        paths = [estimate.position + path @ estimate.rotation.T for path in trot.swing_paths(12)]
        return feet[trot.loads(0.0) > 0], paths

    def _tick(self, now: float) -> float:
        if now < self._now - _TIME_JUMP:
            self._restart()
        last, self._now = self._now, now
        dt = min(now - last, _LONGEST_STEP)
        self._senses.tick(now, dt)
        if self.trot and now - last > _STALL_TIME:
            self._say("the trot has halted: its steps were held up; is the computer too busy?")
            # By then the halt is over, and the follower has said where it left the legs.
            self._motion, self._halting_until = None, last + 2 * HALT_TIME
        return dt

    def _hinder(self, reason: str) -> None:
        if reason and (self.active or self._wishes.any(self._now)):
            self._say(f"not walking: {reason}")

    def _say(self, message: str) -> None:
        self._said = {m: time for m, time in self._said.items() if self._now - time < _REPEAT_TIME}
        if message not in self._said:
            log.warning("%s", message)
        self._said[message] = self._now

    def _ask_fold(self, goal: Array) -> None:
        if self.sensor_fault or self.fallen:
            raise JobError(self.sensor_fault or _FALLEN)
        self._wishes.fold, self._wishes.pose = goal, None

    def _take_over(self, q: Array) -> None:
        legs, wishes = self.legs, self._wishes
        feet = legs.fk(q).positions
        self._stream, self._load = Stream(legs, q), 0.0
        low = legs.height(feet) < 0.98 * lowest_standing_height(legs)
        if wishes.fold is not None:
            # A robot that has sunk onto its knees would topple if it rose before its feet were
            # under it.
            tuck = low and np.abs(q - self._lying).max() > 0.02
            poses = [q, self._lying, wishes.fold] if tuck else [q, wishes.fold]
            self._motion, wishes.fold = Fold(legs, np.array(poses)), None
        elif wishes.locked:
            self._say("not walking: it was stopped; pause the commands or send zero to go on")
        elif low or np.linalg.norm(feet - legs.home_feet, axis=1).max() > 0.7 * legs.longest:
            self._say("not walking: the robot is not standing; call stand_up first")
        else:
            self._motion = BodyPose(legs, feet, self.gait.center_of_mass)

    def _stand(self, body: BodyPose, dt: float, twist: Twist | None, blind: bool) -> Trajectory:
        estimate, wishes = self.estimate, self._wishes
        assert estimate is not None
        speed = math.hypot(*(estimate.velocity @ estimate.rotation - body.velocity)[:2])
        pushed = speed > _PUSHED * math.sqrt(GRAVITY * self.gait.height)
        go = twist is not None and (twist != STILL or pushed)
        if blind or wishes.fold is not None:
            body.halt()
        elif go:
            body.aim(_NEUTRAL)
        elif wishes.pose is not None:
            if not np.array_equal(body.aim(wishes.pose), wishes.pose):
                self._say("the body pose asked for is out of reach; going as far as it can")
            wishes.pose = None
        body.advance(dt)

        done = twist is None and body.time_to_go() < 0.002
        self._load = min(max(self._load + (-dt if done else dt) / _LOAD_TIME, 0.0), 1.0)
        feet = body.feet(0.0)[0]
        trajectory = self._stream.follow(
            body, self._forces(feet, np.ones(4), body.up(), np.zeros(3))
        )
        if go and body.time_to_go() < 0.1:
            self._motion = Trot(self.gait, feet, estimate)
        elif done and self._load == 0.0:
            self._motion = None
        return trajectory

    def _trot(self, trot: Trot, dt: float, twist: Twist) -> Trajectory:
        trot.advance(self._now, dt, twist, self._senses.fresh_estimate)
        self._load = min(self._load + dt / _LOAD_TIME, 1.0)
        feet, loads = trot.feet(_FORCE_LEAD)[0], trot.loads(_FORCE_LEAD)
        support = self._forces(feet, loads, UP, trot.torque)
        trajectory = self._stream.follow(trot, support, trot.halt())
        if trot.finished:
            self._motion = BodyPose(self.legs, trot.feet(0.0)[0], self.gait.center_of_mass)
        return trajectory

    def _forces(self, feet: Array, loads: Array, up: Array, torque: Array) -> Array:
        """`torque` is per newton of weight."""
        shares = forces.share(feet - self.gait.center_of_mass, loads, up, torque, self.gait.height)
        return shares * (self.legs.robot.mass * GRAVITY * self._load)
