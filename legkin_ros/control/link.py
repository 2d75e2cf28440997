"""The seam between jobs and the control loop, wherever that runs."""

from collections.abc import Callable, Generator, Mapping
from typing import Protocol, TypeVar

from legkin_ros.control.admission import Admitted
from legkin_ros.control.clock import ClockPace
from legkin_ros.control.goals import GoalReport
from legkin_ros.control.plant import State
from legkin_ros.control.setpoints import Setpoint
from legkin_ros.control.status import LoopStatus
from legkin_ros.errors import JobError
from legkin_ros.model.parts import Servo
from legkin_ros.model.robot import Robot
from legkin_ros.motion.trajectory import Trajectory

Result = TypeVar("Result")
# Work that yields whenever it has to wait for news from the loop, and in the end returns a result.
Job = Generator[None, None, Result]


class LoopLink(Protocol):
    """What a job may do with the loop: in this process, in the servos' own, or over ROS."""

    robot: Robot
    listeners: list[Callable[[State], None]]  # each is given every reading that arrives
    pace: ClockPace

    @property
    def status(self) -> LoopStatus:
        """The latest. Raises a GoalError if there has been none."""

    @property
    def goals(self) -> Mapping[str, GoalReport]:
        """Those of `status`, more cheaply."""

    @property
    def state(self) -> State | None:
        """The latest reading, if this link gets any."""

    @property
    def age(self) -> float:
        """The seconds on the loop's clock since `status` was true."""

    @property
    def trouble(self) -> str:
        """Why the loop cannot be reached or trusted now; empty if it can."""

    def refresh(self) -> Job[None]:
        """Wait for a status that is newer than this call, or until that has taken too long."""

    def send(self, trajectory: Trajectory, tag: str, start: float | None = None) -> None:
        """Offer a trajectory of the goal `tag`, from `start` on the loop's clock or from now.

        The answer comes in `goals`.
        """

    def cancel(self, tag: str) -> None:
        """Brake the goal `tag` along its path, and take no more of it."""


class ControlLoop(LoopLink, Protocol):
    """The loop as its owner has it. The methods are `Controller`'s, but raise no refusals."""

    @property
    def period(self) -> float:
        """Seconds from one cycle to the next."""

    @property
    def servos(self) -> tuple[Servo, ...]:
        """What is known of each joint's servo."""

    def enable(self) -> None:
        """Switch on where the robot is. Raises a JobError if that is not safe."""

    def stop(self) -> None:
        """Stop at once, and void all that was sent before. Any thread may call it."""

    def relax(self) -> None:
        """As `stop`, but take the torque off."""

    def take(self, admitted: Admitted, tag: str, start: float | None) -> None:
        """As `send`, for an outsider's trajectory that has been checked. A refusal is logged."""

    def refuse(self, tag: str, error: JobError) -> None:
        """Report that a trajectory of the goal `tag` was turned away before it got here."""

    def send_setpoint(self, setpoint: Setpoint) -> None:
        """Follow a setpoint, if the robot is enabled."""

    def limit_effort(self, joint: int, effort: float | None) -> None:
        """Bound the effort of the joint with this index, in N·m or N; None lifts the bound."""

    def wait(self, seconds: float) -> None:
        """Let the loop run for up to so many seconds, and take in its news."""
