"""The `control_msgs` actions, through which MoveIt and its kin drive a robot."""

import logging
import math
import re
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory, GripperCommand
from control_msgs.msg import JointTolerance
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from trajectory_msgs.msg import JointTrajectoryPoint

from legkin_ros.control.goals import GoalKind, GoalReason, GoalState
from legkin_ros.control.link import ControlLoop, Job
from legkin_ros.errors import LegkinError, UnknownNameError
from legkin_ros.jobs.goal import Goal
from legkin_ros.jobs.grip import Jaws
from legkin_ros.jobs.trajectory import Tolerances, follow_within
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.nodes.conversions import floats, seconds, stamp, trajectory_from
from legkin_ros.nodes.direct import MANY_CALLS

TRAJECTORY_ACTION = "joint_trajectory_controller/follow_joint_trajectory"
_FEEDBACK_PERIOD = 0.05  # s
_ERROR_CODES = {
    GoalReason.LATE: FollowJointTrajectory.Result.OLD_HEADER_TIMESTAMP,
    GoalReason.OFF_PATH: FollowJointTrajectory.Result.PATH_TOLERANCE_VIOLATED,
    GoalReason.NOT_ARRIVED: FollowJointTrajectory.Result.GOAL_TOLERANCE_VIOLATED,
}
_log = logging.getLogger(__name__)


