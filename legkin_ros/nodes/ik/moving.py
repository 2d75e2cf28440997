"""The ik node's `move` and `targets`."""

import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from std_msgs.msg import Empty

from legkin_ros.control.goals import GoalError, GoalKind, GoalReason, GoalState
from legkin_ros.control.link import Job
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.jobs.goal import Goal
from legkin_ros.jobs.move import Mover
from legkin_ros.motion.planner import Move, Planner
from legkin_ros.motion.request import MoveRequest
from legkin_ros.motion.targets import Outcome, RefusedError, Target
from legkin_ros.msg import Targets
from legkin_ros.nodes.controller.client import ControllerClient
from legkin_ros.nodes.ik.display import Display
from legkin_ros.nodes.ik.frames import Frames
from legkin_ros.nodes.ik.messages import fill_solution, targets_from
from legkin_ros.nodes.inbox import Inbox, Letter
from legkin_ros.srv import Move as MoveService

_log = logging.getLogger(__name__)


class MovingServer:
    """Moves the tips of `planner`'s robot for `node`, and shows their targets on `display`.

    Attributes:
        client: the link to the follower.
        mover: plans and runs the moves.
        frames: knows where frames are.
        turns: for callbacks that await `move`, so that they do not pile up while others go on.
    """

    def __init__(self, node: Node, planner: Planner, display: Display) -> None:
        self._display = display
        self.client = ControllerClient(node, planner.robot)
        self.mover = Mover(self.client, planner, display.watch.reading)
        # Other nodes grip, release and move the arm too.
        self.client.watchers.append(self.mover.hands.update)
        node.create_subscription(Empty, "resets", lambda _: self.mover.hands.put_back(), 1)
        self.frames = Frames(node, planner.solver, lambda: self.client.status.position)
        self.turns = MutuallyExclusiveCallbackGroup()
        self._last: Goal | None = None
        self._complained = -math.inf
        self._inbox = Inbox(node, self._serve)
        self._inbox.serve(MoveService, "move")
        self._inbox.listen(Targets, "targets", 10)

    async def move(
        self, targets: Sequence[Target], duration: float = 0.0, requested: float | None = None
    ) -> Move:
        """Move to `targets` in the base frame, in `duration` seconds or at an easy pace.

        It returns once the follower has taken the move. `requested` is as for `start`.

        Raises:
            LegkinError: if nothing will move; a JobError unless the input was bad.
        """
        goal = self.start(MoveRequest(targets, duration=duration), requested=requested)
        await self.client.until(lambda: goal.state is not GoalState.PENDING)
        return goal.wait().result

    def chase(self, targets: Sequence[Target], requested: float = math.inf) -> None:
        """Head for one set of a stream of `targets`, which are in the base frame.

        A stop since they were `requested`, by `time.time`, voids them.

        Raises:
            LegkinError: if nothing will move; a JobError unless the input was bad.
        """
        try:
            self.mover.chase(targets, requested)
        except JobError:
            self._display.show_targets(targets, taken=False)
            raise
        self._display.show_targets(targets, taken=True)

    def start(
        self,
        request: MoveRequest,
        frame_id: str = "",
        requested: float | None = None,
        answer: Callable[[Move | LegkinError], None] = lambda _: None,
    ) -> Goal:
        """Begin a move. Moves take turns, each planned from what the last one left.

        Args:
            request: what is asked for.
            frame_id: the TF frame of its targets; empty for the base.
            requested: when, by `time.time`; by default now. A stop since then voids it.
            answer: is given the plan once the follower has taken it, or else the error.
        """
        before, goal = self._last, Goal(GoalKind.MOVE, requested=requested)

        def job() -> Job[Move]:
            nonlocal before
            targets: Sequence[Target] = ()
            try:
                yield from self.frames.awaited(frame_id)
                while before and before.state is GoalState.PENDING:
                    yield
                before, targets = None, self.frames.in_base(frame_id, request.targets)
                move = self.mover.move(goal, replace(request, targets=targets))
                for _ in move:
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
            yield from move
            return goal.result

        self._last = goal
        return self.client.start(goal, job())

    def complain(self, message: str) -> None:
        """Log the `message` about a stream, unless another was logged in the last second."""
        if time.monotonic() - self._complained > 1.0:
            self._complained = time.monotonic()
            _log.warning("%s", message)

    def _serve(self) -> None:
        for letter in self._inbox.take():
            # A process that was suspended receives its letters only when it wakes.
            serve = self._move if letter.name == "move" else self._chase
            serve(letter, min(letter.sent, letter.received))

    def _move(self, letter: Letter, requested: float) -> None:
        request = letter.content
        try:
            move = MoveRequest(targets_from(request.targets), duration=request.duration)
        except LegkinError as error:
            _reply(letter, error)
        else:
            self.start(move, request.frame_id, requested, partial(_reply, letter))

    def _chase(self, letter: Letter, requested: float) -> None:
        message = deserialize_message(letter.content, Targets)
        try:
            targets = self.frames.in_base(message.header.frame_id, targets_from(message.targets))
            self.chase(targets, requested)
        except LegkinError as error:
            self.complain(f"targets refused: {error}")


def requested_at(info: Mapping[str, int]) -> float:
    """When the message with rclpy's `info` was sent or came, whichever is earlier (s)."""
    return 1e-9 * min(info["source_timestamp"], info["received_timestamp"])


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
