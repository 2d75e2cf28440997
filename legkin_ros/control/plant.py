"""The seam between the follower and what it drives: a simulator or servo buses.

Arrays follow `Robot.joint_names`, in the URDF's units and signs.
"""

from typing import NamedTuple, Protocol

from legkin_ros.control.clock import Clock
from legkin_ros.control.faults import Fault
from legkin_ros.model.parts import Servo
from legkin_ros.model.transforms import Array


class State(NamedTuple):
    """One fresh reading of every joint. An effort that the servos cannot measure is NaN."""

    time: float  # on the plant's clock
    position: Array
    velocity: Array
    effort: Array


class Command(NamedTuple):
    """Goals for every servo. One that takes only a position ignores the other two."""

    position: Array
    velocity: Array
    effort: Array


class Plant(Protocol):
    """Each cycle is one `read` and then, only while enabled, one `write`.

    A plant of real servos also has `watchdog`, the seconds that the host may stall; `limits`,
    the least and greatest positions that the servos allow; and `abort`, its stop for a fault.
    One that is `simulated` need not be read in every cycle. After `enable`, `kept_squeezing` may
    say for each joint whether it has a bound on its effort, and has pressed on since the stop.
    """

    @property
    def clock(self) -> Clock:
        """The time that readings are stamped with, and that the loop waits on."""

    @property
    def period(self) -> float:
        """Seconds from one cycle to the next."""

    @property
    def servos(self) -> tuple[Servo, ...]:
        """What is known of each joint's servo, which decides how the follower compensates it."""

    @property
    def has_feedback(self) -> bool:
        """False if `read` only repeats the last command."""

    @property
    def active_fault(self) -> Fault | None:
        """The fault whose message `fault` is."""

    @property
    def fault(self) -> str:
        """Why the plant cannot run now, naming the joint or port; empty while it can.

        A plant that finds a fault stops itself, and stays stopped once the cause has gone.
        """

    def read(self) -> State | None:
        """The joints now, or None if this cycle brought no fresh reading."""

    def write(self, command: Command) -> None:
        """Send every servo its goal."""

    def set_gains(self, kp: Array | None, kd: Array | None) -> None:
        """Change the impedance servos' gains until a stop; None stands for the profile's."""

    def limit_effort(self, joint_index: int, effort: float | None) -> None:
        """Bound one joint's effort, in N·m or N; None lifts the bound."""

    def enable(self) -> State:
        """Switch the servos on where they are, and return that pose.

        Raises:
            JobError: with the reason, if that would not be safe.
        """

    def stop(self) -> None:
        """Hold, damp or go limp at once, and stay so until `enable`. Never raises."""

    def relax(self) -> None:
        """Take the torque off every servo, until `enable`. Never raises."""

    def close(self) -> None:
        """Stop, and let go of ports and windows."""
