"""A drawing: handed to the loop piece by piece, and watched until the pen is up again."""

import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from legkin_ros.control.goals import GoalError, GoalReason, GoalReport, GoalState
from legkin_ros.control.link import Job, LoopLink
from legkin_ros.control.plant import State
from legkin_ros.drawing.ink import Ink, InkRecorder
from legkin_ros.drawing.lead_in import lead_in
from legkin_ros.drawing.plan import Piece, Plan
from legkin_ros.drawing.request import Request
from legkin_ros.drawing.sources.shapes import SHAPES
from legkin_ros.errors import UnknownNameError
from legkin_ros.jobs.goal import ANSWER_TIME, Goal, arrival, claim, hand_over, latest_report
from legkin_ros.model.transforms import Array
from legkin_ros.motion.trajectory import Trajectory

START_DELAY = 0.5  # s from sending the first piece to its start
BRAKE_DELAY = 0.15  # s that a message is given to reach another process
_AHEAD = 2.0  # s
_SLACK_TIME, _SLACK = 0.05, 2e-3  # s, and rad or m, by which a command may be off the plan
_INK_PERIOD = 0.1  # s from one look at the ink to the next
# The pen may trail by a slow servo's lag, and be off by its play: this share of the arm's length.
_LAG, _PLAY = 0.15, 0.05


def request_for(source: str | os.PathLike[str] | None, **options: Any) -> Request:
    """A request for a shape's name or a file, with the `options` of `legkin draw`."""
    names = [field.name for field in fields(Request) if field.name not in ("shape", "svg")]
    for name in options.keys() - set(names):
        raise UnknownNameError("option", name, "draw", names)
    if source is None or source in SHAPES:
        return Request(source and str(source), **options)
    if isinstance(source, str) and not (Path(source).suffix or Path(source).exists()):
        return Request(source, **options)  # a misspelt shape
    return Request(svg=Path(source), **options)


def joined(stretches: Sequence[Ink]) -> Ink:
    """Stretches of ink, one after the other."""
    columns = ([getattr(ink, field.name) for ink in stretches] for field in fields(Ink))
    return Ink(*map(np.concatenate, columns))


class Drawing:
    """A plan that starts at `start`. `send` takes a trajectory and the time at which it starts.

    Times are seconds on the loop's clock, less the goal's delay.
    """

    def __init__(self, plan: Plan, start: float, send: Callable[[Trajectory, float], None]) -> None:
        self.plan, self.start, self.end = plan, start, start + plan.total_time
        self.braking = False
        self._send = send
        self._pieces = plan.pieces()
        self._next: Piece | None = next(self._pieces)

    def progress(self, now: float) -> float:
        """The fraction that is done at `now`."""
        return min(max((now - self.start) / self.plan.total_time, 0.0), 1.0)

    def feed(self, now: float, ahead: float = _AHEAD) -> None:
        """Send the pieces that start within `ahead` seconds of `now`.

        Raises:
            JobError: if one is overdue. The arm has braked by then, and would jump to catch up.
        """
        while self._next and (due := self.start + self._next.start) <= now + ahead:
            if due < now:
                raise GoalError(
                    GoalReason.LATE,
                    f"the drawing fell {now - due:.1f} s behind the robot's clock and was given "
                    f"up at {self.progress(due):.0%}; is the computer overloaded?",
                )
            self._send(self._next.trajectory, due)
            self._next = next(self._pieces, None)

    def brake(self, time: float) -> None:
        """From `time` on, stop along the line and lift the pen."""
        piece, self._next, self.braking = self.plan.brake(time - self.start), None, True
        self._send(piece.trajectory, self.start + piece.start)

    def check(self, now: float, command: Array) -> None:
        """Raise a JobError if the follower's `command`, over all joints, has left the plan."""
        near = self.plan.joints(now - self.start + np.linspace(-_SLACK_TIME, _SLACK_TIME, 11))
        q = command[self.plan.arm.indices]
        if np.any((q < near.min(axis=0) - _SLACK) | (q > near.max(axis=0) + _SLACK)):
            raise GoalError(
                GoalReason.LATE,
                f"the follower left the plan at {self.progress(now):.0%}: "
                "a piece of it was lost or came late",
            )


