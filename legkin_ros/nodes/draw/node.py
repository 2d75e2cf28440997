"""The draw node: the `draw` action, and markers for the paper, the plan and the ink."""

import logging
import math
import time
from concurrent.futures import Future
from contextlib import suppress

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node

from legkin_ros.action import Draw
from legkin_ros.control.goals import GoalError, GoalKind, GoalReason, GoalState
from legkin_ros.control.link import Job
from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.lead_in import resting_pose
from legkin_ros.drawing.request import Request, plan_drawing
from legkin_ros.drawing.sketch import InkSketch
from legkin_ros.errors import LegkinError
from legkin_ros.jobs.draw import DrawJob
from legkin_ros.jobs.goal import Goal, claim
from legkin_ros.nodes.controller.client import ControllerClient
from legkin_ros.nodes.draw.display import DrawDisplay
from legkin_ros.nodes.draw.planning import Planned, request_from, start_planning
from legkin_ros.nodes.runtime import load_robot, run

_FEEDBACK_PERIOD = 0.1  # s
_MAX_MESSAGE = 2000  # characters: a message may quote the goal
_log = logging.getLogger(__name__)


class DrawNode:
    """Serves the action from `node`, one drawing at a time."""

    def __init__(self, node: Node) -> None:
        self._arm = PenArm(load_robot(node))
        with suppress(LegkinError):
            plan_drawing(self._arm.robot, Request("square"))  # compiles the kernels
        self._client = ControllerClient(node, self._arm.robot, readings=True)
        self._display = DrawDisplay(node, self._arm)
        self._goal: Goal | None = None
        self._planning: Future[Planned] | None = None
        # Every goal is accepted, since a rejection cannot carry its reason.
        self._server = ActionServer(
            node,
            Draw,
            "draw",
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def close(self) -> None:
        """Brake a drawing that is under way, and lift the pen."""
        if self._goal and not self._client.trouble:
            self._goal.cancel()
            self._goal.step()
        self._server.destroy()

    async def _execute(self, handle: ServerGoalHandle) -> Draw.Result:
        result = Draw.Result(rms_error=math.nan, max_error=math.nan)
        request, goal, told = request_from(handle.request), Goal(GoalKind.DRAW), -math.inf
        handle.request.svg = handle.request.text = ""  # the server keeps each goal for 15 minutes

        def ended() -> bool:
            nonlocal told
            if handle.is_cancel_requested:
                goal.cancel()
            if goal.state is GoalState.RUNNING and time.monotonic() - told > _FEEDBACK_PERIOD:
                told = time.monotonic()
                handle.publish_feedback(Draw.Feedback(progress=goal.progress))
            return goal.done

        self._client.start(goal, self._draw(goal, request, result))
        await self._client.until(ended)
        if error := goal.error:
            known = isinstance(error, LegkinError)
            result.message = (str(error) if known else f"failed: {error!r}")[:_MAX_MESSAGE]
            _log.warning("not drawn: %s", result.message)
            handle.abort()
        elif goal.state is GoalState.CANCELLED:
            result.message = "cancelled"
            handle.canceled()
        else:
            result.success, result.duration = True, goal.duration
            handle.publish_feedback(Draw.Feedback(progress=1.0))
            handle.succeed()
        return result

    def _draw(self, goal: Goal, request: Request, result: Draw.Result) -> Job[None]:
        client, display = self._client, self._display
        if self._goal and not self._goal.done:
            raise GoalError(GoalReason.BUSY, "busy: another drawing is under way; cancel it first")
        self._goal = goal
        plan, segments, warnings = yield from self._plan(goal, request)
        result.message = "; ".join(warnings)[:_MAX_MESSAGE]
        display.clear()
        display.add("plan", segments)
        sketch = InkSketch(plan)
        job = DrawJob(client, goal, plan, lambda ink: display.add("ink", sketch.add(ink)))
        try:
            yield from job.run()
        finally:
            result.duration = job.recorder.duration
            if job.recorder.count and client.status.has_feedback:
                result.rms_error, result.max_error = job.recorder.rms_error, job.recorder.max_error

    def _plan(self, goal: Goal, request: Request) -> Job[Planned]:
        status = yield from claim(self._client, goal, self._arm.indices)
        start = resting_pose(self._arm, status.position, status.velocity)
        yield from self._planned(goal)  # one that was cancelled may still be running
        self._planning = planning = start_planning(self._arm.robot, request, start)
        yield from self._planned(goal)
        self._planning = None
        return planning.result()

    def _planned(self, goal: Goal) -> Job[None]:
        while not goal.cancel_requested:
            if self._planning is None or self._planning.done():
                return
            yield
        raise GoalError(GoalReason.CANCELLED, "cancelled")


def main() -> None:
    """Run the node until a signal comes."""
    run("draw", DrawNode)
