"""The ik node's `move` and `targets`."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from functools import partial

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.serialization import deserialize_message

from legkin_ros.control.goals import GoalError, GoalKind, GoalReason, GoalState
from legkin_ros.control.link import Job
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.jobs.goal import Goal
from legkin_ros.jobs.move import Mover
from legkin_ros.motion.planner import Move, Planner
from legkin_ros.motion.targets import Outcome, RefusedError, Target
from legkin_ros.msg import Targets
from legkin_ros.nodes.controller.client import ControllerClient
from legkin_ros.nodes.ik.display import Display
from legkin_ros.nodes.ik.messages import fill_solution, targets_from
from legkin_ros.nodes.inbox import Inbox, Letter
from legkin_ros.srv import Move as MoveService

_log = logging.getLogger(__name__)


class MovingServer:
    """Moves the tips of `planner`'s robot for `node`, and shows their targets on `display`."""

    def __init__(self, node: Node, planner: Planner, display: Display) -> None:
        self._solver, self._display = planner.solver, display
        self._client = ControllerClient(node, planner.robot)
        self._mover = Mover(self._client, planner)
        self._last: Goal | None = None
        self._complained = -math.inf
        # For callbacks that await `move`, so that they do not pile up while others go on.
        self.turns = MutuallyExclusiveCallbackGroup()
        self._inbox = Inbox(node, self._serve)
        self._inbox.serve(MoveService, "move")
        self._inbox.listen(Targets, "targets", 10)

    async def move(self, targets: Sequence[Target], duration: float = 0.0) -> Move:
        """Move to `targets` in the base frame, in `duration` seconds or at an easy pace.

        It returns once the follower has taken the move.

        Raises:
            LegkinError: if nothing will move; a JobError unless the input was bad.
        """
        goal = self._start(targets, duration, time.time())
        await self._client.until(lambda: goal.state is not GoalState.PENDING)
        return goal.wait().result

    def chase(self, targets: Sequence[Target], requested: float = math.inf) -> None:
        """Head for one set of a stream of `targets`, which are in the base frame.

        A stop since they were `requested`, by `time.time`, voids them.

        Raises:
            LegkinError: if nothing will move; a JobError unless the input was bad.
        """
        try:
            self._mover.chase(targets, requested)
        except JobError:
            self._display.show_targets(targets, taken=False)
            raise
        self._display.show_targets(targets, taken=True)

    def _start(
        self,
        targets: Sequence[Target],
        duration: float,
        requested: float,
        answer: Callable[[Move | LegkinError], None] = lambda _: None,
    ) -> Goal:
        """Moves take turns, each planned from what the last one left."""
        before, goal = self._last, Goal(GoalKind.MOVE, requested=requested)

        def job() -> Job[None]:
            nonlocal before
            while before and before.state is GoalState.PENDING:
                yield
            before = None
            line = self._mover.line(goal, targets, duration)
            try:
                for _ in line:
                    if goal.state is not GoalState.PENDING:
                        break
                    yield
            except Exception as error:
                if isinstance(error, JobError):
                    self._display.show_targets(targets, taken=False)
                answer(error if isinstance(error, LegkinError) else LegkinError(repr(error)))
                raise
            self._display.show_targets(targets, taken=True)
            answer(goal.result)
            yield
            yield from line

        self._last = goal
        return self._client.start(goal, job())

    def _serve(self) -> None:
        for letter in self._inbox.take():
            # A process that was suspended receives its letters only when it wakes.
            serve = self._move if letter.name == "move" else self._chase
            serve(letter, min(letter.sent, letter.received))

    def _move(self, letter: Letter, requested: float) -> None:
        request = letter.content
        try:
            targets = self._solver.in_base(request.frame_id, targets_from(request.targets))
        except LegkinError as error:
            _reply(letter, error)
        else:
            self._start(targets, request.duration, requested, partial(_reply, letter))

    def _chase(self, letter: Letter, requested: float) -> None:
        message = deserialize_message(letter.content, Targets)
        try:
            targets = self._solver.in_base(message.header.frame_id, targets_from(message.targets))
            self.chase(targets, requested)
        except LegkinError as error:
            if time.monotonic() - self._complained > 1.0:
                self._complained = time.monotonic()
                _log.warning("targets refused: %s", error)


def _reply(letter: Letter, outcome: Move | LegkinError) -> None:
    response = MoveService.Response()
    if isinstance(outcome, Move):
        fill_solution(response, outcome.solution)
        response.duration = outcome.trajectory.duration
    else:
        response.status, response.message = int(outcome_of(outcome)), str(outcome)
    letter.reply(response)


def outcome_of(error: LegkinError) -> Outcome:
    """The status with which a service or an action answers `error`."""
    if isinstance(error, GoalError):
        return Outcome.BUSY if error.reason is GoalReason.BUSY else Outcome.NOT_READY
    return error.status if isinstance(error, RefusedError) else Outcome.INVALID_TARGET