class DrawJob:
    """Draws `plan` as `goal`, on the loop behind `link`. Its job is `run`.

    `show` is given each stretch of ink. `recorder` has the figures so far, however the job ends.
    """

    def __init__(
        self, link: LoopLink, goal: Goal, plan: Plan, show: Callable[[Ink], None] = lambda _: None
    ) -> None:
        self.recorder = InkRecorder(plan)
        self._link, self._goal, self._plan, self._show = link, goal, plan, show
        self._drawing: Drawing | None = None
        self._joints = plan.arm.indices
        self._fastest = 0.0  # m/s that the pen has been asked for

    def run(self) -> Job[None]:
        """From wherever the arm is to the end of the plan. A cancel brakes and lifts the pen."""
        link, goal = self._link, self._goal
        goal.duration = self._plan.duration
        try:
            yield from self._go_to_start()
            link.listeners.append(self._record)
            yield from self._draw()
        except Exception:
            yield from self._lift_pen()
            raise
        finally:
            if self._record in link.listeners:
                link.listeners.remove(self._record)
            self._look()

    def _go_to_start(self) -> Job[None]:
        link, goal, joints = self._link, self._goal, self._joints
        status = yield from claim(link, goal, joints)
        start = status.position.copy()
        start[joints] = self._plan.joints(np.zeros(1))[0]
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

    def _draw(self) -> Job[None]:
        link, goal, looked = self._link, self._goal, -math.inf
        start = self._now() + min(START_DELAY * link.pace.factor, link.pace.ahead / 2)
        drawing = Drawing(self._plan, start, lambda points, at: link.send(points, goal.tag, at))
        self._drawing = drawing
        while (yield from self._report()).state is GoalState.RUNNING:
            now = self._now()
            if goal.cancel_requested and not drawing.braking:
                drawing.brake(now + link.age + BRAKE_DELAY * link.pace.factor)
            drawing.feed(now, link.pace.ahead)
            if now - looked >= _INK_PERIOD and not drawing.braking:
                looked, goal.progress = now, drawing.progress(now)
                drawing.check(now, link.status.position)
                self._check_ink(self._look())
            yield
        if drawing.braking:
            raise GoalError(GoalReason.CANCELLED, "cancelled")
        drawing.feed(self._now(), ahead=0.0)  # raises if the follower ran out of pieces
        if self._now() < drawing.end:
            raise GoalError(GoalReason.LATE, "the follower came to rest before the drawing's end")
        self._check_ink(self._look())
        yield from arrival(link, goal, 0.0)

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
        if drawing and report and not (drawing.braking or report.cut_short):
            self.recorder.add(state.time - report.delay - drawing.start, state.position)

    def _look(self) -> Ink:
        ink = self.recorder.take()
        self._show(ink)
        return ink

    def _check_ink(self, ink: Ink) -> None:
        if len(ink.times) < 2 or not self._link.status.has_feedback:
            return
        speeds = np.linalg.norm(np.diff(ink.goals, axis=0), axis=1) / np.diff(ink.times).clip(1e-6)
        self._fastest = max(self._fastest, float(speeds.max()))
        if (ink.max_error or 0.0) > _LAG * self._fastest + _PLAY * self._plan.arm.chain.size:
            raise GoalError(
                GoalReason.NOT_ARRIVED,
                f"the pen is {1e3 * ink.errors.max():.0f} mm off its line at "
                f"{self._goal.progress:.0%}: a joint is blocked or overloaded",
            )

    def _lift_pen(self) -> Job[None]:
        """Pieces that are already waiting must not start after a gap."""
        link, tag = self._link, self._goal.tag
        if self._drawing:
            self._drawing.braking = True
        if link.trouble or not (report := link.goals.get(tag)) or report.state.done:
            return
        link.send(lead_in(self._plan.arm, link.status.position, link.status.velocity), tag)
        deadline = time.monotonic() + ANSWER_TIME
        while not link.trouble and tag in link.status.running_tags(self._joints):
            if time.monotonic() > deadline:
                return
            yield
