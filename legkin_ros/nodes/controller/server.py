"""The topics and services that the sim node and the hardware node have in common."""

import math
import os
import time
from collections.abc import Callable
from threading import Lock

from builtin_interfaces.msg import Time
from rclpy.node import Node
from sensor_msgs.msg import JointState

from legkin_ros.control.link import ControlLoop
from legkin_ros.control.plant import State
from legkin_ros.jobs.move import Mover
from legkin_ros.model.scene import Scene
from legkin_ros.motion.planner import Planner
from legkin_ros.msg import ControllerState
from legkin_ros.nodes.controller.messages import fill_facts, model_checksums
from legkin_ros.nodes.controller.requests import LoopRequests
from legkin_ros.nodes.conversions import floats, stamp
from legkin_ros.nodes.runtime import parameter
from legkin_ros.sim.collision import CollisionChecker

_STATE_PERIOD = 0.0195  # s, a little under 1/50 so that jitter does not skip a beat


def feed_forward_parameter(node: Node) -> bool:
    """The `node`'s parameter of that name."""
    return parameter(node, "feed_forward", True, "Compensate servo lag and the limbs' inertia")


class ControllerServer:
    """Serves `loop` from `node`. Its owner calls `publish_joints`, and `tick` at 50 Hz or more.

    Args:
        scene: what the way home should not touch.
        clock: gives the loop's time in seconds.
        simulated: whether that is ROS time; otherwise stamps come from the node's clock.
    """

    def __init__(
        self,
        node: Node,
        loop: ControlLoop,
        scene: Scene | None,
        clock: Callable[[], float],
        *,
        simulated: bool,
    ) -> None:
        self._loop, self._now = loop, clock
        self._ros_clock = None if simulated else node.get_clock()
        robot, names = loop.robot, list(loop.robot.joint_names)
        self._joints = JointState(name=names)
        self._state = ControllerState(
            joint_names=names,
            source=f"{node.get_fully_qualified_name()} {os.getpid()}",
            sim_time=simulated or node.get_parameter("use_sim_time").value,
            model=model_checksums(robot),
        )
        self._saying = Lock()  # a halt may be answered from another thread
        self._said: tuple[object, ...] = ()
        self._said_at = (-math.inf, -math.inf)  # on the loop's clock, and in real time
        self._joints_out = node.create_publisher(JointState, "joint_states", 10)
        self._state_out = node.create_publisher(ControllerState, "controller_state", 1)
        mover = Mover(loop, Planner(robot, CollisionChecker(robot, scene)))
        self.hands = mover.hands
        self.requests = LoopRequests(
            node, loop, mover, self._offset, self.publish_state, sim_time=self._state.sim_time
        )

    def close(self) -> None:
        """Let go of its thread."""
        self.requests.close()

    def stamp(self, loop_time: float) -> Time:
        """A time in seconds on the loop's clock, as ROS time."""
        return stamp(loop_time + self._offset())

    def tick(self) -> None:
        """Go on with the requests that are waiting, and publish the state if that is due."""
        if self._loop.robot.grippers and not self._loop.trouble:
            self.hands.update(self._loop.status)  # so that `home` knows what has been moved
        self.requests.step()
        self.publish_state()

    def publish_joints(self, state: State) -> None:
        """Publish a fresh reading."""
        message = self._joints
        message.header.stamp = self.stamp(state.time)
        message.position, message.velocity = floats(state.position), floats(state.velocity)
        message.effort = floats(state.effort)
        self._joints_out.publish(message)

    def publish_state(self, *, force: bool = False) -> None:
        """Publish `controller_state` at 50 Hz, when something has changed, or with `force`."""
        with self._saying:
            if not self._loop.trouble:
                self._say(force)

    def _say(self, force: bool) -> None:
        status, message, real = self._loop.status, self._state, time.monotonic()
        facts = status.state, status.fault, status.last_stop, status.tags, status.running
        waited = max(status.time - self._said_at[0], real - self._said_at[1])
        if (*facts, status.goals) != self._said:
            self._said = (*facts, status.goals)
            fill_facts(message, status)
        elif not force and (waited < _STATE_PERIOD or self._loop.age > 2 * _STATE_PERIOD + waited):
            return
        self._said_at = status.time, real
        message.header.stamp = self.stamp(status.time)
        message.positions, message.velocities = floats(status.position), floats(status.velocity)
        self._state_out.publish(message)

    def _offset(self) -> float:
        """ROS time less the loop's."""
        while self._ros_clock:
            before, ros = self._now(), self._ros_clock.now().nanoseconds * 1e-9
            # A pre-emption between the two readings would shift a stamp by its length.
            if self._now() - before < 5e-4:
                return ros - before
        return 0.0
