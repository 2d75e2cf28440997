"""A job under way, as its caller holds it, and the steps that all jobs share."""

import time
from collections.abc import Callable, Collection
from typing import Any, Protocol, Self

from legkin_ros.control.goals import (
    GoalError,
    GoalKind,
    GoalReason,
    GoalReport,
    GoalState,
    check_free,
)
from legkin_ros.control.link import Job, LoopLink
from legkin_ros.control.status import LoopStatus, disabled_error
from legkin_ros.errors import JobError
from legkin_ros.motion.targets import RefusedError
from legkin_ros.motion.trajectory import Trajectory

ANSWER_TIME = 3.0  # s of real time for the loop to take or refuse a trajectory


class GoalDriver(Protocol):
    """Whoever steps a goal's job."""

    def finish(self, goal: "Goal", progress: Callable[[float], None] | None) -> None:
        """Return once the goal has ended, and tell `progress` the fraction done meanwhile."""

    def nudge(self, goal: "Goal") -> None:
        """Step the goal now."""


class Goal:
    """One motion, from its request to its end. It ends exactly once.

    Attributes:
        tag: its identity, which `controller_state` shows too.
        state: how far it is.
        reason: why it did not succeed, as a code.
        message: the same for a person.
        progress: the fraction that is done, from 0 to 1.
        duration: the seconds that its motion is planned to take.
        result: what the job returned.
        waiting_for: the layer whose pen a drawing waits for, until `proceed`; otherwise empty.
        holding: after a grip, whether the jaws met something; None if their servo cannot tell.
        requested: when it was asked for, by `time.time`. A stop after that voids it.
    """

    def __init__(
        self, kind: GoalKind, driver: GoalDriver | None = None, requested: float | None = None
    ) -> None:
        self.kind, self.tag = kind, kind.new_tag()
        self.state, self.reason, self.message = GoalState.PENDING, GoalReason.NONE, ""
        self.progress = self.duration = 0.0
        self.result: Any = None
        self.holding: bool | None = None
        self.error: BaseException | None = None
        self.cancel_requested, self.waiting_for = False, ""
        self.requested = time.time() if requested is None else requested
        self._driver = driver
        self._job: Job[Any] | None = None
        self._stepping = False  # a signal's handler may stop the robot in the middle of a step
        self._abandoned: GoalError | None = None

    def __repr__(self) -> str:
        return f"<Goal {self.tag} {self.state}{self.message and f': {self.message}'}>"

    @property
    def done(self) -> bool:
        """Whether it has ended, in whatever way."""
        return self.state.done

    def wait(self, progress: Callable[[float], None] | None = None) -> Self:
        """Wait until it has succeeded or been cancelled. `progress` is told the fraction done.

        It also returns when a drawing is `waiting_for` a pen.

        Raises:
            JobError: if it was refused, or has failed.
        """
        if self._driver:
            self._driver.finish(self, progress)
        if self.error:
            raise self.error
        return self

    def proceed(self) -> Self:
        """Say that the pen which a drawing is `waiting_for` has been put in."""
        self.waiting_for = ""
        return self

    def cancel(self) -> None:
        """Brake along the path, and leave the robot enabled. `wait` returns once it is at rest."""
        self.cancel_requested = True
        if self._driver:
            self._driver.nudge(self)

    def begin(self, job: Job[Any]) -> Self:
        """For a driver: give the goal its job, and take the first step."""
        self._job = job
        self.step()
        return self

    def step(self) -> None:
        """For a driver: let the job go on until it has to wait."""
        if self._job is None or self.done or self._stepping:
            return
        try:
            self._stepping = True
            next(self._job)
        except StopIteration as end:
            self.result, self.progress, self.state = end.value, 1.0, GoalState.SUCCEEDED
        except Exception as error:
            self._end(error)
        except BaseException:
            self._end(GoalError(GoalReason.STOPPED, "stopped: the program was interrupted"))
            raise
        finally:
            self._stepping = False
        if self._abandoned:
            self.abandon(self._abandoned)

    def abandon(self, error: GoalError) -> None:
        """For a driver: end the goal with `error`, once any step that it is taking is over."""
        if self._stepping:
            self._abandoned = error
        elif not self.done:
            self._end(error)
            if self._job:
                self._job.close()

    def _end(self, error: Exception) -> None:
        self.message, self.reason = str(error), GoalReason.INVALID
        if isinstance(error, GoalError | RefusedError):
            self.reason = error.reason if isinstance(error, GoalError) else GoalReason.NO_PATH
        if self.reason is GoalReason.CANCELLED:
            self.state = GoalState.CANCELLED
        else:
            self.error = error
            self.state = GoalState.REFUSED if self.state is GoalState.PENDING else GoalState.FAILED


