"""Walking: a `Walker`'s trajectories streamed to the loop, and a walk for a given time."""

import math
from collections import deque
from collections.abc import Callable

from legkin_ros.control.goals import GoalError, GoalKind, GoalReason, GoalState
from legkin_ros.control.link import Job, LoopLink
from legkin_ros.control.status import LoopStatus
from legkin_ros.errors import LegkinError
from legkin_ros.jobs.goal import Goal, claim, usable_status
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.walking.gait import STILL, Gait, Twist
from legkin_ros.walking.walker import Walker

MAX_SECONDS = 3600.0
STANDING_TIME = 2.0  # s before a first walk, in which the gyro's bias is learnt
_UNANSWERED = 30  # trajectories, of which the follower must have taken one
_START_TIME, _HALT_TIME = 1.0, 10.0  # s that a walker is given to start, and to stand again
_LONGEST_TURN = 0.05  # s


def check_walk(gait: Gait, twist: Twist, seconds: float) -> None:
    """Raise a LegkinError unless `gait` can be asked to go at `twist` for so many `seconds`."""
    if not all(map(math.isfinite, (twist.forward, twist.sideways, twist.yaw_rate))):
        raise LegkinError(f"a velocity must be finite, not {twist}")
    if impossible := gait.cannot(twist):
        raise LegkinError(f"{impossible}; leave that part of the velocity out")
    if not 0.1 <= seconds <= MAX_SECONDS:
        raise LegkinError(f"a walk lasts 0.1 to {MAX_SECONDS:.0f} s, not {seconds:g}")


class WalkDriver:
    """Streams `walker`'s trajectories to the loop behind `link`, as one goal for each spell.

    Its owner feeds the walker's senses, and calls `step` about every `walker.PERIOD`. A
    rehearsal holds each trajectory back for `delay` steps, as the way between nodes would.

    Only a balanced trot has to keep to the clock. The trajectories of any other gait start when
    they arrive, so a late one is a pause and not a failure.
    """

    def __init__(self, link: LoopLink, walker: Walker, delay: int = 0) -> None:
        self.link, self.walker, self.delay = link, walker, delay
        self._on_the_way: deque[tuple[float, Trajectory | None]] = deque()
        self.loss: GoalError | None = None  # what last took the legs away
        self._joints = walker.legs.indices.ravel().tolist()
        self._tag = ""
        self._sent = 0
        self._first_step = math.inf

    def obstacle(self) -> str:
        """Why the legs are not to be had now; empty if they are."""
        try:
            return self._busy(usable_status(self.link))
        except GoalError as error:
            return str(error)

    def step(self, now: float) -> None:
        """Step the walker at `now`, in seconds on the loop's clock, and send what it makes."""
        link, walker = self.link, self.walker
        self._first_step = min(self._first_step, now)
        try:
            self._check_hold()
            status = usable_status(link)
        except GoalError as error:
            self._tag, self.loss = "", error
            self._on_the_way.clear()
            walker.abort(now, str(error))
            return
        self._on_the_way.append((now, walker.step(now, self._busy(status) or status.position)))
        while len(self._on_the_way) > self.delay:
            start, trajectory = self._on_the_way.popleft()
            if trajectory:
                if not self._tag:
                    self._tag, self._sent = GoalKind.WALK.new_tag(), 0
                link.send(trajectory, self._tag, start if walker.gait.closed_loop else None)
                self._sent += 1

    def walk(
        self, goal: Goal, twist: Twist, seconds: float, watch: Callable[[float], None]
    ) -> Job[None]:
        """The job of walking at `twist` for so many `seconds`, and coming to a stand.

        From the start until the robot stands, `watch` is given the seconds since the start.
        """
        link, walker = self.link, self.walker
        check_walk(walker.gait, twist, seconds)
        status = yield from claim(link, goal, self._joints)
        if busy := self._busy(status):
            raise GoalError(GoalReason.BUSY, busy)
        goal.state, goal.duration, self.loss = GoalState.RUNNING, seconds, None
        ready = min(self._first_step, status.time) + STANDING_TIME - 1e-6
        while (start := link.status.time) < ready and not goal.cancel_requested:
            self._check_walk()
            yield
        walker.drive(start, STILL)  # after a stop, that is what lets it go on
        now, idle = start, 0.0
        while not goal.cancel_requested:
            last, now = now, link.status.time
            watch(time := round(now - start, 6))
            self._check_walk()
            if time >= seconds:
                break
            # A stall of the computer is no time in which it could have set off.
            idle = 0.0 if walker.active else idle + min(now - last, _LONGEST_TURN)
            if idle > _START_TIME:
                cause = walker.sensor_fault or "it is not standing; call home first"
                raise GoalError(GoalReason.NOT_READY, f"the robot does not walk: {cause}")
            walker.drive(now, twist)
            goal.progress = time / seconds
            yield
        walker.drive(now := link.status.time, STILL)
        goal.state, deadline = GoalState.SETTLING, now + _HALT_TIME + 3 * walker.gait.period
        while walker.active or self._tag:
            yield
            watch((now := link.status.time) - start)
            self._check_walk()
            if now > deadline:
                raise GoalError(GoalReason.NOT_ARRIVED, "the robot does not come to a stand")
        if goal.cancel_requested:
            raise GoalError(GoalReason.CANCELLED, "cancelled")

    def _busy(self, status: LoopStatus) -> str:
        others = status.running_tags(self._joints) - {self._tag}
        return next((f"busy: {GoalKind.of(tag).description} has the joints" for tag in others), "")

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
