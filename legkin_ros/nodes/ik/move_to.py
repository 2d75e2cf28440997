"""The ik node's `move_to` action."""

import logging
import math
import time
from array import array

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node

from legkin_ros.action import MoveTo
from legkin_ros.control.goals import GoalState
from legkin_ros.errors import LegkinError
from legkin_ros.jobs.goal import Goal
from legkin_ros.motion.request import MoveRequest, PathKind
from legkin_ros.nodes.ik.messages import targets_from
from legkin_ros.nodes.ik.moving import MovingServer, outcome_of

_FEEDBACK_PERIOD = 0.1  # s
_MAX_MESSAGE = 1000  # characters: a message may quote the goal
_PATHS: dict[int, PathKind] = {MoveTo.Goal.ANY: "any", MoveTo.Goal.LINE: "line"}
_log = logging.getLogger(__name__)


class MoveToServer:
    """Serves the action from `node` through `moving`. A new goal replaces one on its joints."""

    def __init__(self, node: Node, moving: MovingServer) -> None:
        self._moving = moving
        # Every goal is accepted, since a rejection cannot carry its reason.
        self._server = ActionServer(
            node,
            MoveTo,
            "move_to",
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def close(self) -> None:
        """Take the action away."""
        self._server.destroy()

    async def _execute(self, handle: ServerGoalHandle) -> MoveTo.Result:
        try:
            goal = self._moving.start(_request_from(handle.request), handle.request.frame_id)
        except LegkinError as error:
            return _abort(handle, MoveTo.Result(status=int(outcome_of(error))), str(error))
        told = -math.inf

        def ended() -> bool:
            nonlocal told
            if handle.is_cancel_requested:
                goal.cancel()
            if goal.state is GoalState.RUNNING and time.monotonic() - told > _FEEDBACK_PERIOD:
                told = time.monotonic()
                handle.publish_feedback(_feedback(goal))
            return goal.done

        await self._moving.client.until(ended)
        result = MoveTo.Result(duration=goal.duration)
        if goal.result:
            solution = goal.result.solution
            result.message, result.solution.name = solution.message, list(solution.joint_names)
            result.solution.position = array("d", solution.q)
        if goal.state is GoalState.SUCCEEDED:
            handle.publish_feedback(_feedback(goal))
            handle.succeed()
            return result
        if goal.state is GoalState.CANCELLED:
            result.status, result.message = MoveTo.Result.CANCELLED, "cancelled"
            # Someone else may have cancelled it, through the follower's `cancel_goal`.
            (handle.canceled if handle.is_cancel_requested else handle.abort)()
            return result
        result.status = MoveTo.Result.FAILED
        if goal.state is GoalState.REFUSED and isinstance(goal.error, LegkinError):
            result.status = int(outcome_of(goal.error))
        return _abort(handle, result, goal.message)


def _request_from(goal: MoveTo.Goal) -> MoveRequest:
    names, positions = goal.joints.name, goal.joints.position
    if sum(map(bool, (goal.targets, goal.waypoints, names or positions))) != 1:
        raise LegkinError("set exactly one of targets, waypoints and joints")
    if len(names) != len(positions) or len(set(names)) < len(names):
        raise LegkinError("joints needs one name for each position, and no name twice")
    if goal.path not in _PATHS:
        raise LegkinError(f"path is ANY (0) or LINE (1), not {goal.path}")
    return MoveRequest(
        targets_from(goal.targets or goal.waypoints),
        dict(zip(names, positions, strict=True)) or None,
        "through" if goal.waypoints else _PATHS[goal.path],
        goal.duration,
        "fastest" if goal.fastest else "smooth",
        goal.blend,
        goal.timeout,
        goal.seed,
    )


def _feedback(goal: Goal) -> MoveTo.Feedback:
    return MoveTo.Feedback(progress=goal.progress, remaining=(1 - goal.progress) * goal.duration)


def _abort(handle: ServerGoalHandle, result: MoveTo.Result, message: str) -> MoveTo.Result:
    result.message = message[:_MAX_MESSAGE]
    _log.warning("move_to: %s", result.message)
    handle.abort()
    return result
