"""The draw node: the `draw` action, and markers for the paper, the plan and the ink."""

import logging
import math
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict, fields
from functools import partial

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_srvs.srv import Trigger

from legkin_ros.action import Draw
from legkin_ros.connection.drawing import plan_in_scene
from legkin_ros.control.goals import GoalError, GoalKind, GoalReason, GoalState
from legkin_ros.control.link import Job
from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.ink import Ink, InkFigures
from legkin_ros.drawing.request import Request, plan_drawing
from legkin_ros.drawing.sketch import InkSketch
from legkin_ros.errors import LegkinError
from legkin_ros.jobs.draw import DrawJob
from legkin_ros.jobs.goal import Goal, claim
from legkin_ros.nodes.controller.client import ControllerClient
from legkin_ros.nodes.draw.display import DrawDisplay
from legkin_ros.nodes.draw.planning import Planned, request_from, start_planning
from legkin_ros.nodes.runtime import load_robot, parameter, run, scene_parameter

_FEEDBACK_PERIOD = 0.1  # s
_MAX_MESSAGE = 2000  # characters: a message may quote the goal
_log = logging.getLogger(__name__)


class DrawNode:
    """Serves the action from `node`, one drawing at a time."""

    def __init__(self, node: Node) -> None:
        self._arm = PenArm(load_robot(node))
        scene = scene_parameter(node)
        checks = parameter(node, "check_collisions", True, "Refuse a drawing that would collide")
        self._scene = scene if checks else None
        with suppress(LegkinError):
            plan_drawing(self._arm.robot, Request("square"))  # compiles the kernels
        self._client = ControllerClient(node, self._arm.robot, readings=True)
        self._display = DrawDisplay(node, self._arm)
        self._goal: Goal | None = None
        self._planning: Future[Planned] | None = None
        node.create_service(Trigger, "pen_changed", self._pen_changed)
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

    def _pen_changed(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.message = "no drawing is waiting for a pen"
        if self._goal and (layer := self._goal.waiting_for):
            self._goal.proceed()
            response.success, response.message = True, f"drawing {layer}"
        return response

    async def _execute(self, handle: ServerGoalHandle) -> Draw.Result:
        result = Draw.Result(**{figure.name: math.nan for figure in fields(InkFigures)})
        request, goal, told = request_from(handle.request), Goal(GoalKind.DRAW), -math.inf
        handle.request.svg = handle.request.text = ""  # the server keeps each goal for 15 minutes

        def ended() -> bool:
            nonlocal told
            if handle.is_cancel_requested:
                goal.cancel()
            if goal.state is GoalState.RUNNING and time.monotonic() - told > _FEEDBACK_PERIOD:
                told = time.monotonic()
                handle.publish_feedback(
                    Draw.Feedback(progress=goal.progress, waiting_for=goal.waiting_for)
                )
            return goal.done

        self._client.start(goal, self._draw(goal, request, result))
        await self._client.until(ended)
        if drawn := goal.result:
            result.duration, result.stopped_at = drawn.duration, drawn.where
            for name, value in asdict(drawn.figures).items() if drawn.figures else ():
                setattr(result, name, value)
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

    def _draw(self, goal: Goal, request: Request, result: Draw.Result) -> Job[object]:
        client, display = self._client, self._display
        if self._goal and not self._goal.done:
            raise GoalError(GoalReason.BUSY, "busy: another drawing is under way; cancel it first")
        self._goal = goal
        plan, segments, warnings = yield from self._plan(goal, request)
        result.message = "; ".join(warnings)[:_MAX_MESSAGE]
        display.clear()
        display.add("plan", segments)
        sketch = InkSketch(plan)

        def show(ink: Ink) -> None:
            display.add("ink", sketch.add(ink))

        return (yield from DrawJob(client, goal, plan, simulated=client.simulated, show=show).run())

    def _plan(self, goal: Goal, request: Request) -> Job[Planned]:
        status = yield from claim(self._client, goal, self._arm.indices)
        robot, simulated = self._arm.robot, self._client.simulated
        make = partial(plan_in_scene, robot, request, self._scene, status, simulated=simulated)
        yield from self._planned(goal)  # one that was cancelled may still be running
        self._planning = planning = start_planning(make)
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
