"""The control loop's state machine, and the status that it reports."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum

from legkin_ros.control.faults import Fault
from legkin_ros.control.goals import GoalError, GoalReason, GoalReport, most_wanted
from legkin_ros.model.transforms import Array


class LoopEvent(StrEnum):
    """What can change the loop's state."""

    ENABLE = "enable"
    STOP = "stop"
    RELAX = "relax"
    FAULT = "fault"
    TRAJECTORY = "trajectory"
    SETPOINT = "setpoint"


class LoopState(StrEnum):
    """The loop starts stopped. It writes to the servos in the last two states only."""

    STOPPED = "stopped"
    RELAXED = "relaxed"  # the torque is off
    FAULTED = "faulted"
    FOLLOWING = "following"  # a trajectory, or holding the end of the last one
    COMMANDED = "commanded"  # by a stream of setpoints

    @property
    def enabled(self) -> bool:
        """Whether the robot takes goals."""
        return self is LoopState.FOLLOWING or self is LoopState.COMMANDED

    def after(self, event: LoopEvent) -> "LoopState":
        """The state that `event` leads to."""
        return _TRANSITIONS[self].get(event, self)


_DISABLED = {LoopEvent.ENABLE: LoopState.FOLLOWING, LoopEvent.RELAX: LoopState.RELAXED}
_ENABLED = {
    LoopEvent.STOP: LoopState.STOPPED,
    LoopEvent.RELAX: LoopState.RELAXED,
    LoopEvent.FAULT: LoopState.FAULTED,
    LoopEvent.TRAJECTORY: LoopState.FOLLOWING,
    LoopEvent.SETPOINT: LoopState.COMMANDED,
}
# An event that a state does not list leaves it as it is.
_TRANSITIONS = {
    LoopState.STOPPED: _DISABLED | {LoopEvent.FAULT: LoopState.FAULTED},
    LoopState.RELAXED: _DISABLED,
    LoopState.FAULTED: _DISABLED,
    LoopState.FOLLOWING: _ENABLED,
    LoopState.COMMANDED: _ENABLED,
}


def disabled_error(fault: Fault | None) -> GoalError:
    """The refusal of a robot that is not enabled, and that `fault` may have stopped."""
    cause = f" ({fault})" if fault else ""
    return GoalError(GoalReason.DISABLED, f"the robot is disabled{cause}; enable it first")


def lately(goals: Mapping[str, GoalReport]) -> tuple[dict[str, str], dict[str, str]]:
    """Of these goals, the last eight with a refusal and the last eight cut short, with why."""
    refused = {tag: report.refusal for tag, report in goals.items() if tag and report.refusal}
    dropped = {tag: report.message for tag, report in goals.items() if tag and report.cut_short}
    return (
        {tag: refused[tag] for tag in most_wanted(refused, 8)},
        {tag: dropped[tag] for tag in most_wanted(dropped, 8)},
    )


@dataclass(frozen=True, slots=True, eq=False)
class LoopStatus:
    """All that a job knows of the loop. Sequences follow `Robot.joint_names`.

    Attributes:
        time: s, on the loop's clock.
        position: the present command before feed-forward, in rad or m.
        velocity: its rate, in rad/s or m/s.
        state: of the state machine.
        fault: why the robot cannot run, or what stopped it if it has not been enabled since.
        last_stop: when it was last stopped, for whatever reason, by `time.time`; or 0.
        has_feedback: False if readings only repeat the command.
        tags: of the goal that has each joint, or had it last.
        running: whether a trajectory has each joint, or is waiting to.
        goals: the goals under way and the last few that ended, by their tags.
    """

    time: float
    position: Array
    velocity: Array
    state: LoopState
    fault: Fault | None
    last_stop: float
    has_feedback: bool
    tags: tuple[str, ...]
    running: tuple[bool, ...]
    goals: Mapping[str, GoalReport]

    def running_tags(self, joints: Collection[int]) -> set[str]:
        """The goals whose trajectories have any of these joints, given by their indices."""
        return {self.tags[joint] for joint in joints if self.running[joint]}
