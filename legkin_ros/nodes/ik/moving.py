"""The ik node's `move` and `targets`: plans from the follower's command, and hands them over."""

import logging
import math
import time
from collections.abc import Sequence

import numpy as np
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node

from legkin_ros.errors import LegkinError
from legkin_ros.motion.planner import Move, Planner
from legkin_ros.motion.rest import BRAKE_TIME
from legkin_ros.motion.route import Present
from legkin_ros.motion.targets import Outcome, RefusedError, Target
from legkin_ros.motion.underway import Underway
from legkin_ros.msg import Targets
from legkin_ros.nodes.controller.client import ControllerClient, Job
from legkin_ros.nodes.ik.display import Display
from legkin_ros.nodes.ik.messages import fill_solution, targets_from
from legkin_ros.srv import Move as MoveService

_QUICK = 0.03  # s of planning, after which moving joints are no longer where the plan begins
_HORIZONS = (0.02, 0.1)  # s in which a streamed target is reached: the stream's period, in these
_TRANSIT = 0.01  # s that a controller_state takes to get here, at the most
_log = logging.getLogger(__name__)


class MovingServer:
    def __init__(self, node: Node, planner: Planner, display: Display) -> None:
        self._planner, self._solver, self._display = planner, planner.solver, display
        self._client = ControllerClient(node, planner.robot, self._hear)
        self._clock = node.get_clock()
        self._underway = Underway()
        self._streams: dict[tuple[str, ...], tuple[Job, float]] = {}  # with its last real time
        self._heard = self._complained = -math.inf
        # Moves take turns, each planned from what the last one left; other callbacks go on.
        self.turns = MutuallyExclusiveCallbackGroup()
        node.create_service(MoveService, "move", self._serve, callback_group=self.turns)
        node.create_subscription(Targets, "targets", self._chase, 10)

    async def move(self, targets: Sequence[Target], duration: float = 0.0) -> Move:
        """Returns once the follower has taken it. Call it from a callback of the group `turns`.

        Raises:
            LegkinError: if nothing will move; a `RefusedError` unless the input was bad.
        """
        joints = self._joints(targets)
        try:
            job, move = await self._plan(joints, targets, duration)
            job.send(move.trajectory)
            if reason := await job.taken():
                status = Outcome.BUSY if reason.startswith("busy") else Outcome.NOT_READY
                raise RefusedError(status, f"the follower did not run it: {reason}")
        except RefusedError:
            self._display.show_targets(targets, taken=False)
            raise
        self._underway.note(job.tag, move.trajectory, self._client.time)
        self._display.show_targets(targets, taken=True)
        return move

    async def _serve(
        self, request: MoveService.Request, response: MoveService.Response
    ) -> MoveService.Response:
        try:
            targets = self._solver.in_base(request.frame_id, targets_from(request.targets))
            move = await self.move(targets, request.duration)
        except LegkinError as error:
            status = error.status if isinstance(error, RefusedError) else Outcome.INVALID_TARGET
            response.status, response.message = int(status), str(error)
            _log.warning("move refused: %s", error)
        else:
            fill_solution(response, move.solution)
            response.duration = move.trajectory.duration
        return response

    async def _plan(
        self, joints: tuple[str, ...], targets: Sequence[Target], duration: float
    ) -> tuple[Job, Move]:
        client, job = self._client, self._client.job("move", joints)
        indices = [self._planner.robot.index(name) for name in joints]
        for _ in range(3):
            present = self._present(job, await client.fresh())
            began = time.monotonic()
            move = self._planner.move(present, targets, duration)
            if time.monotonic() - began < _QUICK:
                return job, move
            later = self._present(job, await client.fresh())
            if np.array_equal(later.position[indices], present.position[indices]):
                return job, move
            # The move is possible, so stop first, and plan it again at leisure.
            client.job("move", joints).send(self._planner.brake(later, move.route))
            await client.until(lambda: not client.present()[1][indices].any(), 10 * BRAKE_TIME)
        raise RefusedError(Outcome.BUSY, "busy: something else keeps moving these joints")

    def chase(self, targets: Sequence[Target]) -> None:
        """Head for one set of a stream of `targets`, which are in the base frame.

        Raises:
            LegkinError: if nothing will move; a `RefusedError` unless the input was bad.
        """
        joints, now = self._joints(targets), time.monotonic()
        job, last = self._streams.get(joints) or (self._client.job("targets", joints), -math.inf)
        self._streams[joints] = job, now
        horizon = min(max(now - last, _HORIZONS[0]), _HORIZONS[1])
        try:
            present = self._present(job, self._client.not_ready())
            trajectory = self._planner.chase(present, targets, horizon)
        except RefusedError:
            self._display.show_targets(targets, taken=False)
            raise
        job.send(trajectory)
        self._underway.note(job.tag, trajectory, self._client.time + present.age)
        self._display.show_targets(targets, taken=True)

    def _chase(self, message: Targets) -> None:
        try:
            self.chase(self._solver.in_base(message.header.frame_id, targets_from(message.targets)))
        except LegkinError as error:
            if time.monotonic() - self._complained > 1.0:
                self._complained = time.monotonic()
                _log.warning("targets refused: %s", error)

    def _joints(self, targets: Sequence[Target]) -> tuple[str, ...]:
        limbs = self._solver.limbs(tuple(target.tip for target in targets))
        return tuple(sorted(name for limb, _ in limbs for name in limb.joint_names))

    def _present(self, job: Job, not_ready: str) -> Present:
        client, state = self._client, self._client.state
        if not_ready or state is None:
            raise RefusedError(Outcome.NOT_READY, not_ready)
        if busy := job.busy:
            raise RefusedError(Outcome.BUSY, busy)
        joints = zip(state.joint_names, state.tags, state.running, strict=False)
        drivers, now = {name: tag for name, tag, running in joints if running}, client.time
        # Real time bounds it, for a node whose use_sim_time is not the follower's.
        age = min(
            self._clock.now().nanoseconds * 1e-9 - now, time.monotonic() - self._heard + _TRANSIT
        )
        return Present(*client.present(), self._underway.running(drivers, now), max(age, 0.0))

    def _hear(self) -> None:
        self._heard = time.monotonic()
