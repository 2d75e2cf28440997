"""The robot's latest state, for what the ik node shows in RViz."""

import math
import time
from collections.abc import Collection

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from legkin_ros.control.goals import GoalKind
from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import Array
from legkin_ros.motion.solver import Solver
from legkin_ros.msg import ControllerState
from legkin_ros.nodes.direct import Mailbox

_SILENCE = 2.0  # s of real time, after which the last controller_state no longer counts
_LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


class RobotWatch:
    """Reads `controller_state` and `joint_states` only when asked, so it is free without RViz."""

    def __init__(self, node: Node, solver: Solver) -> None:
        self._solver = solver
        self._states = Mailbox(node, ControllerState, "controller_state", _LATEST)
        self._readings = Mailbox(node, JointState, "joint_states", _LATEST)
        self._state: ControllerState | None = None
        self._heard = -math.inf
        self._measured, self._any_reading = solver.robot.home_q, False

    def state(self) -> ControllerState | None:
        """The latest `controller_state`, or None if this robot's have stopped."""
        state = next(self._states.newest_first(), None)
        if state and tuple(state.joint_names) == self._solver.robot.joint_names:
            self._state, self._heard = state, time.monotonic()
        return self._state if time.monotonic() - self._heard < _SILENCE else None

    def measured(self) -> Array:
        """All the robot's joints, as `joint_states` last gave them."""
        for reading in self._readings.newest_first():
            try:
                q = self._solver.with_joints(self._measured, reading.name, reading.position)
            except LegkinError:  # another publisher's joints
                continue
            self._measured, self._any_reading = q, True
        return self._measured

    def reading(self) -> Array | None:
        """As `measured`, but None before the first `joint_states`."""
        measured = self.measured()
        return measured if self._any_reading else None


def commanded(state: ControllerState) -> Array:
    """All the robot's joints, as `state` commands them."""
    return np.array(state.positions)


def running_tags(state: ControllerState, joint_names: Collection[str]) -> list[str]:
    """The tags of the trajectories that now move any of these joints."""
    joints = zip(state.joint_names, state.tags, state.running, strict=False)
    return [tag for name, tag, running in joints if running and name in joint_names]


def occupied(state: ControllerState, joint_names: Collection[str]) -> bool:
    """Whether a drawing or a walk has any of these joints."""
    return any(GoalKind.of(tag).owns_joints for tag in running_tags(state, joint_names))
