"""What the control loop says about each goal: who sent it, how far it is, and why it ended.

A goal's identity is its tag. Our jobs tag each goal as "kind:serial". Any other text, the empty
one too, is an outsider's.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from uuid import uuid4

from legkin_ros.errors import JobError


class GoalKind(StrEnum):
    """Who sent a goal, which decides what may interrupt it."""

    MOVE = "move"
    TARGETS = "targets"
    DRAW = "draw"
    WALK = "walk"
    FOLLOW = "follow"
    HOME = "home"
    GRIP = "grip"
    OUTSIDE = ""

    @classmethod
    def of(cls, tag: str) -> "GoalKind":
        """The kind that `tag` names."""
        name, colon, _ = tag.partition(":")
        return _KINDS.get(name, cls.OUTSIDE) if colon or tag == cls.HOME else cls.OUTSIDE

    def new_tag(self) -> str:
        """An identity for one goal of this kind."""
        return f"{self}:{uuid4().hex[:8]}"

    @property
    def owns_joints(self) -> bool:
        """Whether it keeps its joints from our other planned jobs until it ends."""
        return self in (GoalKind.DRAW, GoalKind.WALK)

    @property
    def planned(self) -> bool:
        """Whether our planners timed it. The loop looks harder at any other trajectory."""
        return self not in (GoalKind.FOLLOW, GoalKind.OUTSIDE)

    @property
    def description(self) -> str:
        """As a message names it."""
        return _DESCRIPTIONS.get(self, "another trajectory")


_KINDS = {kind.value: kind for kind in GoalKind}
_DESCRIPTIONS = {
    GoalKind.MOVE: "a move",
    GoalKind.TARGETS: "streamed targets",
    GoalKind.DRAW: "a drawing",
    GoalKind.WALK: "a walk",
    GoalKind.HOME: "homing",
    GoalKind.GRIP: "a move of the jaws",
}


class GoalState(StrEnum):
    """A goal goes down this list, and ends in exactly one of the last four."""

    PENDING = "pending"  # the loop has not taken it yet
    RUNNING = "running"  # moving, or waiting for its stamp
    SETTLING = "settling"  # the command is at its end, and the joints are catching up
    SUCCEEDED = "succeeded"  # the robot has arrived, by its own readings
    CANCELLED = "cancelled"
    FAILED = "failed"
    REFUSED = "refused"  # nothing has moved

    @property
    def done(self) -> bool:
        """Whether the goal has ended."""
        return self not in (GoalState.PENDING, GoalState.RUNNING, GoalState.SETTLING)


class GoalReason(StrEnum):
    """Why a goal did not succeed."""

    NONE = ""
    INVALID = "invalid"  # the request or its trajectory is unfit
    NO_PATH = "no_path"  # the planner found no way there
    NOT_READY = "not_ready"  # the loop is silent, or cannot be trusted
    DISABLED = "disabled"
    BUSY = "busy"  # a drawing or a walk has the joints
    LATE = "late"  # it reached the loop too late to be followed
    REPLACED = "replaced"
    STOPPED = "stopped"
    FAULT = "fault"
    CANCELLED = "cancelled"
    OFF_PATH = "off_path"  # by its readings, the robot has left the tolerance of its path
    NOT_ARRIVED = "not_arrived"  # by its readings, the robot is not where it should be


class GoalError(JobError):
    """A goal was refused, or ended without succeeding. `reason` is the code for a program."""

    def __init__(self, reason: GoalReason, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    def __reduce__(self) -> tuple[type["GoalError"], tuple[GoalReason, str]]:
        return GoalError, (self.reason, str(self))


@dataclass(frozen=True, slots=True)
class GoalReport:
    """The loop's word on one goal.

    Attributes:
        state: how far it is.
        reason: why it ended, unless it succeeded.
        message: the same for a person.
        refusal: why its last refused trajectory was refused. Its others may have been taken.
        delay: the seconds for which stalls of the loop have paused it.
    """

    state: GoalState
    reason: GoalReason = GoalReason.NONE
    message: str = ""
    refusal: str = ""
    delay: float = 0.0

    @property
    def cut_short(self) -> bool:
        """Whether it was taken, and then ended without succeeding."""
        return self.state in (GoalState.CANCELLED, GoalState.FAILED)


def check_free(running_tags: Iterable[str], tag: str) -> None:
    """Raise a GoalError if the goal `tag` must wait for those that are running on its joints.

    Homing and outsiders never wait, so that a user can always take over.
    """
    if GoalKind.of(tag) not in (GoalKind.HOME, GoalKind.OUTSIDE):
        for other in running_tags:
            if other != tag and (kind := GoalKind.of(other)).owns_joints:
                raise GoalError(GoalReason.BUSY, f"busy: {kind.description} has the joints")


def most_wanted(tags: Iterable[str], count: int) -> list[str]:
    """The `count` of these ended goals, oldest first, that are most worth remembering.

    An owner's report is what keeps it from taking its joints back, and our other jobs wait for
    theirs, so a flood from outside must push neither out. The newest is always kept.
    """
    kept = list(tags)
    while len(kept) > count:
        kinds = map(GoalKind.of, kept[:-1])
        ranks = [(kind.owns_joints, kind is not GoalKind.OUTSIDE) for kind in kinds]
        del kept[ranks.index(min(ranks))]
    return kept
