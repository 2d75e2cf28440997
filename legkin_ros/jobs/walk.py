"""Walking: a `Walker`'s trajectories streamed to the loop, and a walk for a given time."""

import math

from legkin_ros.control.goals import GoalError, GoalKind, GoalReason, GoalState
from legkin_ros.control.link import Job, LoopLink
from legkin_ros.errors import LegkinError
from legkin_ros.jobs.goal import Goal, claim, usable_status
from legkin_ros.walking.gait import STILL, Twist
from legkin_ros.walking.walker import Walker

MAX_SECONDS = 3600.0
STANDING_TIME = 2.0  # s before a first walk, in which the gyro's bias is learnt
_UNANSWERED = 30  # trajectories, of which the follower must have taken one
_START_TIME, _HALT_TIME = 1.0, 10.0  # s that a walker is given to start, and to stand again


class WalkDriver:
    """Streams `walker`'s trajectories to the loop behind `link`, as one goal for each spell.

    Its owner feeds the walker's senses, and calls `step` about every `walker.PERIOD`.
    """

    def __init__(self, link: LoopLink, walker: Walker) -> None:
        self.link, self.walker = link, walker
        self.loss: GoalError | None = None  # what last took the legs away
        self._joints = walker.legs.indices.ravel().tolist()
        self._tag = ""
        self._sent = 0
        self._first_step = math.inf

    def obstacle(self) -> str:
        """Why the legs are not to be had now; empty if they are."""
        try:
            others = usable_status(self.link).running_tags(self._joints) - {self._tag}
        except GoalError as error:
            return str(error)
        return next((f"busy: {GoalKind.of(tag).description} has the joints" for tag in others), "")

    def step(self, now: float) -> None:
        """Step the walker at `now`, in seconds on the loop's clock, and send what it makes."""
        link, walker = self.link, self.walker
        self._first_step = min(self._first_step, now)
        try:
            self._check_hold()
            status = usable_status(link)
        except GoalError as error:
            self._tag, self.loss = "", error
            walker.abort(now, str(error))
            return
        if trajectory := walker.step(now, self.obstacle() or status.position):
            if not self._tag:
                self._tag, self._sent = GoalKind.WALK.new_tag(), 0
            link.send(trajectory, self._tag, now)
            self._sent += 1

    def walk(self, goal: Goal, twist: Twist, seconds: float) -> Job[None]:
        """The job of walking at `twist` for so many `seconds`, and coming to a stand."""
        link, walker = self.link, self.walker
        if not all(map(math.isfinite, (twist.forward, twist.sideways, twist.yaw_rate))):
            raise LegkinError(f"a velocity must be finite, not {twist}")
        if not 0.1 <= seconds <= MAX_SECONDS:
            raise LegkinError(f"a walk lasts 0.1 to {MAX_SECONDS:.0f} s, not {seconds:g}")
        status = yield from claim(link, goal, self._joints)
        if obstacle := self.obstacle():
            raise GoalError(GoalReason.BUSY, obstacle)
        goal.state, goal.duration, self.loss = GoalState.RUNNING, seconds, None
        start = max(status.time, min(self._first_step, status.time) + STANDING_TIME)
        while (now := link.status.time) < start + seconds and not goal.cancel_requested:
            self._check_walk()
            if now >= start:
                walker.drive(now, twist)
                goal.progress = (now - start) / seconds
            if now > start + _START_TIME and not walker.active:
                cause = walker.sensor_fault or "it is not standing; call home first"
                raise GoalError(GoalReason.NOT_READY, f"the robot does not walk: {cause}")
            yield
        walker.drive(now, STILL)
        goal.state = GoalState.SETTLING
        while walker.active or self._tag:
            self._check_walk()
            if link.status.time > now + _HALT_TIME:
                raise GoalError(GoalReason.NOT_ARRIVED, "the robot does not come to a stand")
            yield
        self._check_walk()
        if goal.cancel_requested:
            raise GoalError(GoalReason.CANCELLED, "cancelled")

    def _check_walk(self) -> None:
        if self.walker.fallen:
            raise GoalError(GoalReason.NOT_ARRIVED, f"{self.link.robot.name} has fallen")
        if self.loss:
            raise self.loss

    def _check_hold(self) -> None:
        """Raise a GoalError if the legs have been lost."""
        if not self._tag or self.link.trouble:
            return
        report = self.link.goals.get(self._tag)
        if report is None:
            if self._sent > _UNANSWERED:
                message = "the follower does not have the walk's trajectories; was it restarted?"
                raise GoalError(GoalReason.NOT_READY, message)
        elif report.state is GoalState.RUNNING:
            return  # one that came too late does no harm while another is being followed
        elif report.cut_short:
            raise GoalError(report.reason, f"the walk was {report.message}")
        elif not self.walker.active:
            self._tag = ""
        elif report.refusal:
            raise GoalError(GoalReason.LATE, f"a trajectory was refused: {report.refusal}")
