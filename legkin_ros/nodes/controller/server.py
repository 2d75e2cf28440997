"""The topics and services that the sim node and the hardware node have in common."""

import logging
import math
import time
from collections.abc import Callable, Iterator

from builtin_interfaces.msg import Time
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool, Trigger
from trajectory_msgs.msg import JointTrajectory

from legkin_ros.control.controller import Controller
from legkin_ros.control.plant import State
from legkin_ros.errors import JobError
from legkin_ros.msg import ControllerState
from legkin_ros.nodes.conversions import floats, seconds, stamp, trajectory_from
from legkin_ros.nodes.direct import subscribe_in_batches
from legkin_ros.nodes.runtime import parameter

# Reading a message holds up the control loop, for 0.1 to 0.3 s a megabyte.
MAX_MESSAGE_BYTES = 4 * 2**20
_BATCH_BYTES = 50_000  # read without a cycle in between
_MAX_TAG = 100
_STATE_PERIOD = 0.0195  # s, a little under 1/50 so that jitter does not skip a beat
_log = logging.getLogger(__name__)


def feed_forward_parameter(node: Node) -> bool:
    return parameter(node, "feed_forward", True, "Compensate servo lag and the limbs' inertia")


class ControllerServer:
    """Its owner cycles the controller, and calls `publish_joints` and `publish_state`.

    With `simulated`, the plant's clock is ROS time; otherwise stamps come from the node's clock.
    """

    def __init__(self, node: Node, controller: Controller, *, simulated: bool) -> None:
        self._controller = controller
        self._clock = controller.plant.clock
        self._ros_clock = None if simulated else node.get_clock()
        names = list(controller.robot.joint_names)
        self._joints = JointState(name=names)
        self._state = ControllerState(joint_names=names, has_feedback=controller.plant.has_feedback)
        self._said: tuple[object, ...] = ()
        self._said_at = (-math.inf, -math.inf)  # on the plant's clock, and in real time
        self._joints_out = node.create_publisher(JointState, "joint_states", 10)
        self._state_out = node.create_publisher(ControllerState, "controller_state", 1)
        subscribe_in_batches(node, JointTrajectory, "joint_trajectory", self._take_all, 20)
        node.create_service(SetBool, "enable", self._enable)
        self.serve(node, "stop", self._stop)
        self.serve(node, "home", lambda: f"home in {controller.home():.1f} s")

    def serve(self, node: Node, name: str, action: Callable[[], str]) -> None:
        """Offer a Trigger service. `action` returns its message, or raises a JobError."""
        node.create_service(Trigger, name, lambda _, response: self._answer(response, action))

    def stamp(self, plant_time: float) -> Time:
        return stamp(plant_time + self._offset())

    def publish_joints(self, state: State) -> None:
        """Call it with fresh readings only."""
        message = self._joints
        message.header.stamp = self.stamp(state.time)
        message.position, message.velocity = floats(state.position), floats(state.velocity)
        message.effort = floats(state.effort)
        self._joints_out.publish(message)

    def publish_state(self, *, force: bool = False) -> None:
        """Call it at 50 Hz or more. It publishes at that rate, or when something has changed."""
        controller, message = self._controller, self._state
        now, real = self._clock.now(), time.monotonic()
        tags, running = list(controller.follower.tags), controller.follower.running
        refused, dropped = dict(controller.refused), dict(controller.dropped)
        facts = (controller.enabled, controller.fault, tags, running, refused, dropped)
        if facts != self._said:
            message.enabled, message.fault = controller.enabled, controller.fault
            message.tags, message.running = tags, running
            message.refused_tags, message.refused_reasons = list(refused), list(refused.values())
            message.dropped_tags, message.dropped_reasons = list(dropped), list(dropped.values())
        elif not force and max(now - self._said_at[0], real - self._said_at[1]) < _STATE_PERIOD:
            return
        self._said, self._said_at = facts, (now, real)
        message.header.stamp = self.stamp(now)
        message.positions, message.velocities = map(floats, controller.present())
        self._state_out.publish(message)

    def _offset(self) -> float:
        """ROS time less the plant's."""
        while self._ros_clock:
            before, ros = self._clock.now(), self._ros_clock.now().nanoseconds * 1e-9
            # A pre-emption between the two readings would shift a stamp by its length.
            if self._clock.now() - before < 5e-4:
                return ros - before
        return 0.0

    def _take_all(self, batch: Iterator[bytes]) -> None:
        size = 0
        for data in batch:
            self._take(data)
            if (size := size + len(data)) > _BATCH_BYTES:
                break
        self.publish_state()

    def _take(self, data: bytes) -> None:
        if len(data) > MAX_MESSAGE_BYTES:
            size = f"{len(data) / 2**20:.1f} MiB; the most is {MAX_MESSAGE_BYTES // 2**20} MiB"
            _log.warning("trajectory refused: it has %s, so send it in stamped pieces", size)
            return
        message = deserialize_message(data, JointTrajectory)
        tag, start = message.header.frame_id[:_MAX_TAG], seconds(message.header.stamp)
        try:
            trajectory = trajectory_from(message)
            self._controller.submit(trajectory, tag, start - self._offset() if start else None)
        except JobError as error:
            reason = str(error).removeprefix("trajectory refused: ")
            self._controller.refused.note(tag, reason)
            _log.warning("trajectory refused: %s", reason)

    def _enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        def enable() -> str:
            self._controller.enable()
            return "enabled"

        return self._answer(response, enable if request.data else self._stop)

    def _stop(self) -> str:
        self._controller.stop()
        return "stopped until enabled"

    def _answer(self, response: Trigger.Response, action: Callable[[], str]) -> Trigger.Response:
        try:
            response.message, response.success = action(), True
        except JobError as error:
            response.message = str(error)
            _log.warning("%s", error)
        self.publish_state(force=True)
        return response
