"""The walking controller: sensors and commands in, short trajectories out."""

import logging
import math

import numpy as np
from pydantic import ValidationError

from legkin_ros.control.compensation import Dynamics
from legkin_ros.control.imu import Imu
from legkin_ros.control.plant import State
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.model.profile.gait import GaitSettings
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import GRAVITY, Array
from legkin_ros.model.yaml_sections import describe
from legkin_ros.motion.body_pose import BodyPose, lowest_standing_height, lying_height
from legkin_ros.motion.legs import Legs
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.walking import forces, kernels
from legkin_ros.walking.commands import Commands
from legkin_ros.walking.drift import Drift
from legkin_ros.walking.estimator import Estimate
from legkin_ros.walking.gait import STILL, Gait, Twist
from legkin_ros.walking.gait_choice import gait_for, reports_torques
from legkin_ros.walking.ground import is_slope
from legkin_ros.walking.senses import Senses
from legkin_ros.walking.sit_stand import SitStand
from legkin_ros.walking.stepper import Stepper
from legkin_ros.walking.stream import HALT_TIME, TIMES, Stream

log = logging.getLogger(__name__)

PERIOD = 0.01  # s between steps
_LONGEST_STEP = 0.08  # s: after a longer stall the legs have stopped, so the gait waits too
_STALL_TIME = 0.15  # s without a step, after which a trot is well into its halt
_PAUSE_TIME = 0.5  # s for which a gait without feedback, which has no halt, may just pause
_TIME_JUMP = 0.25  # s backwards that mean a simulator was started again
_LOAD_TIME = 0.15  # s in which the weight is taken over from the servos' springs, or handed back
_PUSHED = 0.15  # a speed over √(g·height) that a standing robot must step to catch
_AT_EASE = 0.03  # and one under which it is standing still
_GUARD_TIME = 0.5  # s that an idle robot must have stood still, before it will catch a push
_REPEAT_TIME = 2.0  # s that a trouble must have been gone to be reported anew
_FALLEN = "the robot has fallen"


