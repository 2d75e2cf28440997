"""The follower as the ik, draw and walk nodes see it: through `controller_state`."""

import time
from collections.abc import Callable, Collection

import numpy as np
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from trajectory_msgs.msg import JointTrajectory

from legkin_ros.control import ownership
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.msg import ControllerState
from legkin_ros.nodes.conversions import seconds, trajectory_message
from legkin_ros.nodes.runtime import steady_timer

STALE_AFTER = 1.0  # s of real time: a paused simulator still reports
_ANSWER_TIME = 3.0  # s for the follower to take or refuse a trajectory
_SILENT = "no controller_state; is the sim node or the hardware node running?"


class ControllerClient:
    """`on_state` is called after each `controller_state`."""

    def __init__(
        self, node: Node, robot: Robot, on_state: Callable[[], None] = lambda: None
    ) -> None:
        self.state: ControllerState | None = None  # the last one
        self._names = list(robot.joint_names)
        self._on_state = on_state
        self._heard = -np.inf
        self._waits: list[tuple[Callable[[], bool], float, Future]] = []
        # A group of their own lets these run while a service's coroutine waits for them.
        group = ReentrantCallbackGroup()
        node.create_subscription(
            ControllerState, "controller_state", self._hear, 1, callback_group=group
        )
        self._timer = steady_timer(node, 0.05, self._wake, callback_group=group)
        self._out = node.create_publisher(JointTrajectory, "joint_trajectory", 20)

    @property
    def time(self) -> float:
        """ROS time at the last state."""
        return seconds(self.state.header.stamp) if self.state else 0.0

    def not_ready(self) -> str:
        """Why the follower would take no trajectory now; empty if it would."""
        state = self.state
        if state is None:
            return _SILENT
        if (age := time.monotonic() - self._heard) > STALE_AFTER:
            return f"controller_state is stale: none for {age:.1f} s"
        if state.joint_names != self._names:
            return "controller_state has other joints; give all nodes the same robot"
        if not state.enabled:
            cause = f" ({state.fault})" if state.fault else ""
            return f"the robot is disabled{cause}; enable it first"
        return ""

    def present(self) -> tuple[Array, Array]:
        """The command's positions and velocities at `time`. Ask `not_ready` first."""
        if self.state is None:
            raise RuntimeError(_SILENT)
        return np.array(self.state.positions), np.array(self.state.velocities)

    def holders(self, joint_names: Collection[str]) -> list[tuple[str, bool]]:
        """For each of these joints, its last trajectory's tag and whether that still runs."""
        if self.state is None:
            return []
        joints = zip(self.state.joint_names, self.state.tags, self.state.running, strict=False)
        return [(tag, running) for name, tag, running in joints if name in joint_names]

    def job(self, kind: str, joint_names: Collection[str]) -> "Job":
        """A new "move", "targets", "draw" or "walk" on these joints."""
        return Job(self, ownership.new_tag(kind), frozenset(joint_names))

    def send(self, trajectory: Trajectory, tag: str, start: float | None) -> None:
        self._out.publish(trajectory_message(trajectory, tag, start))

    async def fresh(self) -> str:
        """Wait for a state newer than this call, and then answer as `not_ready`.

        So a request sees what its sender did just before it, such as an `enable`.
        """
        last = self.state

        def heard() -> bool:
            # What is published before the follower has been found would be lost.
            return self.state is not last and self._out.get_subscription_count() > 0

        if not await self.until(heard, STALE_AFTER if last else _ANSWER_TIME):
            return self.not_ready() or _SILENT
        return self.not_ready()

    async def until(self, condition: Callable[[], bool], timeout: float) -> bool:
        """Wait for up to `timeout` seconds of real time. It is tried after each state."""
        future = Future()
        self._waits.append((condition, time.monotonic() + timeout, future))
        self._timer.reset()
        return bool(await future)

    def _hear(self, state: ControllerState) -> None:
        self.state, self._heard = state, time.monotonic()
        if self._waits:
            self._wake()
        self._on_state()

    def _wake(self) -> None:
        waits, self._waits = self._waits, []
        for condition, deadline, future in waits:
            met = condition()
            if met or time.monotonic() > deadline:
                future.set_result(met)
            else:
                self._waits.append((condition, deadline, future))
        if not self._waits:
            self._timer.cancel()


class Job:
    """One or many trajectories under one tag, and what has become of them.

    Once a "draw" or "walk" job is dropped, the follower takes no more of it: start a new one.
    """

    def __init__(self, client: ControllerClient, tag: str, joint_names: frozenset[str]) -> None:
        self.tag = tag
        self._client = client
        self._joints = joint_names

    @property
    def busy(self) -> str:
        """Why it must wait for a drawing or a walk; empty if it need not."""
        holders = self._client.holders(self._joints)
        return ownership.busy((tag for tag, running in holders if running), self.tag)

    @property
    def running(self) -> bool:
        return (self.tag, True) in self._client.holders(self._joints)

    @property
    def ended(self) -> bool:
        """Whether all that the follower has taken of it has run to its end."""
        return set(self._client.holders(self._joints)) == {(self.tag, False)}

    @property
    def refusal(self) -> str:
        """Why one of its trajectories was not taken; empty if none lately was refused."""
        state = self._client.state
        return self._mine(state.refused_tags, state.refused_reasons) if state else ""

    @property
    def dropped(self) -> str:
        """What cut it short, such as "replaced by homing"; empty if nothing has."""
        state = self._client.state
        return self._mine(state.dropped_tags, state.dropped_reasons) if state else ""

    def send(self, trajectory: Trajectory, start: float | None = None) -> None:
        """`start` is ROS time, or None for at once."""
        self._client.send(trajectory, self.tag, start)

    async def taken(self) -> str:
        """Wait for the follower's answer. Empty if it took the job; otherwise why not."""

        def answered() -> bool:
            tags = [tag for tag, _ in self._client.holders(self._joints)]
            return self.tag in tags or bool(self.refusal or self.dropped)

        if not await self._client.until(answered, _ANSWER_TIME):
            return self._client.not_ready() or "the follower did not answer"
        return self.refusal or self.dropped

    def _mine(self, tags: list[str], reasons: list[str]) -> str:
        return dict(zip(tags, reasons, strict=False)).get(self.tag, "")
