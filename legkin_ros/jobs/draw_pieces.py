"""A plan handed to the follower piece by piece, a little ahead of its time."""

from collections.abc import Callable

import numpy as np

from legkin_ros.control.goals import GoalError, GoalReason
from legkin_ros.drawing.plan import Piece, Plan
from legkin_ros.model.transforms import Array
from legkin_ros.motion.trajectory import Trajectory

START_DELAY = 0.5  # s from sending the first piece to its start
BRAKE_DELAY = 0.15  # s that a message is given to reach another process
_AHEAD = 2.0  # s
_SLACK_TIME, _SLACK = 0.05, 2e-3  # s, and rad or m, by which a command may be off the plan


class Drawing:
    """A `plan` under way. Times are seconds on the loop's clock, less the goal's delay.

    Args:
        start: the time of the plan's zero.
        send: takes a trajectory and the time at which it starts.
        since: the second of the plan to begin at, as for `Plan.pieces`.
        until: the one to end at.
    """

    def __init__(
        self,
        plan: Plan,
        start: float,
        send: Callable[[Trajectory, float], None],
        since: float = 0.0,
        until: float | None = None,
    ) -> None:
        self._span = since, plan.total_time if until is None else until
        self.plan, self.start, self.end = plan, start, start + self._span[1]
        self.braking = False
        self._send = send
        self._pieces = plan.pieces(since, until)
        self._next: Piece | None = next(self._pieces)

    def covers(self, moment: float) -> bool:
        """Whether this second of the plan is one of its own."""
        return self._span[0] <= moment <= self._span[1]

    def progress(self, now: float) -> float:
        """The fraction of the whole plan that is done at `now`."""
        return float(np.clip(now - self.start, *self._span)) / self.plan.total_time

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

    def brake(self, time: float) -> float:
        """From `time` on, stop along the line and lift the pen. Returns that second of the plan."""
        moment = float(np.clip(time - self.start, *self._span))
        self._next, self.braking = None, True
        if moment < self._span[1]:  # after that it has stopped anyway
            piece = self.plan.brake(moment)
            self._send(piece.trajectory, self.start + piece.start)
        return moment

    def check(self, now: float, command: Array) -> None:
        """Raise a JobError if the follower's `command` at `now` has left the plan."""
        moments = now - self.start + np.linspace(-_SLACK_TIME, _SLACK_TIME, 11)
        near, q = self.plan.joints(np.clip(moments, *self._span)), command[self.plan.arm.indices]
        if np.any((q < near.min(axis=0) - _SLACK) | (q > near.max(axis=0) + _SLACK)):
            raise GoalError(
                GoalReason.LATE,
                f"the follower left the plan at {self.progress(now):.0%}: "
                "a piece of it was lost or came late",
            )
