"""Steps goals' jobs while the loop runs: in the caller's thread, or in one of its own."""

import select
import time
from collections.abc import Callable
from threading import Condition, RLock, Thread

from legkin_ros.control.goals import GoalError, GoalKind, GoalReason, GoalState
from legkin_ros.control.link import ControlLoop, Job
from legkin_ros.errors import LegkinError
from legkin_ros.hardware.process.client import LoopProcess
from legkin_ros.jobs.goal import Goal

FRAME = 0.01  # s of simulated time from one step of the jobs to the next
_PEN_LIFT_TIME = 3.0  # s that an interrupted drawing is given


class JobRunner:
    """A `GoalDriver` for `loop`. Hold `lock` to touch the loop or a job.

    A loop in this process runs only while somebody waits, and with `real_time` no faster than the
    clock on the wall. One in its own process gets a thread, so that a drawing or a walk goes on
    while the program does something else.
    """

    def __init__(self, loop: ControlLoop, real_time: bool = False) -> None:
        self.each_turn: list[Callable[[], None]] = []  # called before the jobs are stepped
        self.closed = False
        self._loop, self._real_time = loop, real_time
        self._goals: list[Goal] = []
        self._due = 0.0
        self._is_halting = False
        self._thread: Thread | None = None
        self.lock = loop.lock if isinstance(loop, LoopProcess) else RLock()
        self._turned = Condition(self.lock)
        if isinstance(loop, LoopProcess):
            self._thread = Thread(target=self._pump, args=(loop,), name="jobs", daemon=True)
            self._thread.start()

    def start(self, kind: GoalKind, job: Callable[[Goal], Job[object]], wait: bool) -> Goal:
        """A goal of this `kind` that runs `job`, once it has ended or, without `wait`, begun.

        Raises:
            LegkinError: if it has been refused, or has failed.
        """
        self.check_open()
        goal = Goal(kind, self)
        with self.lock:
            self._goals.append(goal)
            goal.begin(job(goal))
        self.until(lambda: goal.state is not GoalState.PENDING)
        return goal.wait() if wait or goal.done else goal

    def finish(self, goal: Goal, progress: Callable[[float], None] | None) -> None:
        self.until(
            lambda: goal.done or bool(goal.waiting_for),
            lambda: progress and progress(goal.progress),
        )

    def nudge(self, goal: Goal) -> None:
        with self.lock:
            goal.step()

    def sleep(self, seconds: float) -> None:
        """Let so many seconds pass on the loop's clock."""
        self.check_open()
        if self._thread:
            end = time.monotonic() + seconds
            self._waiting(lambda: time.sleep(max(end - time.monotonic(), 0.0)))
            return
        end = self._loop.status.time + seconds
        while (left := end - self._loop.status.time) > 1e-9:
            self._waiting(lambda: self._turn(min(left, FRAME)))

    def until(self, condition: Callable[[], bool], each: Callable[[], object] = lambda: 0) -> None:
        """Wait for `condition`, and call `each` after every turn, with no lock held."""

        def wait() -> None:
            while not condition():
                self.check_open()
                self._next_turn()
                each()

        self._waiting(wait)

    def halt(self, halt: Callable[[], None]) -> None:
        """From any thread: call the loop's `stop` or `relax`, and end every goal."""
        if self._thread:
            halt()  # with no lock held, since a job that is planning may have that for long
        else:  # it would step the physics too, and the robot stands still until its turn comes
            self._is_halting = True
            with self.lock:
                self._is_halting = False
                halt()
        self._end_goals()

    def _end_goals(self) -> None:
        """After a stop: end every goal, so that none can take the joints again."""
        with self.lock:
            self._step_goals()
            for goal in self._goals:
                goal.abandon(GoalError(GoalReason.STOPPED, "stopped: on request"))

    def wind_up(self) -> None:
        """Stop the robot; but first let a drawing lift its pen."""
        try:
            drawings = [g for g in self._goals if g.kind is GoalKind.DRAW and not g.done]
            deadline = time.monotonic() + _PEN_LIFT_TIME
            for goal in drawings:
                goal.cancel()
                while not goal.done and (not self._thread or time.monotonic() < deadline):
                    self._next_turn()
        finally:
            if not self._loop.trouble:
                self._loop.stop()
            self._end_goals()

    def close(self) -> None:
        """Stop the robot, and the thread."""
        if not self.closed:
            try:
                self.wind_up()
            finally:
                self.closed = True
                if self._thread:
                    self._thread.join()

    def check_open(self) -> None:
        """Raise a LegkinError if it has been closed."""
        if self.closed:
            raise LegkinError("the connection is closed")

    def _waiting(self, wait: Callable[[], None]) -> None:
        """The robot must not go on moving once its program has been interrupted."""
        try:
            wait()
        except (KeyboardInterrupt, SystemExit):
            self.wind_up()
            raise

    def _next_turn(self) -> None:
        if self._thread:
            with self._turned:
                self._turned.wait(0.1)
        else:
            self._turn(FRAME)

    def _turn(self, seconds: float) -> None:
        if self._is_halting:
            time.sleep(FRAME)  # a lock that is taken again at once never goes to another thread
        with self.lock:
            before = self._loop.status.time if self._real_time else 0.0
            self._loop.wait(seconds)
            self._step_goals()
        if self._real_time:
            self._due = max(self._due + self._loop.status.time - before, time.monotonic() - FRAME)
            time.sleep(max(self._due - time.monotonic(), 0.0))

    def _pump(self, loop: LoopProcess) -> None:
        while not self.closed:
            select.select([] if loop.trouble else [loop], [], [], 0.05)
            with self._turned:
                try:
                    loop.wait(0.0)
                    self._step_goals()
                except Exception as error:  # a listener's, which would otherwise end the thread
                    self._give_up(loop, error)
                self._turned.notify_all()

    def _give_up(self, loop: LoopProcess, error: Exception) -> None:
        message = loop.trouble or f"the program failed: {error!r}"
        if not loop.trouble:
            loop.abort(message)
        for goal in self._goals:
            goal.abandon(GoalError(GoalReason.FAULT, message))

    def _step_goals(self) -> None:
        for turn in self.each_turn:
            turn()
        for goal in self._goals:
            goal.step()
        self._goals = [goal for goal in self._goals if not goal.done]
