"""Handing a plan to the follower piece by piece, in this process or from another."""

from collections import deque
from collections.abc import Callable

import numpy as np

from legkin_ros.control.controller import Controller
from legkin_ros.control.plant import State
from legkin_ros.drawing.ink import Ink, InkRecorder
from legkin_ros.drawing.plan import Piece, Plan
from legkin_ros.errors import JobError
from legkin_ros.model.transforms import Array
from legkin_ros.motion.trajectory import Trajectory

START_DELAY = 0.5  # s from sending the first piece to its start
BRAKE_DELAY = 0.15  # s that a message is given to reach another process
_AHEAD = 2.0  # s by which a piece is sent early: the longest stall that a drawing survives
_MOST_AHEAD = 16.0  # s: fewer pieces than the follower's topic can queue
_SLACK_TIME, _SLACK = 0.05, 2e-3  # s, and rad or m, by which a command may be off the plan


class Drawing:
    """A plan that starts at `start`. `send` takes a trajectory and the time at which it starts."""

    def __init__(self, plan: Plan, start: float, send: Callable[[Trajectory, float], None]) -> None:
        self.plan, self.start, self.end = plan, start, start + plan.total_time
        self.braking = False
        self._send = send
        self._pieces = plan.pieces()
        self._next: Piece | None = next(self._pieces)

    def progress(self, now: float) -> float:
        return min(max((now - self.start) / self.plan.total_time, 0.0), 1.0)

    def feed(self, now: float, ahead: float = _AHEAD) -> None:
        """Send the pieces that start within `ahead` seconds.

        Raises:
            JobError: if one is overdue. The arm has braked by then, and would jump to catch up.
        """
        while self._next and (due := self.start + self._next.start) <= now + ahead:
            if due < now:
                raise JobError(
                    f"the drawing fell {now - due:.1f} s behind the robot's clock and was given "
                    f"up at {self.progress(due):.0%}; is the computer overloaded?"
                )
            self._send(self._next.trajectory, due)
            self._next = next(self._pieces, None)

    def brake(self, time: float) -> None:
        """From `time` on, stop along the line and lift the pen."""
        piece, self._next, self.braking = self.plan.brake(time - self.start), None, True
        self._send(piece.trajectory, self.start + piece.start)

    def check(self, now: float, command: Array) -> None:
        """Raises a JobError if the follower's command, over all joints, has left the plan."""
        near = self.plan.joints(now - self.start + np.linspace(-_SLACK_TIME, _SLACK_TIME, 11))
        q = command[self.plan.arm.indices]
        if np.any((q < near.min(axis=0) - _SLACK) | (q > near.max(axis=0) + _SLACK)):
            raise JobError(
                f"the follower left the plan at {self.progress(now):.0%}: "
                "a piece of it was lost or came late"
            )


class Pace:
    """How fast the follower's clock runs: a simulator's may race, or be paused and stepped."""

    def __init__(self) -> None:
        self._seen: deque[tuple[float, float]] = deque(maxlen=25)

    def observe(self, time: float, real_time: float) -> None:
        self._seen.append((time, real_time))

    @property
    def factor(self) -> float:
        """Its seconds in a real one lately, but at least 1."""
        (first, real_first), (last, real_last) = self._seen[0], self._seen[-1]
        return max((last - first) / max(real_last - real_first, 0.01), 1.0)

    @property
    def ahead(self) -> float:
        """How early to send pieces."""
        paused = len(self._seen) > 4 and self._seen[-5][0] == self._seen[-1][0]
        return _MOST_AHEAD if paused else min(_AHEAD * self.factor, _MOST_AHEAD)


def run_drawing(
    controller: Controller, plan: Plan, progress: Callable[[float], None] = lambda _: None
) -> Ink:
    """Follow the plan to its end. An interrupt brakes and lifts the pen on its way out.

    Raises:
        JobError: if a fault stops the robot.
    """
    clock, period = controller.plant.clock, controller.plant.period
    recorder = InkRecorder(plan)
    drawing = Drawing(
        plan, clock.now() + START_DELAY, lambda points, at: controller.submit(points, "draw", at)
    )

    def observe(state: State) -> None:
        recorder.add(state.time - drawing.start, state.position)

    try:
        while clock.now() < drawing.end:
            drawing.feed(clock.now())
            controller.run(0.1, observe)
            progress(drawing.progress(clock.now()))
        controller.run()
    except (KeyboardInterrupt, SystemExit):
        if controller.enabled:
            drawing.brake(clock.now() + period)
            controller.run()
        raise
    return recorder.take()
