"""The draw node: the `draw` action, and markers for the paper, the plan and the ink."""

import logging
import math
import time
from concurrent.futures import Future
from contextlib import suppress

import numpy as np
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from legkin_ros.action import Draw
from legkin_ros.control.draw import BRAKE_DELAY, START_DELAY, Drawing, Pace
from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.ink import InkRecorder
from legkin_ros.drawing.lead_in import lead_in, resting_pose
from legkin_ros.drawing.plan import Plan
from legkin_ros.drawing.request import Request, plan_drawing
from legkin_ros.drawing.sketch import InkSketch
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.model.transforms import Array
from legkin_ros.nodes.controller.client import ControllerClient, Job
from legkin_ros.nodes.conversions import seconds
from legkin_ros.nodes.draw.display import DrawDisplay
from legkin_ros.nodes.draw.planning import Planned, request_from, start_planning
from legkin_ros.nodes.runtime import load_robot, run

_FEEDBACK_PERIOD = 0.1  # s
_MAX_MESSAGE = 2000  # characters: a message may quote the goal
_log = logging.getLogger(__name__)


class _Cancelled(Exception):
    """The goal was cancelled, and the arm is at rest."""


class DrawNode:
    def __init__(self, node: Node) -> None:
        self._arm = PenArm(load_robot(node))
        with suppress(LegkinError):
            plan_drawing(self._arm.robot, Request("square"))  # compiles the kernels
        self._pace = Pace()
        self._client = ControllerClient(node, self._arm.robot, self._heard)
        self._display = DrawDisplay(node, self._arm)
        self._busy = False
        self._planning: Future[Planned] | None = None
        self._drawing: Drawing | None = None
        self._recorder: InkRecorder | None = None
        qos = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
        node.create_subscription(JointState, "joint_states", self._record, qos)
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
        if self._drawing and not self._client.not_ready():
            self._brake(self._drawing)
        self._server.destroy()

    def _heard(self) -> None:
        self._pace.observe(self._client.time, time.monotonic())

    def _record(self, message: JointState) -> None:
        if self._drawing and self._recorder and not self._drawing.braking:
            since = seconds(message.header.stamp) - self._drawing.start
            self._recorder.add_named(since, dict(zip(message.name, message.position, strict=False)))

    async def _execute(self, goal: ServerGoalHandle) -> Draw.Result:
        result = Draw.Result(rms_error=math.nan, max_error=math.nan)
        request = request_from(goal.request)
        goal.request.svg = goal.request.text = ""  # the server keeps each goal for 15 minutes
        try:
            if self._busy:
                raise JobError("busy: another drawing is under way; cancel it first")
            await self._serve(goal, request, result)
        except _Cancelled:
            result.message = "cancelled"
            goal.canceled()
        except Exception as error:
            known = isinstance(error, LegkinError)
            result.message = (str(error) if known else f"failed: {error!r}")[:_MAX_MESSAGE]
            _log.warning("not drawn: %s", result.message)
            goal.abort()
        else:
            result.success = True
            goal.succeed()
        return result

    async def _serve(self, goal: ServerGoalHandle, request: Request, result: Draw.Result) -> None:
        job = self._client.job("draw", self._arm.joint_names)
        self._busy = True
        try:
            await self._ready(job)
            start = resting_pose(self._arm, *self._client.present())
            plan, segments, warnings = await self._plan(goal, request, start)
            result.message = "; ".join(warnings)[:_MAX_MESSAGE]
            await self._take_joints(goal, job, start)
            self._display.clear()
            self._display.add("plan", segments)
            await self._draw(goal, job, plan, result)
        except Exception:
            # Pieces that are already waiting must not start after a gap.
            if job.running and not self._client.not_ready():
                job.send(lead_in(self._arm, *self._client.present()))
                await self._client.until(lambda: not job.running, 2.0)
            raise
        finally:
            self._busy, self._drawing, self._recorder = False, None, None

    async def _ready(self, job: Job) -> None:
        if reason := await self._client.fresh() or job.busy:
            raise JobError(reason)

    async def _plan(self, goal: ServerGoalHandle, request: Request, start: Array) -> Planned:
        await self._planned(goal)  # one that was cancelled may still be running
        self._planning = start_planning(self._arm.robot, request, start)
        await self._planned(goal)
        planning, self._planning = self._planning, None
        return planning.result()

    async def _planned(self, goal: ServerGoalHandle) -> None:
        if planning := self._planning:
            await self._client.until(lambda: planning.done() or goal.is_cancel_requested, math.inf)
        if goal.is_cancel_requested:
            raise _Cancelled

    async def _take_joints(self, goal: ServerGoalHandle, job: Job, start: Array) -> None:
        """Own the joints and have them at rest at `start`: they may have moved during planning."""
        await self._ready(job)
        client, indices = self._client, self._arm.indices
        job.send(lead_in(self._arm, *client.present(), start, hold=self._pace.ahead))
        if reason := await job.taken():
            raise JobError(f"the follower did not run the drawing: {reason}")
        while np.abs(np.subtract(client.present(), [start, 0 * start])[:, indices]).max() > 1e-6:
            await self._next_state(job)
            if goal.is_cancel_requested:
                raise _Cancelled
            if not job.running:
                raise JobError("the drawing lost its joints before it began")

    async def _draw(
        self, goal: ServerGoalHandle, job: Job, plan: Plan, result: Draw.Result
    ) -> None:
        client, sketch, told = self._client, InkSketch(plan), -math.inf
        start = client.time + min(START_DELAY * self._pace.factor, self._pace.ahead / 2)
        self._drawing = drawing = Drawing(plan, start, job.send)
        self._recorder = recorder = InkRecorder(plan)
        try:
            while job.running:
                if goal.is_cancel_requested:
                    self._brake(drawing)
                drawing.feed(client.time, self._pace.ahead)
                if not drawing.braking:
                    drawing.check(client.time, client.present()[0])
                if time.monotonic() - told > _FEEDBACK_PERIOD:
                    told = time.monotonic()
                    goal.publish_feedback(Draw.Feedback(progress=drawing.progress(client.time)))
                    self._display.add("ink", sketch.add(recorder.take()))
                await self._next_state(job)
        finally:
            self._display.add("ink", sketch.add(recorder.take()))
            result.duration = recorder.duration
            if recorder.count and client.state and client.state.has_feedback:
                result.rms_error, result.max_error = recorder.rms_error, recorder.max_error
        if drawing.braking:
            raise _Cancelled
        drawing.feed(client.time, ahead=0.0)  # raises if the follower ran out of pieces
        if client.time < drawing.end:
            raise JobError("the follower no longer has the drawing; was its node restarted?")
        result.duration = plan.duration
        goal.publish_feedback(Draw.Feedback(progress=1.0))

    def _brake(self, drawing: Drawing) -> None:
        if not drawing.braking:
            drawing.brake(self._client.time + BRAKE_DELAY * self._pace.factor)

    async def _next_state(self, job: Job) -> None:
        """Raises a JobError if the job cannot go on."""
        client = self._client
        # Twice: after a stall of this process, the silence is noticed before the news is.
        not_ready = await client.fresh() and await client.fresh()
        if job.dropped:
            raise JobError(f"the drawing was {job.dropped}")
        if reason := job.refusal or not_ready:
            raise JobError(f"the drawing cannot go on: {reason}")


def main() -> None:
    run("draw", DrawNode)
