"""A drawing: handed to the loop piece by piece, and watched until the pen is up again."""

import math
import time
from collections.abc import Callable

import numpy as np

from legkin_ros.control.goals import GoalError, GoalReason, GoalReport, GoalState
from legkin_ros.control.link import Job, LoopLink
from legkin_ros.control.plant import State
from legkin_ros.drawing.artwork import Layer
from legkin_ros.drawing.bookmark import Bookmark, Place
from legkin_ros.drawing.ink import Ink, InkRecorder
from legkin_ros.drawing.lead_in import lead_in, resting_pose
from legkin_ros.drawing.plan import Plan
from legkin_ros.drawing.result import DrawingResult
from legkin_ros.errors import JobError
from legkin_ros.jobs.draw_pieces import BRAKE_DELAY, START_DELAY, Drawing
from legkin_ros.jobs.goal import ANSWER_TIME, Goal, arrival, claim, hand_over, latest_report
from legkin_ros.model.transforms import Array

_INK_PERIOD = 0.1  # s from one look at the ink to the next
_SAVE_PERIOD = 1.0  # s of real time from one bookmark to the next
# The pen may trail by a slow servo's lag, and be off by its play: this share of the arm's length.
_LAG, _PLAY = 0.15, 0.05


class DrawJob:
    """Draws `plan` as `goal`, on the loop behind `link`. Its job is `run`.

    However that ends, the goal's `result` is then a `DrawingResult`, unless it was refused.

    Args:
        simulated: whether the robot is, since a rehearsal has a bookmark of its own.
        truth: gives all the joints' true positions, to judge the ink by in place of the readings.
        show: is given each stretch of ink, which is then not kept for the result.
    """

    def __init__(
        self,
        link: LoopLink,
        goal: Goal,
        plan: Plan,
        *,
        simulated: bool,
        truth: Callable[[], Array] | None = None,
        show: Callable[[Ink], None] | None = None,
    ) -> None:
        self._link, self._goal, self._plan, self._truth = link, goal, plan, truth
        self._stretches: list[Ink] = []
        self._show = show or self._stretches.append
        self._bookmark, self._saved = Bookmark(plan.arm, plan.whole, simulated), time.monotonic()
        self._drawing: Drawing | None = None
        self._joints = plan.arm.indices
        self._fastest = 0.0  # m/s that the pen has been asked for
        self._finished = False

    def run(self) -> Job[DrawingResult]:
        """From wherever the arm is to the end of the plan. A cancel brakes and lifts the pen."""
        link, goal = self._link, self._goal
        status = yield from claim(link, goal, self._joints)
        rest = resting_pose(self._plan.arm, status.position, status.velocity)
        self._plan = self._plan.adapted(link.robot, rest)
        self._recorder, goal.duration = InkRecorder(self._plan), self._plan.duration
        self._measured = bool(self._truth or status.has_feedback)
        link.listeners.append(self._record)
        try:
            yield from self._draw_with_each_pen()
            self._finished = True
        except JobError as error:
            yield from self._lift_pen()
            if where := self._conclude().where:
                error.args = (f"{error}; it stopped in {where}, and can be resumed",)
            raise
        except (Exception, KeyboardInterrupt, SystemExit):
            yield from self._lift_pen()
            raise
        finally:
            link.listeners.remove(self._record)
            result = goal.result or self._conclude()
        return result

    def _draw_with_each_pen(self) -> Job[None]:
        since = 0.0
        yield from self._go_to(since)
        for until, layer in self._plan.pen_changes:
            yield from self._draw(since, until)
            yield from self._wait_for_pen(layer)
            yield from self._go_to(since := until)
        yield from self._draw(since, None)
        yield from arrival(self._link, self._goal, 0.0)
        if self._measured and (failure := self._recorder.failure()):
            raise GoalError(GoalReason.NOT_ARRIVED, failure)

    def _go_to(self, moment: float) -> Job[None]:
        """Take the joints, and bring them to rest where the plan has them at that time."""
        link, goal, joints = self._link, self._goal, self._joints
        status = yield from claim(link, goal, joints)
        start = status.position.copy()
        start[joints] = self._plan.joints(np.array([moment]))[0]
        if moment and np.abs(status.position - start).max() > 1e-6:
            raise GoalError(GoalReason.REPLACED, "the arm was moved while it waited for a pen")
        way = lead_in(self._plan.arm, status.position, status.velocity, start, link.pace.ahead)
        yield from hand_over(link, goal, way)
        while True:
            report = yield from self._report()
            status = link.status
            off = np.abs([status.position - start, status.velocity])[:, joints].max()
            if goal.cancel_requested:
                raise GoalError(GoalReason.CANCELLED, "cancelled")
            if report.state is not GoalState.RUNNING:
                raise GoalError(GoalReason.LATE, "the drawing lost its joints before it began")
            if off <= 1e-6:
                return
            yield

    def _draw(self, since: float, until: float | None) -> Job[None]:
        """The plan from one time to another, at both of which the arm is at rest."""
        link, goal, looked = self._link, self._goal, -math.inf
        start = self._now() + min(START_DELAY * link.pace.factor, link.pace.ahead / 2) - since
        self._drawing = drawing = Drawing(
            self._plan, start, lambda points, at: link.send(points, goal.tag, at), since, until
        )
        stop: GoalError | None = None
        while (yield from self._report()).state is GoalState.RUNNING:
            now = self._now()
            if until is not None and now >= drawing.end and not stop:
                drawing.feed(now, ahead=0.0)
                break  # before the joints are let go
            if goal.cancel_requested:
                stop = stop or GoalError(GoalReason.CANCELLED, "cancelled")
            if stop and not drawing.braking:
                moment = now + link.age + BRAKE_DELAY * link.pace.factor
                self._recorder.brake(drawing.brake(moment))
            drawing.feed(now, link.pace.ahead)
            if now - looked >= _INK_PERIOD and not stop:
                looked, goal.progress = now, drawing.progress(now)
                drawing.check(now, link.status.position)
                stop = self._inspect()
            yield
        if stop:
            raise stop
        drawing.feed(self._now(), ahead=0.0)  # raises if the follower ran out of pieces
        if self._now() < drawing.end:
            raise GoalError(GoalReason.LATE, "the follower came to rest before the drawing's end")
        if stop := self._inspect():
            raise stop
        self._drawing = None

    def _wait_for_pen(self, layer: Layer) -> Job[None]:
        """Keep the joints still, and from other jobs, until the goal is told to proceed."""
        link, goal, renewed = self._link, self._goal, -math.inf
        self._save()
        goal.waiting_for = layer.title or "the next pen"
        pose = link.status.position
        hold = lead_in(self._plan.arm, pose, np.zeros_like(pose), hold=link.pace.ahead)
        try:
            while goal.waiting_for and not goal.cancel_requested:
                if (yield from self._report()).state is not GoalState.RUNNING:
                    raise GoalError(GoalReason.LATE, "the drawing lost its joints while it waited")
                if self._now() - renewed > hold.duration / 4:
                    renewed = self._now()
                    link.send(hold, goal.tag)
                yield
        finally:
            goal.waiting_for = ""

    def _now(self) -> float:
        return self._link.status.time - self._link.goals[self._goal.tag].delay

    def _report(self) -> Job[GoalReport]:
        try:
            report = yield from latest_report(self._link, self._goal)
        except GoalError as error:
            was = error.reason in (GoalReason.REPLACED, GoalReason.STOPPED, GoalReason.FAULT)
            what = "was" if was else "cannot go on:"
            raise GoalError(error.reason, f"the drawing {what} {error}") from None
        if report.refusal:
            reason = GoalReason.CANCELLED if self._goal.cancel_requested else GoalReason.LATE
            raise GoalError(reason, f"the drawing cannot go on: {report.refusal}")
        return report

    def _record(self, state: State) -> None:
        drawing, report = self._drawing, self._link.goals.get(self._goal.tag)
        if drawing and report and not report.cut_short:
            moment = state.time - report.delay - drawing.start
            if drawing.covers(moment):
                self._recorder.add(moment, self._truth() if self._truth else state.position)

    def _look(self) -> Ink:
        ink = self._recorder.take()
        self._show(ink)
        return ink

    def _inspect(self) -> GoalError | None:
        """Take in the latest ink; why the drawing must brake, if it must."""
        ink = self._look()
        if time.monotonic() - self._saved > _SAVE_PERIOD:
            self._save()
        if not self._measured:
            return None
        if len(ink.times) > 1:
            steps = np.linalg.norm(np.diff(ink.goals, axis=0), axis=1)
            self._fastest = max(self._fastest, float(max(steps / np.diff(ink.times).clip(1e-6))))
        harm = self._recorder.harm()
        if (ink.max_error or 0.0) > _LAG * self._fastest + _PLAY * self._plan.arm.chain.size:
            harm = (
                f"the pen is {1e3 * ink.errors.max():.0f} mm off its line at "
                f"{self._goal.progress:.0%}: a joint is blocked or overloaded"
            )
        return GoalError(GoalReason.NOT_ARRIVED, harm) if harm else None

    def _save(self) -> Place | None:
        """Note how far it is; that place, unless there is nothing to resume.

        Until the pen has drawn, the bookmark of an earlier run stays as it is.
        """
        drawn, self._saved = self._recorder.drawn(_LAG * (not self._measured)), time.monotonic()
        if self._finished:  # even if the very end of the line got no ink
            drawn = Place(len(self._plan.whole), 0.0)
        if drawn == self._plan.skipped == (0, 0.0) or not self._bookmark.save(drawn):
            return None
        return drawn if drawn.stroke < len(self._plan.whole) else None

    def _conclude(self) -> DrawingResult:
        self._look()
        figures = self._recorder.figures() if self._measured else None
        ink = Ink.joined(self._stretches) if figures and self._stretches else None
        result = DrawingResult(self._plan, self._recorder.duration, figures, ink, self._save())
        self._goal.result = result
        return result

    def _lift_pen(self) -> Job[None]:
        """Pieces that are already waiting must not start after a gap.

        If none is under way or waiting, the pen is up, since every piece ends so.
        """
        link, tag, self._drawing = self._link, self._goal.tag, None
        if link.trouble or not (report := link.goals.get(tag)):
            return
        if report.state is not GoalState.RUNNING:
            return
        link.send(lead_in(self._plan.arm, link.status.position, link.status.velocity), tag)
        deadline = time.monotonic() + ANSWER_TIME
        while not link.trouble and tag in link.status.running_tags(self._joints):
            if time.monotonic() > deadline:
                return
            yield
