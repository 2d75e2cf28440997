"""The one control loop: a follower on a plant, under the rules of enabling, goals and faults."""

import logging
import math
import time
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from legkin_ros.control.admission import Admitted, admit
from legkin_ros.control.caution import unlimited_joints, with_cautious_limits, within_range
from legkin_ros.control.compensation import Compensation, Dynamics
from legkin_ros.control.faults import Fault, FaultKind
from legkin_ros.control.follower import Follower
from legkin_ros.control.goal_table import GoalTable
from legkin_ros.control.goals import GoalError, GoalKind, GoalReason, GoalReport, check_free
from legkin_ros.control.plant import Command, Plant, State
from legkin_ros.control.setpoints import COMMAND_TIMEOUT, Setpoint, SetpointTracker
from legkin_ros.control.spline import EFFORT, POSITION, VELOCITY
from legkin_ros.control.status import LoopEvent, LoopState, LoopStatus, disabled_error, lately
from legkin_ros.errors import JobError
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.rest import homing
from legkin_ros.motion.trajectory import Trajectory

_JITTER = 0.02  # s that a cycle may be late, and the motion still keep to the clock
_LATE_PIECE = 0.05  # s by which a piece of a drawing may miss its stamp
_log = logging.getLogger(__name__)


class Controller:
    """What `connect`, the command line and the nodes all drive. It starts disabled.

    Args:
        robot: the model that goals refer to.
        plant: a simulator or servo buses. All times are seconds on its clock.
        dynamics: the robot's inverse dynamics, for the feed-forward.
        feed_forward: compensate servo lag and inertia, besides gravity.
    """

    def __init__(
        self, robot: Robot, plant: Plant, dynamics: Dynamics, *, feed_forward: bool = True
    ) -> None:
        self._watchdog: float = getattr(plant, "watchdog", math.inf)  # only servos have one
        on_servos = self._watchdog < math.inf
        if on_servos and (names := unlimited_joints(robot)):
            _log.warning(
                "no speed limit is known for %s, so it moves cautiously; give limits.velocity in "
                "the profile", ", ".join(names),
            )  # fmt: skip
        self._model = robot = with_cautious_limits(robot) if on_servos else robot
        self.plant = plant
        self.loop_state = LoopState.STOPPED
        self.enabled = False
        self.last_stop = 0.0  # by the system clock, which other computers share
        self.state: State | None = None  # the last fresh reading
        self._goals = GoalTable(robot)
        self._clock = plant.clock
        self._dynamics, self._feed_forward = dynamics, feed_forward
        self.follower = Follower(robot, robot.home_q, self, cautious=on_servos)
        self._fit_to_plant()
        self._tracker: SetpointTracker | None = None
        self._soft_cycles = 0  # until the gains of a stream that has ended are put back
        self._cancelling: set[str] = set()
        self._resting: Command | None = None
        self._at_stop: tuple[Array, Array] | None = None  # the command, and its contact effort
        self._last_fault: Fault | None = None
        self._commanded_at = self._clock.now()  # with any stall since then left out
        self._stalled = 0.0  # s since the last command, if the robot was moving
        self._was_moving = False

    @property
    def active_fault(self) -> Fault | None:
        """The plant's fault, or the one that stopped it if it has not been enabled since."""
        return self._plant_fault() or self._last_fault

    @property
    def fault(self) -> str:
        """The message of `active_fault`, or an empty string."""
        return self.plant.fault or str(self._last_fault or "")

    @property
    def running(self) -> bool:
        """Whether a trajectory is under way, or waiting for its start."""
        return not self.follower.idle

    @property
    def goals(self) -> Mapping[str, GoalReport]:
        """The goals under way and the last few that ended, by their tags."""
        return self._goals.reports

    @property
    def refused(self) -> dict[str, str]:
        """The last few tags with a trajectory that was not taken, and why."""
        return lately(self.goals)[0]

    @property
    def dropped(self) -> dict[str, str]:
        """The last few tags that were taken but did not succeed, and why."""
        return lately(self.goals)[1]

    @property
    def command(self) -> Array:
        """Where the joints are told to be now, before feed-forward."""
        return self.present()[0]

    def present(self) -> tuple[Array, Array]:
        """The present command's positions and velocities."""
        now = self._now()
        self.follower.advance(now)
        knot = self._tracker.at_own_gains() if self._tracker else self.follower.sample(now)
        return knot[POSITION], knot[VELOCITY]

    def status(self) -> LoopStatus:
        """Everything that a job needs to know, as it is now."""
        present, follower = self.present(), self.follower
        return LoopStatus(
            self._clock.now(),
            *present,
            self.loop_state,
            self.active_fault,
            self.last_stop,
            self.plant.has_feedback,
            tuple(follower.tags),
            tuple(follower.running),
            self.goals,
        )

    def enable(self) -> None:
        """Switch on and hold the measured pose. It resumes nothing, but jaws keep their grip.

        Raises:
            JobError: during a fault, or if the plant finds it unsafe.
        """
        if self.plant.fault:
            raise GoalError(GoalReason.FAULT, f"cannot enable: {self.plant.fault}")
        if not self.enabled:
            position = self.plant.enable().position
            self._fit_to_plant()
            effort = np.zeros(len(position))
            if self._at_stop:
                squeezing = getattr(self.plant, "kept_squeezing", False)
                position, effort = np.where(squeezing, self._at_stop, (position, effort))
            self._hold(position, effort)
            self._last_fault, self._commanded_at = None, self._clock.now()
            self._enter(LoopEvent.ENABLE)

    def stop(self, fault: Fault | str = "") -> None:
        """End every goal, and take no other until `enable`. A `fault` is shown until then."""
        halt = self.plant.stop
        if isinstance(fault, Fault):
            self._last_fault, halt = fault, getattr(self.plant, "abort", halt)
        elif fault:
            self._last_fault = Fault(FaultKind.PROGRAM, "", fault)
        self._halt(LoopEvent.FAULT if fault else LoopEvent.STOP, halt)

    def relax(self) -> None:
        """As `stop`, but take the torque off. Readings go on."""
        self._halt(LoopEvent.RELAX, self.plant.relax)

    def drop(self, position: Array, reason: str) -> None:
        """End every goal with the message `reason`, and make `position` the command."""
        self._goals.end_all(GoalReason.STOPPED, reason)
        self._end_setpoints()
        self._hold(position)
        self._at_stop = None

    def home(self) -> float:
        """Start the slow move to the home pose, and return the seconds that it will take."""
        trajectory = homing(self.robot, *self.present())
        self.submit(trajectory, GoalKind.HOME.value)
        return trajectory.duration

    def submit(self, trajectory: Trajectory, tag: str = "", start: float | None = None) -> None:
        """Check a trajectory and `take` it.

        Raises:
            JobError: if it is refused; the running motion then goes on.
        """
        try:
            self._check_open(tag)
            admitted = admit(self.robot, trajectory, planned=GoalKind.of(tag).planned)
        except JobError as error:
            raise self.refuse(tag, error) from None
        self.take(admitted, tag, start)

    def take(self, admitted: Admitted, tag: str = "", start: float | None = None) -> None:
        """Follow a checked trajectory of the goal `tag`, from `start` or from now.

        Raises:
            JobError: if it is refused; the running motion then goes on.
        """
        now, follower, kind = self._now(), self.follower, GoalKind.of(tag)
        follower.advance(now)
        report = self.goals[tag] if self._goals.is_underway(tag) else None
        # Pieces that are stamped ahead belong to one timeline, which a stall has put off.
        ahead = start is not None and (kind is GoalKind.DRAW or (not kind.planned and start > now))
        if start is not None and ahead and report:
            start += report.delay
        try:
            self._check_open(tag)
            joints = admitted.joints.tolist()
            check_free({follower.tags[j] for j in joints if follower.running[j]}, tag)
            if kind is GoalKind.DRAW and start is not None:
                self._check_piece(self.goals.get(tag), now - start)
            if self._tracker:
                follower.hold(self.command)
            follower.take(admitted, now, tag, start)
        except JobError as error:
            raise self.refuse(tag, error) from None
        self._end_setpoints()
        self._cancelling.discard(tag)
        self._goals.accept(tag, admitted.joints, keep_delay=ahead)
        follower.advance(now)
        self._resting = None

    def refuse(self, tag: str, error: JobError) -> GoalError:
        """Note that a trajectory of the goal `tag` was refused, and return the error to raise."""
        reason = error.reason if isinstance(error, GoalError) else GoalReason.INVALID
        self._goals.refuse(tag, reason, str(error))
        return GoalError(reason, f"trajectory refused: {error}")

    def cancel(self, tag: str) -> None:
        """Brake the goal `tag` along its path. It ends once the command is at rest."""
        now = self._now()
        self.follower.advance(now)
        if tag in self._goals.settling:
            self._goals.end(tag, GoalReason.CANCELLED, "cancelled")
        elif self._goals.is_underway(tag):
            self._cancelling.add(tag)
            self.follower.brake(tag, now)
        elif tag in self.goals:  # it has ended, but may have been replaced on only some joints
            self.follower.brake(tag, now)
        else:  # it may still be on its way
            self._goals.refuse(tag, GoalReason.CANCELLED, "cancelled")

    def send_setpoint(self, setpoint: Setpoint) -> None:
        """Follow a setpoint in place of any goal. The next is due within `COMMAND_TIMEOUT`.

        Raises:
            JobError: if the robot is disabled.
        """
        if not self.enabled:
            raise disabled_error(self.active_fault)
        if self._tracker is None:
            position, velocity = self.present()
            self._goals.end_all(GoalReason.REPLACED, "replaced by a joint command")
            self._hold(position)
            self._tracker = SetpointTracker(self.robot, self.plant.servos, position, velocity)
            self._soft_cycles = 0
            self._enter(LoopEvent.SETPOINT)
        self.plant.set_gains(*self._tracker.take(setpoint, self._clock.now()))

    def limit_effort(self, joint: int, effort: float | None) -> None:
        """Bound the effort of the joint with this index, in N·m or N; None lifts the bound.

        A joint with a bound may be held up, as a gripper's is, and its goals still succeed.
        """
        self.plant.limit_effort(joint, effort)
        self._goals.excused[joint] = effort is not None

    def cycle(self) -> State | None:
        """Read the joints and command them once. Returns the reading, if there is a fresh one."""
        return self._act(self.plant.read())

    def _act(self, state: State | None) -> State | None:
        plant = self.plant
        if state is not None:
            self.state = state
        if not self.enabled:
            if state is not None:
                self._hold(state.position)
            return state
        now = self._now()
        if fault := self._plant_fault() or self._own_fault(now):
            self.stop(fault)
            return state
        self._commanded_at, self._stalled = now, 0.0
        if self._soft_cycles:
            self._soft_cycles -= 1
            if not self._soft_cycles:
                plant.set_gains(None, None)
        plant.write(self._resting or self._next_command(now))
        if self._goals.settling and state is not None:
            goal = self.follower.sample(now)[POSITION]
            self._goals.settle(state, goal, self._compensation.correcting)
        return state

    def run(
        self, seconds: float | None = None, observe: Callable[[State], None] | None = None
    ) -> None:
        """Cycle for so many `seconds` or, by default, until the trajectory has ended.

        `observe` is given each fresh reading.

        Raises:
            JobError: if a fault stops the robot.
        """
        clock, period, follower = self._clock, self.plant.period, self.follower
        due = clock.now()
        end = math.inf if seconds is None else due + seconds - 1e-9
        # A reading is a seventh of a simulated cycle's cost, so one that nobody needs is left out.
        sparing = seconds is not None and not observe and getattr(self.plant, "simulated", False)
        while due < end and (seconds is not None or not follower.idle):
            was_enabled = self.enabled
            unread = sparing and due + period < end and was_enabled and not self._needs_readings()
            state = self._act(None) if unread else self.cycle()
            if state is not None and observe:
                observe(state)
            if was_enabled and not self.enabled:
                raise GoalError(*self._why_stopped())
            # After a stall, go on from now instead of catching up in a burst.
            due = max(due + period, clock.now())
            clock.sleep_until(due)

    def began(self, tag: str, joints: NDArray[np.intp]) -> None:
        """For the follower: a trajectory of the goal `tag` takes these joints."""
        if self._goals.settling:
            goal = self.follower.sample(self._clock.now())[POSITION]
            self._goals.hand_on(joints, self.state, goal, tag)

    def replaced(self, tag: str, by: str, carries_on: bool) -> None:
        """For the follower: the goal `tag` has lost joints to the goal `by`."""
        partly = " on some joints; its others carry on" if carries_on else ""
        message = f"replaced by {GoalKind.of(by).description}{partly}"
        self._goals.end(tag, GoalReason.REPLACED, message)

    def ran_out(self, tag: str) -> None:
        """For the follower: the last trajectory of the goal `tag` is over."""
        if tag in self._cancelling:
            self._cancelling.remove(tag)
            self._goals.end(tag, GoalReason.CANCELLED, "cancelled")
        else:
            self._goals.run_out(tag, self._clock.now())

    def _needs_readings(self) -> bool:
        return bool(self._goals.settling or self._tracker or not self._compensation.settled)

    def _fit_to_plant(self) -> None:
        """Only once they are enabled do servos tell their own limits, and a bus its rate."""
        plant, robot = self.plant, self._model
        if limits := getattr(plant, "limits", None):
            robot = within_range(robot, *limits)
        self.robot = self.follower.robot = robot
        self._longest_gap = plant.period + max(plant.period, _JITTER)
        self._compensation = Compensation(
            robot, plant.servos, plant.period, self._dynamics, self._feed_forward
        )

    def _now(self) -> float:
        """The time, once any stall since the last command has been taken out of the motion."""
        now = self._clock.now()
        if now - self._commanded_at > self._longest_gap:
            stall = now - self._commanded_at - self.plant.period
            self._commanded_at += stall
            self._stalled += stall * self._was_moving
            self._goals.delay(self.follower.pause(stall, now), stall)
        return now

    def _plant_fault(self) -> Fault | None:
        if not (message := self.plant.fault):
            return None
        # A user's own plant may have only the message.
        fault = getattr(self.plant, "active_fault", None)
        return fault or Fault(FaultKind.SERVO_ERROR, "", message)

    def _own_fault(self, now: float) -> Fault | None:
        if self._stalled > self._watchdog:
            return Fault(
                FaultKind.STALL,
                "",
                f"the computer stalled for {self._stalled:.1f} s while the robot was moving, "
                f"which is longer than the watchdog's {self._watchdog:g} s",
            )
        if self._tracker and now - self._tracker.heard > COMMAND_TIMEOUT:
            message = f"no joint command has come for {COMMAND_TIMEOUT} s"
            return Fault(FaultKind.COMMAND_TIMEOUT, "", message)
        return None

    def _check_open(self, tag: str) -> None:
        if not self.enabled:
            raise disabled_error(self.active_fault)
        kind, report = GoalKind.of(tag), self.goals.get(tag)
        if report is None or kind is GoalKind.OUTSIDE or tag == GoalKind.HOME:
            return
        # Its sender has not heard yet, and must not take the joints back.
        if report.reason is GoalReason.CANCELLED or (report.cut_short and kind.owns_joints):
            raise GoalError(report.reason, f"its job was {report.message}")

    @staticmethod
    def _check_piece(report: GoalReport | None, late: float) -> None:
        """After a gap the arm has lifted its pen, and would dash to catch up with the next."""
        if late > _LATE_PIECE:
            raise GoalError(GoalReason.LATE, f"a piece of it came {late:.2f} s late")
        if report and (report.refusal or report.state.done):
            raise GoalError(GoalReason.LATE, report.refusal or "it had already come to rest")

    def _enter(self, event: LoopEvent) -> None:
        self.loop_state = self.loop_state.after(event)
        self.enabled = self.loop_state.enabled

    def _halt(self, event: LoopEvent, halt_plant: Callable[[], None]) -> None:
        was_enabled = self.enabled
        self._enter(event)
        self.last_stop = time.time()
        try:
            halt_plant()
        finally:
            position, self._tracker = self.command, None
            if was_enabled:
                self._at_stop = position.copy(), self.follower.sample(self._now())[EFFORT]
            self._goals.end_all(*self._why_stopped())
            self._compensation.reset()
            self._hold(position)

    def _why_stopped(self) -> tuple[GoalReason, str]:
        reason = GoalReason.FAULT if self.fault else GoalReason.STOPPED
        return reason, f"stopped: {self.fault or 'on request'}"

    def _end_setpoints(self) -> None:
        if tracker := self._tracker:
            # No goal may leap, so a soft joint stays soft until its goal can have come to it.
            way = np.abs(tracker.at_own_gains() - tracker.knot)[POSITION]
            self._soft_cycles = 1 + int((way / self.robot.max_speed).max() / self.plant.period)
            self._tracker = None
            self._enter(LoopEvent.TRAJECTORY)

    def _hold(self, position: Array, effort: Array | float = 0.0) -> None:
        self.follower.hold(position, effort)
        self._cancelling.clear()
        self._resting, self._was_moving, self._stalled = None, False, 0.0

    def _next_command(self, now: float) -> Command:
        compensation, follower, state = self._compensation, self.follower, self.state
        if tracker := self._tracker:
            measured = state.position if state else tracker.knot[POSITION]
            knot = tracker.advance(self.plant.period, measured)
            return tracker.amended(compensation.command(knot.copy(), state), measured)
        ahead = now + compensation.lead
        follower.advance(ahead)
        command = compensation.command(follower.sample(ahead), state)
        self._was_moving = follower.moving
        if follower.idle and compensation.settled:
            self._resting = command
        return command
