"""The walk node's `odom` and `foot_contacts`, and its transforms."""

import logging
import math

import numpy as np
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from legkin_ros.model.transforms import Array
from legkin_ros.motion.body_pose import from_rpy
from legkin_ros.motion.legs import Legs
from legkin_ros.msg import FootContacts
from legkin_ros.nodes import conversions
from legkin_ros.walking.estimator import Estimate
from legkin_ros.walking.rotations import heading
from legkin_ros.walking.walker import Walker

FOOTPRINT = "base_footprint"
_PATIENCE = 200  # readings of the joints, by which there should be an estimate
_log = logging.getLogger(__name__)


class OdometryPublisher:
    """Without `odom_tf`, the transform from odom is left to another node, such as a filter."""

    def __init__(self, node: Node, legs: Legs, odom_tf: bool = True) -> None:
        robot = legs.robot
        self._legs, self._odom_tf = legs, odom_tf
        self._message = conversions.new_odometry(robot.root)
        self._contacts = FootContacts(feet=[leg.tip for leg in robot.legs])
        self._contacts.header.frame_id = conversions.ODOM
        # A frame has one parent, so a model's own link of that name is left alone.
        self._has_footprint = FOOTPRINT not in robot.links
        self._footprint = conversions.new_odometry(FOOTPRINT)
        self._footprint.header.frame_id = robot.root
        self._odom_out = node.create_publisher(Odometry, "odom", 10)
        self._contacts_out = node.create_publisher(FootContacts, "foot_contacts", 10)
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
            message.pose.covariance[::7] = walker.drift.pose_variances()
            message.twist.covariance[::7] = walker.drift.twist_variances()
            self._odom_out.publish(message)
            conversions.fill_pose(self._footprint.pose.pose, self._footprint_in(pose, estimate))
            self._send_transforms()
            self._send_contacts(estimate)

    def repeat_transform(self, now: float) -> None:
        """Send the last transform again at ROS time `now`, for an RViz that came during a pause."""
        if self._time == -math.inf:
            conversions.fill_pose(self._message.pose.pose, self._legs.robot.base_pose)
        self._message.header.stamp = conversions.stamp(now)
        self._send_transforms()

    def _footprint_in(self, root: Array, estimate: Estimate) -> Array:
        """Level and facing forward, plumb under the root link at the height of the soles."""
        soles = estimate.feet[:, 2] - self._legs.foot_radii
        standing = soles[estimate.contacts].tolist() or [soles.min()]
        pose = np.eye(4)
        pose[:3, :3] = root[:3, :3].T @ from_rpy(0.0, 0.0, heading(estimate.rotation))
        pose[:3, 3] = root[2, :3] * sum(standing) / len(standing)
        return pose

    def _send_transforms(self) -> None:
        self._footprint.header.stamp = self._message.header.stamp
        transforms: list[TransformStamped] = []
        if self._odom_tf:
            transforms += conversions.transform_message(self._message).transforms
        if self._has_footprint and self._time > -math.inf:
            transforms += conversions.transform_message(self._footprint).transforms
        if transforms:
            self._tf_out.publish(TFMessage(transforms=transforms))

    def _send_contacts(self, estimate: Estimate) -> None:
        if self._contacts_out.get_subscription_count():
            message, forces = self._contacts, estimate.forces
            message.header.stamp = self._message.header.stamp
            message.in_contact = estimate.contacts.tolist()
            unknown = [math.nan] * self._legs.count
            message.force = unknown if forces is None else forces[:, 2].tolist()
            self._contacts_out.publish(message)

    def _stand_in(self, now: float, why: str) -> None:
        """While a promised IMU is silent, RViz and its clicks still need the transform."""
        # Counted, not timed: the robot's node may start late, and a simulator's clock with a jump.
        self._blind_readings += 1
        if self._blind_readings == _PATIENCE:
            _log.warning("no odometry, so the transform from odom is the home pose: %s", why)
        if self._blind_readings >= _PATIENCE:
            self._message.header.stamp = conversions.stamp(now)
            conversions.fill_pose(self._message.pose.pose, self._legs.robot.base_pose)
            self._send_transforms()
