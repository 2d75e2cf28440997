"""The walk node's `odom`, and the transform from odom to the root link."""

import logging
import math

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from legkin_ros.motion.legs import Legs
from legkin_ros.nodes import conversions
from legkin_ros.walking.walker import Walker

_PATIENCE = 200  # readings of the joints, by which there should be an estimate
# Standard deviations, for filters that weigh `odom` against other sources. They are on the safe
# side of what a trot shows in simulation. The pose's error grows without bound, and has none.
_SPEED_ERROR, _TURNING_ERROR = 0.05, 0.02  # m/s, rad/s
_log = logging.getLogger(__name__)


class OdometryPublisher:
    def __init__(self, node: Node, legs: Legs) -> None:
        self._legs = legs
        self._message = conversions.new_odometry(legs.robot.root)
        variances = np.repeat([_SPEED_ERROR, _TURNING_ERROR], 3) ** 2
        self._message.twist.covariance = np.diag(variances).ravel()
        self._odom_out = node.create_publisher(Odometry, "odom", 10)
        self._tf_out = node.create_publisher(TFMessage, "/tf", 100)
        self._time = -math.inf
        self._blind_readings = 0

    def publish(self, walker: Walker, now: float) -> None:
        """Call it for each reading of the joints. An estimate goes out under its own stamp."""
        estimate, message = walker.estimate, self._message
        if estimate is None:
            self._stand_in(now, walker.sensor_fault)
        elif estimate.time != self._time:
            self._time, self._blind_readings = estimate.time, 0
            pose = np.eye(4)
            pose[:3, :3] = estimate.rotation @ self._legs.root_in_body
            pose[:3, 3] = estimate.position
            velocities = estimate.velocity, estimate.rotation @ estimate.angular_velocity
            conversions.fill_odometry(message, conversions.stamp(estimate.time), pose, *velocities)
            self._odom_out.publish(message)
            self._tf_out.publish(conversions.transform_message(message))

    def repeat_transform(self, now: float) -> None:
        """Send the last transform again at ROS time `now`, for an RViz that came during a pause."""
        if self._time == -math.inf:
            conversions.fill_pose(self._message.pose.pose, self._legs.robot.base_pose)
        self._message.header.stamp = conversions.stamp(now)
        self._tf_out.publish(conversions.transform_message(self._message))

    def _stand_in(self, now: float, why: str) -> None:
        """A robot with no IMU cannot walk, but RViz and its clicks still need the transform."""
        # Counted, not timed: the robot's node may start late, and a simulator's clock with a jump.
        self._blind_readings += 1
        if self._blind_readings == _PATIENCE:
            _log.warning("no odometry, so the transform from odom is the home pose: %s", why)
        if self._blind_readings >= _PATIENCE:
            self._message.header.stamp = conversions.stamp(now)
            conversions.fill_pose(self._message.pose.pose, self._legs.robot.base_pose)
            self._tf_out.publish(conversions.transform_message(self._message))