def usable_status(link: LoopLink) -> LoopStatus:
    """The loop's status. Raises a GoalError if it would take no trajectory now."""
    if trouble := link.trouble:
        raise GoalError(GoalReason.NOT_READY, trouble)
    if not (status := link.status).state.enabled:
        raise disabled_error(status.fault)
    return status


def check_not_voided(status: LoopStatus, requested: float) -> None:
    """Raise a GoalError if the robot has been stopped since `requested`, by `time.time`."""
    # A stop that seems still to come is from before the clock was set back.
    if requested <= status.last_stop <= time.time():
        raise GoalError(GoalReason.STOPPED, "stopped: a stop came after the request")


def claim(link: LoopLink, goal: Goal, joints: Collection[int]) -> Job[LoopStatus]:
    """A fresh status in which `goal` may have the joints with these indices.

    So a goal sees what its sender did just before it, such as an `enable`.

    Raises:
        GoalError: if it may not, or if the robot has been stopped since it was asked for.
    """
    yield from link.refresh()
    if goal.cancel_requested:
        raise GoalError(GoalReason.CANCELLED, "cancelled")
    status = usable_status(link)
    check_not_voided(status, goal.requested)
    check_free(status.running_tags(joints), goal.tag)
    return status


def hand_over(
    link: LoopLink, goal: Goal, trajectory: Trajectory, start: float | None = None
) -> Job[None]:
    """Send the goal's first trajectory, and wait until the loop has taken it.

    It begins at `start`, in seconds on the loop's clock, or else at once.

    Raises:
        GoalError: if it has not, in which case it never will.
    """
    check_not_voided(link.status, goal.requested)  # a stop may have come while it was planned
    used_before = goal.tag in link.goals
    link.send(trajectory, goal.tag, start)
    for _ in range(2 * used_before):  # the first status may have left before the trajectory came
        yield from link.refresh()
    deadline = time.monotonic() + ANSWER_TIME
    while (report := link.goals.get(goal.tag)) is None:
        if time.monotonic() > deadline:
            yield from link.refresh()  # the answer may be waiting, if this process was held up
            if goal.tag not in link.goals:
                link.cancel(goal.tag)
                cause = link.trouble or "the follower did not answer"
                raise GoalError(GoalReason.NOT_READY, f"{cause}; the motion was withdrawn")
        else:
            yield
    if report.state is GoalState.REFUSED:
        raise GoalError(report.reason, f"the follower did not run it: {report.message}")
    goal.state = GoalState.RUNNING


def latest_report(link: LoopLink, goal: Goal) -> Job[GoalReport]:
    """The loop's word on a goal that it has taken.

    Raises:
        GoalError: if the goal was cut short, or the loop is lost.
    """
    if link.trouble:
        # After a stall of this process, the silence is noticed before the news is.
        yield from link.refresh()
        if link.trouble:
            raise GoalError(GoalReason.NOT_READY, link.trouble)
    if (report := link.goals.get(goal.tag)) is None:
        raise GoalError(GoalReason.NOT_READY, "the follower no longer has it; was it restarted?")
    if report.cut_short:
        raise GoalError(report.reason, report.message)
    return report


def arrival(link: LoopLink, goal: Goal, seconds: float) -> Job[None]:
    """Wait until the robot has arrived, which should take so many `seconds` from now.

    A cancel, or an error of the job's own, brakes it.

    Raises:
        GoalError: if it does not arrive.
    """
    began, before, braking = link.status.time, goal.progress, False
    try:
        while not (report := (yield from latest_report(link, goal))).state.done:
            goal.state = report.state
            done = (link.status.time - began - report.delay) / max(seconds, 1e-9)
            goal.progress = before + (1 - before) * min(max(done, 0.0), 1.0)
            if goal.cancel_requested and not braking:
                braking = True
                link.cancel(goal.tag)
            yield
    except JobError:
        if link.trouble:  # it must not go on unwatched, if it can still hear us
            link.cancel(goal.tag)
        raise
