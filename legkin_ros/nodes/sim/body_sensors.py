"""What a simulated floating robot publishes about its trunk."""

from builtin_interfaces.msg import Time
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import Imu
from tf2_msgs.msg import TFMessage

from legkin_ros.nodes import conversions
from legkin_ros.nodes.runtime import parameter
from legkin_ros.sim.simulator import Simulator


class BodySensors:
    """`imu`, `ground_truth` and, unless the walk node has it, the odom transform."""

    def __init__(self, node: Node, simulator: Simulator) -> None:
        self._simulator = simulator
        self._imu = conversions.new_imu(simulator.robot.root)
        self._truth = conversions.new_odometry(simulator.robot.root)
        self._imu_out = node.create_publisher(Imu, "imu", 10)
        self._truth_out = node.create_publisher(Odometry, "ground_truth", 10)
        wanted = parameter(node, "publish_tf", True, "Publish the true transform from odom")
        self._tf_out = node.create_publisher(TFMessage, "/tf", 100) if wanted else None

    def publish(self, time: Time) -> None:
        """Publish what the simulator has now, stamped with `time`."""
        conversions.fill_imu(self._imu, time, self._simulator.imu())
        self._imu_out.publish(self._imu)
        if self._tf_out or self._truth_out.get_subscription_count():
            self._measure(time)
            self._truth_out.publish(self._truth)
        if self._tf_out:
            self._tf_out.publish(conversions.transform_message(self._truth))

    def publish_transform(self, time: Time) -> None:
        """Only the odom transform, stamped `time`: for a paused robot, which senses nothing new."""
        if self._tf_out:
            self._measure(time)
            self._tf_out.publish(conversions.transform_message(self._truth))

    def _measure(self, time: Time) -> None:
        body = self._simulator.ground_truth()
        velocities = body.linear_velocity, body.angular_velocity
        conversions.fill_odometry(self._truth, time, body.pose, *velocities)
