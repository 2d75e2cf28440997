"""One follower on one plant, under the rules of enabling, stopping and faults."""

import math
from collections.abc import Callable

from legkin_ros.control.compensation import Compensation, Dynamics
from legkin_ros.control.follower import Follower
from legkin_ros.control.ownership import Reasons, busy, describe, owns
from legkin_ros.control.plant import Command, Plant, State
from legkin_ros.control.spline import POSITION, VELOCITY
from legkin_ros.errors import JobError
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.rest import homing
from legkin_ros.motion.trajectory import Trajectory


class Controller:
    """What the sim node, the hardware node and the command line all drive. It starts disabled."""

    def __init__(
        self, robot: Robot, plant: Plant, dynamics: Dynamics, *, feed_forward: bool = True
    ) -> None:
        self.robot = robot
        self.plant = plant
        self.follower = Follower(robot, robot.home_q)
        self.enabled = False
        self.state: State | None = None  # the last fresh reading
        self.refused = Reasons()
        self.dropped = Reasons()  # replaced or stopped before their end
        self._clock = plant.clock
        self._compensation = Compensation(robot, plant.servos, plant.period, dynamics, feed_forward)
        self._resting: Command | None = None
        self._last_fault = ""

    @property
    def fault(self) -> str:
        """The plant's fault, or the one that stopped it if it has not been enabled since."""
        return self.plant.fault or self._last_fault

    @property
    def running(self) -> bool:
        return not self.follower.idle

    @property
    def command(self) -> Array:
        """Where the joints are told to be now, before feed-forward."""
        return self.present()[0]

    def present(self) -> tuple[Array, Array]:
        """The present command's positions and velocities."""
        now = self._clock.now()
        self.follower.advance(now)
        knot = self.follower.sample(now)
        return knot[POSITION], knot[VELOCITY]

    def enable(self) -> None:
        """Switch on and hold the measured pose. It resumes nothing.

        Raises:
            JobError: during a fault, or if the plant finds it unsafe.
        """
        if self.plant.fault:
            raise JobError(f"cannot enable: {self.plant.fault}")
        if not self.enabled:
            self._hold(self.plant.enable().position)
            self.enabled = True
            self._last_fault = ""

    def stop(self, fault: str = "") -> None:
        """Drop the trajectory, and take no other until `enable`. `fault` is shown until then."""
        self.enabled = False
        self._last_fault = fault or self._last_fault
        self.plant.stop()
        self.drop(self.command, f"stopped: {self.fault or 'on request'}")

    def drop(self, position: Array, reason: str) -> None:
        """Drop every trajectory, and make `position` the command."""
        for tag in self.follower.running_tags(self.robot.joint_names):
            self.dropped.note(tag, reason)
        self._hold(position)

    def home(self) -> float:
        """Start the slow move to the home pose, and return the seconds that it will take."""
        trajectory = homing(self.robot, *self.present())
        self.submit(trajectory, "home")
        return trajectory.duration

    def submit(self, trajectory: Trajectory, tag: str = "", start: float | None = None) -> None:
        """Follow a trajectory from `start` on the plant's clock, or from now.

        Raises:
            JobError: if it is refused; the running motion then goes on.
        """
        running = self.follower.running_tags(trajectory.joint_names)
        try:
            if reason := self._objection(running, tag):
                raise JobError(reason)
            self.follower.submit(trajectory, self._clock.now(), tag, start)
        except JobError as error:
            self.refused.note(tag, str(error))
            raise JobError(f"trajectory refused: {error}") from None
        for other in running - {tag}:
            self.dropped.note(other, f"replaced by {describe(tag)}")
        self.dropped.pop(tag, None)
        self._resting = None

    def cycle(self) -> State | None:
        """Read the joints and command them once. Returns the reading, if there is a fresh one."""
        state = self.plant.read()
        if state is not None:
            self.state = state
        if not self.enabled:
            if state is not None:
                self._hold(state.position)
        elif self.plant.fault:
            self.stop(self.plant.fault)
        else:
            self.plant.write(self._resting or self._next_command())
        return state

    def run(
        self, seconds: float | None = None, observe: Callable[[State], None] | None = None
    ) -> None:
        """Cycle on the plant's clock for a time or, by default, until the trajectory has ended.

        Raises:
            JobError: if a fault stops the robot.
        """
        clock, period = self._clock, self.plant.period
        due = clock.now()
        end = math.inf if seconds is None else due + seconds - 1e-9
        while due < end and (seconds is not None or self.running):
            was_enabled = self.enabled
            state = self.cycle()
            if state is not None and observe:
                observe(state)
            if was_enabled and not self.enabled:
                raise JobError(f"stopped: {self.fault or 'on request'}")
            # After a stall, go on from now instead of catching up in a burst.
            due = max(due + period, clock.now())
            clock.sleep_until(due)

    def _objection(self, running: set[str], tag: str) -> str:
        if not self.enabled:
            cause = f" ({self.fault})" if self.fault else ""
            return f"the robot is disabled{cause}; enable it first"
        if owns(tag) and tag in self.dropped:
            # Its sender has not heard yet, and must not take the joints back.
            return f"its job was {self.dropped[tag]}"
        return busy(running, tag)

    def _hold(self, position: Array) -> None:
        self.follower.hold(position)
        self._resting = None

    def _next_command(self) -> Command:
        time = self._clock.now() + self._compensation.lead
        self.follower.advance(time)
        command = self._compensation.command(self.follower.sample(time))
        if self.follower.idle:
            self._resting = command
        return command