class Walker:
    """Idle until it is given a command or is pushed, and idle again once that is dealt with.

    Call `step` about every `PERIOD`. All times are in seconds, on the sensors' clock.

    Args:
        dynamics: the robot's `InverseDynamics`. With it, and with speeds and efforts given to
            `sense_joints`, the feet feel for the ground; without, they land by the clock.
    """

    def __init__(self, robot: Robot, dynamics: Dynamics | None = None) -> None:
        self.legs = Legs(robot)
        self._dynamics = dynamics if reports_torques(robot) else None
        self._settings = self._fitted = robot.profile.gait
        self.gait = gait_for(self.legs)
        self._lying = self.legs.ik(self.legs.feet_at(lying_height(self.legs)), self.legs.home)[0]
        kernels.compile_all()
        self._restart()

    def _restart(self) -> None:
        self._senses = Senses(self.legs, self._dynamics)
        self._senses.imu_expected = self._settings.imu
        self.drift = Drift()
        self._commands = Commands()
        self._stream = Stream(self.legs, self.legs.home)
        self._motion: Stepper | BodyPose | SitStand | None = None
        self._last_stand: BodyPose | None = None
        self._now = -math.inf
        self._load = 0.0
        self._blinded = False  # since the present walk began
        self._at_ease = 0.0  # s for which it has stood idle and still
        self._halting_until = -math.inf
        self._said: dict[str, float] = {}

    @property
    def settings(self) -> GaitSettings:
        """The profile's `gait` section, as `set_gait` has changed it."""
        return self._settings

    @property
    def active(self) -> bool:
        """Whether it has the legs, to walk, pose, lie down or stand up."""
        return self._motion is not None

    @property
    def trot(self) -> Stepper | None:
        """The steps that it is taking now, in whichever gait."""
        return self._motion if isinstance(self._motion, Stepper) else None

    @property
    def estimate(self) -> Estimate | None:
        """Where it believes the robot to be; None until its sensors have been heard."""
        return self._senses.estimate

    @property
    def fallen(self) -> bool:
        """Whether the IMU shows a tilt past 50°."""
        return self._senses.fallen

    @property
    def sensor_fault(self) -> str:
        """Why its sensors do not allow it to walk; empty if they do."""
        return self._senses.fault

    def set_gait(self, **settings: object) -> None:
        """Change keys of the profile's `gait` section; None gives a key back to the profile.

        Height, lift and speeds change in mid-walk. For another kind of gait the robot puts its
        feet down, and sets off again. Raises LegkinError, and changes nothing, if it cannot be.
        """
        own = self.legs.robot.profile.gait.model_dump()
        changes = {key: own.get(key) if value is None else value for key, value in settings.items()}
        try:
            wanted = GaitSettings.model_validate(self._settings.model_dump() | changes)
        except ValidationError as error:
            raise LegkinError(f"gait: {describe(error, GaitSettings)}") from None
        self._fit_gait(wanted)
        self._settings, self._senses.imu_expected = wanted, wanted.imu

    def sense_imu(self, imu: Imu, link: str = "") -> None:
        """Take a reading along the axes of `link`. Raises LegkinError unless it is on the trunk."""
        self._senses.add_imu(imu, link)

    def sense_joints(
        self, time: float, q: Array, velocity: Array | None = None, effort: Array | None = None
    ) -> None:
        """Take a reading in rad, rad/s and N·m. Each array has a row for each leg."""
        trust = self.trot.trust(time - self._now) if self.trot else None
        self._senses.add_joints(time, q, trust, velocity, effort)
        if self.estimate:
            self.drift.update(self.estimate, self.gait, trust is not None)

    def sense_state(self, state: State) -> None:
        """As `sense_joints`, from a reading of all the robot's joints."""
        legs = self.legs.indices
        self.sense_joints(
            state.time, state.position[legs], state.velocity[legs], state.effort[legs]
        )

    def drive(self, now: float, twist: Twist) -> None:
        """Walk at this velocity, or the nearest that the legs allow, for the next half second."""
        values = twist.forward, twist.sideways, twist.yaw_rate
        if not all(map(math.isfinite, values)):
            raise LegkinError(f"a velocity must be finite, not {values}")
        gait = self.gait
        if impossible := gait.cannot(twist):
            self._say(f"{impossible}; that part of the velocity is left out")
        elif gait.limit(twist) != twist:
            self._say(
                "the velocity asked for is beyond the legs; going slower on the same path "
                f"(a {gait.kind}, at most {gait.max_forward:.3g} m/s forward: {gait.limited_by})"
            )
        self._commands.ask_twist(now, twist)

    def pose(self, now: float, pose: Array) -> None:
        """Once standing, hold x, y, z, roll, pitch and yaw from the home pose, within reach."""
        if not np.isfinite(pose).all():
            raise LegkinError(f"a body pose must be finite, not {tuple(pose.tolist())}")
        self._commands.ask_pose(now, pose)

    def stand_up(self) -> None:
        """Go slowly to the home pose. Raises JobError if the robot cannot move now."""
        self._ask_posture(self.legs.home)

    def lie_down(self) -> None:
        """Come to a stand, then fold the legs. Raises JobError if the robot cannot move now."""
        self._ask_posture(self._lying)

    def abort(self, now: float, reason: str) -> None:
        """Instead of a step: let go of the legs, and ignore commands until they have paused."""
        self._tick(now)
        self._hinder(reason)
        self._motion, self._at_ease = None, 0.0
        self._commands.cancel()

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
            self._motion = self._commands.posture = None
            self._at_ease = 0.0
        else:
            self._hinder(blind)
            if self.active or blind or now < self._halting_until:
                self._at_ease = 0.0
            elif self._commands.any(now):
                self._take_over(command[self.legs.indices])
            else:
                self._guard(dt, command[self.legs.indices])
        if not self.active:
            self._commands.expire(now)
        if self._motion is None or dt <= 0:
            return None

        twist = None if blind else self._commands.twist(now)
        if isinstance(self._motion, Stepper):
            self._blinded |= bool(blind)
            return self._walk(self._motion, dt, twist or STILL)
        if isinstance(self._motion, BodyPose):
            return self._stand(self._motion, dt, twist, bool(blind))
        q, velocities = self._motion.advance(dt)
        if self._motion.finished or blind:
            self._motion = None
        return self._stream.joints(TIMES, q, velocities, np.zeros_like(q))

    def footwork(self) -> tuple[Array, list[Array]]:
        """In `odom`: the feet that stand, and the curve of each that swings. Empty while idle."""
        estimate, steps = self.estimate, self.trot
        if estimate is None or not self.active:
            return np.empty((0, 3)), []
        feet = estimate.position + estimate.feet
        if steps is None:
            return feet, []
        paths = [estimate.position + path @ estimate.rotation.T for path in steps.swing_paths(12)]
        return feet[steps.loads(0.0) > 0], paths

    def _tick(self, now: float) -> float:
        if now < self._now - _TIME_JUMP:
            self._restart()
        last, self._now = self._now, now
        dt = min(now - last, _LONGEST_STEP)
        self._senses.tick(now, dt)
        if self._settings.imu is None and self._senses.has_imu == (self._fitted.imu is False):
            if not self._senses.has_imu:
                self._say("no imu is heard, so it walks open loop; gait.imu says if it has one")
            self._fit_gait(self._settings)
        steps = self.trot
        if steps and steps.gait.closed_loop and self._senses.numb:
            self._say(
                "joint_states come too late to feel for the ground, so it takes low steps, for a "
                "flat floor only; is the computer too busy?"
            )
        if steps and now - last > (_STALL_TIME if steps.gait.closed_loop else _PAUSE_TIME):
            kind = steps.gait.kind
            self._say(f"the {kind} has halted: its steps were held up; is the computer too busy?")
            # By then the halt is over, and the follower has said where it left the legs.
            self._motion, self._halting_until = None, last + 2 * HALT_TIME
        return dt

    def _fit_gait(self, settings: GaitSettings) -> None:
        if settings.imu is None and not self._senses.has_imu:
            settings = settings.model_copy(update={"imu": False})
        if settings != self._fitted:
            self.gait, self._fitted = gait_for(self.legs, settings), settings

    def _hinder(self, reason: str) -> None:
        if reason and (self.active or self._commands.any(self._now)):
            self._say(f"not walking: {reason}")

    def _say(self, message: str) -> None:
        self._said = {m: time for m, time in self._said.items() if self._now - time < _REPEAT_TIME}
        if message not in self._said:
            log.warning("%s", message)
        self._said[message] = self._now

    def _ask_posture(self, goal: Array) -> None:
        if self.sensor_fault or self.fallen:
            raise JobError(self.sensor_fault or _FALLEN)
        self._commands.posture, self._commands.pose = goal, None

    def _is_low(self, feet: Array) -> bool:
        return self.legs.height(feet) < 0.98 * lowest_standing_height(self.legs)

    def _is_standing(self, feet: Array) -> bool:
        astray = np.hypot(*(feet - self.legs.home_feet)[:, :2].T) > 0.8 * self.legs.reach
        return not (self._is_low(feet) or astray.any())

    def _guard(self, dt: float, q: Array) -> None:
        """While idle: step if the robot, having stood still, is pushed."""
        estimate = self.estimate
        if estimate is None or not self.gait.closed_loop:
            return
        speed = math.hypot(*estimate.velocity[:2].tolist()) / self.gait.pace
        if not estimate.contacts.any():  # somebody has picked it up
            self._at_ease = 0.0
        elif speed < _AT_EASE:
            self._at_ease += dt
        elif speed > _PUSHED:
            feet = self.legs.fk(q).positions
            if self._at_ease > _GUARD_TIME and self._is_standing(feet):
                self._stream, self._load = Stream(self.legs, q), 0.0
                self._set_off(feet, estimate)
            self._at_ease = 0.0

    def _take_over(self, q: Array) -> None:
        legs, commands = self.legs, self._commands
        feet = legs.fk(q).positions
        self._stream, self._load = Stream(legs, q), 0.0
        if commands.posture is not None:
            # A robot that has sunk onto its knees would topple if it rose before its feet were
            # under it.
            tuck = self._is_low(feet) and np.abs(q - self._lying).max() > 0.02
            poses = [q, self._lying, commands.posture] if tuck else [q, commands.posture]
            self._motion, commands.posture = SitStand(legs, np.array(poses)), None
        elif commands.locked:
            self._say("not walking: it was stopped; pause the commands or send zero to go on")
        elif not self._is_standing(feet):
            self._say("not walking: the robot is not standing; call stand_up first")
        else:
            self._motion = self._stand_on(feet)

    def _stand_on(self, feet: Array) -> BodyPose:
        """On uneven ground the robot must keep the stance that it has."""
        last, estimate = self._last_stand, self.estimate
        if last and not last.on_level and np.abs(last.feet(0.0)[0] - feet).max() < 0.005:
            return last
        assert estimate is not None
        sloping = self.gait.closed_loop and is_slope(estimate.feet, self.gait.height)
        attitude = estimate.rotation if sloping else None
        self._last_stand = BodyPose(self.legs, feet, self.gait.center_of_mass, attitude)
        return self._last_stand

    def _starting_pose(self) -> Array:
        """A gait that cannot catch itself must start with its weight between its feet."""
        pose = np.zeros(6)
        if not self.gait.closed_loop:
            pose[:2] = (self.legs.home_feet - self.gait.stance).mean(axis=0)[:2]
        return pose

    def _set_off(self, feet: Array, estimate: Estimate) -> None:
        self._motion, self._blinded = Stepper(self.legs, self.gait, feet, estimate), False

    def _stand(self, body: BodyPose, dt: float, twist: Twist | None, blind: bool) -> Trajectory:
        estimate, commands, gait = self.estimate, self._commands, self.gait
        pushed = False
        if estimate and gait.closed_loop and not blind:
            speed = math.hypot(*(estimate.velocity @ estimate.rotation - body.velocity)[:2])
            pushed = speed > _PUSHED * gait.pace
        go = twist is not None and gait.limit(twist) != STILL
        if blind or commands.posture is not None:
            body.halt()
        elif go:
            body.aim(self._starting_pose())
        elif commands.pose is not None:
            if not np.array_equal(body.aim(commands.pose), commands.pose):
                self._say("the body pose asked for is out of reach; going as far as it can")
            commands.pose = None
        body.advance(dt)

        done = twist is None and body.time_to_go() < 0.002
        self._load = min(max(self._load + (-dt if done else dt) / _LOAD_TIME, 0.0), 1.0)
        feet, loads = body.feet(0.0)[0], np.ones(self.legs.count)
        support = forces.share(
            feet - gait.center_of_mass, loads, body.up(), np.zeros(3), gait.height
        )
        trajectory = self._stream.follow(body, support * self._weight())
        # Feet that a halt has left wide apart would be dragged if it rose before it stepped.
        ready = body.time_to_go() < 0.1 or (gait.closed_loop and body.splay > 0.2 * gait.height)
        if estimate and ((pushed and commands.posture is None) or (go and ready)):
            self._set_off(feet, estimate)
        elif done and self._load == 0.0:
            self._motion = None
        return trajectory

    def _walk(self, steps: Stepper, dt: float, twist: Twist) -> Trajectory:
        if _alike(steps.gait, self.gait):
            steps.gait = self.gait
        # After a gap in the readings, odom is no longer the frame that the footholds are in.
        if self._blinded or steps.gait is not self.gait:
            twist = STILL
        estimate = None if self._blinded else self._senses.fresh_estimate
        steps.advance(self._now, dt, self.gait.limit(twist), estimate)
        self._load = min(self._load + dt / _LOAD_TIME, 1.0)
        trajectory = self._stream.follow(steps, steps.support() * self._weight(), steps.halt())
        if steps.finished:
            attitude = None if steps.on_level else steps.rotation
            stand = BodyPose(self.legs, steps.feet(0.0)[0], self.gait.center_of_mass, attitude)
            self._motion = self._last_stand = stand
        return trajectory

    def _weight(self) -> float:
        """What the servos are told to carry, in N."""
        return self.legs.robot.mass * GRAVITY * self._load


def _alike(first: Gait, second: Gait) -> bool:
    """Whether one can take over from the other in mid-stride."""
    return (first.kind, first.closed_loop) == (second.kind, second.closed_loop)