class ControlActions:
    """Serves the actions of `loop` from `node`. `offset` gives ROS time less the loop's, in s.

    Every goal is accepted, since a rejection cannot carry its reason.

    Attributes:
        quiet_steps: how many calls of `step` there have been since the last goal came.
    """

    def __init__(self, node: Node, loop: ControlLoop, offset: Callable[[], float]) -> None:
        self.quiet_steps = 0
        self._loop, self._offset = loop, offset
        self._watchers: list[Job[None]] = []
        self._ends: dict[bytes, Future] = {}
        self._servers = [self._serve(node, FollowJointTrajectory, TRAJECTORY_ACTION, self._follow)]
        for gripper in (grippers := loop.robot.grippers):
            own = re.sub("[^A-Za-z0-9]", "", gripper.joint)
            name = f"gripper_{own}" if len(grippers) > 1 else "gripper"
            grip = partial(self._grip, Jaws(loop, gripper.joint))
            self._servers.append(
                self._serve(node, GripperCommand, f"{name}_controller/gripper_cmd", grip)
            )

    def close(self) -> None:
        """Take no more goals."""
        for server in self._servers:
            server.destroy()

    def step(self) -> None:
        """Go on with every goal."""
        self.quiet_steps += 1
        self._watchers = [each for each in self._watchers if next(each, False) is None]

    def _serve(
        self, node: Node, kind: Any, name: str, run: Callable[[ServerGoalHandle], Job[Any]]
    ) -> ActionServer:
        def watch(handle: ServerGoalHandle, end: Future) -> Job[None]:
            end.set_result((yield from run(handle)))

        def accepted(handle: ServerGoalHandle) -> None:
            self.quiet_steps = 0
            end = self._ends[bytes(handle.goal_id.uuid)] = Future()
            handle.execute()
            # Its first step is taken now, so that a goal that came while disabled stays refused.
            if next(watcher := watch(handle, end), False) is None:
                self._watchers.append(watcher)

        async def result(handle: ServerGoalHandle) -> Any:
            return await self._ends.pop(bytes(handle.goal_id.uuid))

        return ActionServer(
            node,
            kind,
            name,
            result,
            callback_group=ReentrantCallbackGroup(),
            handle_accepted_callback=accepted,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            goal_service_qos_profile=MANY_CALLS,
            result_service_qos_profile=MANY_CALLS,
        )

    def _run(
        self, handle: ServerGoalHandle, goal: Goal, job: Job[Any], feedback: Callable[[], Any]
    ) -> Job[None]:
        told = -math.inf
        goal.begin(job)
        while not goal.done:
            if goal.state is not GoalState.PENDING and time.monotonic() - told >= _FEEDBACK_PERIOD:
                told = time.monotonic()
                handle.publish_feedback(feedback())
            yield
            goal.cancel_requested = handle.is_cancel_requested
            goal.step()
        if goal.state is GoalState.SUCCEEDED:
            handle.succeed()
        elif goal.state is GoalState.CANCELLED and handle.is_cancel_requested:
            handle.canceled()
        else:
            _log.warning("action goal failed: %s", goal.message)
            handle.abort()

    def _follow(self, handle: ServerGoalHandle) -> Job[FollowJointTrajectory.Result]:
        loop, request, goal = self._loop, handle.request, Goal(GoalKind.FOLLOW)
        names = request.trajectory.joint_names

        def job() -> Job[None]:
            if request.multi_dof_trajectory.points:
                raise LegkinError("a multi-DOF trajectory cannot be followed")
            tolerances = Tolerances(
                _tolerance(loop.robot, request.path_tolerance),
                _tolerance(loop.robot, request.goal_tolerance),
                max(seconds(request.goal_time_tolerance), 0.0),
            )
            trajectory, start = trajectory_from(request.trajectory), None
            request.trajectory.points = []  # the server keeps each goal for 15 minutes
            if stamped := seconds(request.trajectory.header.stamp):
                start = stamped - self._offset()
            yield from follow_within(loop, goal, trajectory, start, tolerances)

        yield from self._run(handle, goal, job(), partial(self._trajectory_feedback, names))
        result = FollowJointTrajectory.Result(error_string=goal.message)
        if isinstance(goal.error, UnknownNameError):
            result.error_code = result.INVALID_JOINTS
        elif goal.state is not GoalState.SUCCEEDED and handle.status != GoalStatus.STATUS_CANCELED:
            result.error_code = _ERROR_CODES.get(goal.reason, result.INVALID_GOAL)
        return result

    def _trajectory_feedback(self, names: list[str]) -> FollowJointTrajectory.Feedback:
        status, state = self._loop.status, self._loop.state
        joints = [self._loop.robot.index(name) for name in names]
        desired = np.array([status.position, status.velocity])[:, joints]
        actual = np.array([state.position, state.velocity])[:, joints] if state else desired
        feedback = FollowJointTrajectory.Feedback(joint_names=names)
        feedback.header.stamp = stamp(status.time + self._offset())
        feedback.desired, feedback.actual, feedback.error = (
            JointTrajectoryPoint(positions=floats(positions), velocities=floats(velocities))
            for positions, velocities in (desired, actual, desired - actual)
        )
        return feedback

    def _grip(self, jaws: Jaws, handle: ServerGoalHandle) -> Job[GripperCommand.Result]:
        loop, command, goal = self._loop, handle.request.command, Goal(GoalKind.GRIP)
        joint = loop.robot.index(jaws.gripper.joint)

        def measured(kind: Any) -> Any:
            if (state := loop.state) is None:
                return kind(position=math.nan, effort=math.nan)
            return kind(position=float(state.position[joint]), effort=float(state.effort[joint]))

        job = jaws.move(goal, command.position, command.max_effort)
        yield from self._run(handle, goal, job, partial(measured, GripperCommand.Feedback))
        result = measured(GripperCommand.Result)
        if goal.state is GoalState.SUCCEEDED:
            result.stalled, result.reached_goal = bool(goal.holding), not goal.holding
        return result


def _tolerance(robot: Robot, given: Sequence[JointTolerance]) -> Array:
    """As `Tolerances` has it. In the message, 0 keeps the default and -1 removes it."""
    rows = np.full((2, len(robot.actuated)), np.nan)
    for each in given:
        for row, value in enumerate((each.position, each.velocity)):
            if not (value >= 0 or value == -1):
                raise LegkinError(f"a tolerance of {each.name} is {value}; give -1, 0 or more")
            rows[row, robot.index(each.name)] = math.inf if value == -1 else value or math.nan
    return rows
