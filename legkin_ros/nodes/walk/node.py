"""The walk node: steps from `cmd_vel`, a pose from `body_pose`, and odometry."""

import logging
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, Twist, TwistStamped
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Imu as ImuMessage, JointState
from std_srvs.srv import Trigger

from legkin_ros.control.goals import GoalKind
from legkin_ros.control.imu import Imu
from legkin_ros.control.link import Job
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.jobs.goal import Goal, check_not_voided, usable_status
from legkin_ros.jobs.walk import WalkDriver
from legkin_ros.model.transforms import Array, rpy_of
from legkin_ros.nodes.controller.client import ControllerClient
from legkin_ros.nodes.conversions import seconds, xyz
from legkin_ros.nodes.direct import subscribe_in_batches
from legkin_ros.nodes.runtime import load_robot, parameter, run
from legkin_ros.nodes.walk.display import WalkDisplay
from legkin_ros.nodes.walk.gait_parameters import declare_gait_parameters
from legkin_ros.nodes.walk.odometry import OdometryPublisher
from legkin_ros.sim.dynamics import InverseDynamics
from legkin_ros.walking import gait
from legkin_ros.walking.gait_choice import reports_torques
from legkin_ros.walking.walker import PERIOD, Walker

_STREAM = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)  # fits any publisher
_log = logging.getLogger(__name__)


class WalkNode:
    """Feeds a `Walker` from topics, and runs the walking job against the controller."""

    def __init__(self, node: Node) -> None:
        robot = load_robot(node)
        stamped = parameter(node, "enable_stamped_cmd_vel", False, "cmd_vel is a TwistStamped")
        odom_tf = parameter(node, "publish_odom_tf", True, "Send the transform from odom")
        self._walker = walker = Walker(
            robot, InverseDynamics(robot) if reports_torques(robot) else None
        )
        declare_gait_parameters(node, walker)
        self._clock = node.get_clock()
        self._client = ControllerClient(node, robot)
        self._driver = WalkDriver(self._client, walker)
        self._odometry = OdometryPublisher(node, walker.legs, odom_tf)
        self._display = WalkDisplay(node, walker)
        self._joints: tuple[float, Array, Array | None, Array | None] | None = None  # not yet used
        self._due = -math.inf
        self._joints_time = math.nan

        def listen(kind: type, topic: str, take: Callable[[Any], None], qos: Any) -> None:
            subscribe_in_batches(node, kind, topic, partial(_take_each, kind, topic, take), qos)

        listen(ImuMessage, "imu", self._hear_imu, _STREAM)
        subscribe_in_batches(node, JointState, "joint_states", self._hear_joints, _STREAM)
        listen(TwistStamped if stamped else Twist, "cmd_vel", self._drive, _STREAM)
        listen(Pose, "body_pose", self._pose, 10)
        self._serve(node, "stand_up", walker.stand_up, "standing up")
        self._serve(node, "lie_down", walker.lie_down, "lying down")
        # Steps follow the joints' readings, which are then at their freshest. This is for when
        # those are few or have stopped.
        node.create_timer(PERIOD, partial(self._step, slack=PERIOD / 2))

    def close(self) -> None:
        """The last trajectory ends at rest, so there is nothing to undo."""

    def on_error(self, _: Exception) -> None:
        """After an error in a callback, let go of the legs."""
        self._walker.abort(self._now(), "the walk node met an error")

    def _now(self) -> float:
        return self._clock.now().nanoseconds * 1e-9

    def _step(self, slack: float) -> None:
        """Step, if that has been due for `slack` seconds or the clock has gone back."""
        now, walker = self._now(), self._walker
        if self._due - 2 * PERIOD < now < self._due + slack:
            return
        self._due = (self._due if abs(now - self._due) < PERIOD / 2 else now) + PERIOD
        joints, self._joints = self._joints, None
        if joints:
            walker.sense_joints(*joints)
        self._driver.step(now)
        if joints:
            self._odometry.publish(walker, now)
        self._display.draw()

    def _hear_imu(self, message: ImuMessage) -> None:
        if -1 in (
            message.angular_velocity_covariance[0],
            message.linear_acceleration_covariance[0],
        ):
            raise LegkinError("it needs both angular_velocity and linear_acceleration")
        gyro, accel = xyz(message.angular_velocity), xyz(message.linear_acceleration)
        reading = Imu(seconds(message.header.stamp), gyro, accel)
        self._walker.sense_imu(reading, message.header.frame_id)

    def _hear_joints(self, batch: Iterator[bytes]) -> None:
        """Only the newest reading of the legs counts. Others may publish other joints here."""
        legs = self._walker.legs
        for data in reversed(list(batch)):
            message = deserialize_message(data, JointState)
            places, count = {name: i for i, name in enumerate(message.name)}, len(message.name)
            if len(message.position) == count and places.keys() >= set(legs.joint_names):
                if seconds(message.header.stamp) == self._joints_time:  # a paused simulator's
                    self._odometry.repeat_transform(self._joints_time)
                    return
                self._joints_time = seconds(message.header.stamp)
                order = np.reshape([places[name] for name in legs.joint_names], legs.home.shape)
                speed, effort = (
                    np.array(values)[order] if len(values) == count else None
                    for values in (message.velocity, message.effort)
                )
                self._joints = self._joints_time, np.array(message.position)[order], speed, effort
                self._step(slack=-PERIOD / 4)
                return

    def _drive(self, message: Twist | TwistStamped) -> None:
        twist = message.twist if isinstance(message, TwistStamped) else message
        self._walker.drive(self._now(), gait.Twist(twist.linear.x, twist.linear.y, twist.angular.z))

    def _pose(self, message: Pose) -> None:
        turn = message.orientation
        quaternion = turn.x, turn.y, turn.z, turn.w
        if not 1e-6 < math.hypot(*quaternion) < 1e6:
            raise LegkinError(f"its orientation {quaternion} is no rotation; level is w: 1")
        angles = rpy_of(Rotation.from_quat(quaternion).as_matrix())
        self._walker.pose(self._now(), np.concatenate([xyz(message.position), angles]))

    def _serve(self, node: Node, name: str, action: Callable[[], None], doing: str) -> None:
        def begin(goal: Goal) -> Job[None]:
            yield from self._client.refresh()
            check_not_voided(usable_status(self._client), goal.requested)
            if reason := self._driver.obstacle():
                raise JobError(reason)
            action()

        async def answer(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            goal = Goal(GoalKind.WALK)
            self._client.start(goal, begin(goal))
            await self._client.until(lambda: goal.done)
            response.success, response.message = not goal.error, goal.message or doing
            if goal.error:
                _log.warning("%s refused: %s", name, goal.error)
            return response

        # A group of its own, so that the steps go on while it waits.
        node.create_service(Trigger, name, answer, callback_group=ReentrantCallbackGroup())


def _take_each(kind: type, topic: str, take: Callable[[Any], None], batch: Iterator[bytes]) -> None:
    for data in batch:
        try:
            take(deserialize_message(data, kind))
        except LegkinError as error:
            _log.warning("%s ignored: %s", topic, error)


def main() -> None:
    """Run the node until it is interrupted."""
    run("walk", WalkNode)
