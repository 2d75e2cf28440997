"""What is measured of the robot while the day goes on."""

import time

import numpy as np
from sensor_msgs.msg import JointState
from visualization_msgs.msg import MarkerArray

from legkin_ros.model.robot import Robot
from legkin_ros.nodes.conversions import seconds
from legkin_ros.nodes.probe import Probe


class Watch:
    """Listens to `joint_states`, and to `markers` as RViz would."""

    def __init__(self, probe: Probe, robot: Robot) -> None:
        self.position = np.array(robot.home_q)
        self.moved_at = time.monotonic()  # when a joint last had any speed
        self._robot, self._stamp = robot, 0.0
        self.restart()
        probe.node.create_subscription(JointState, "joint_states", self._hear, 200)
        probe.node.create_subscription(MarkerArray, "markers", self._see, 10, raw=True)
        probe.until(lambda: self.count, "joint_states")

    def restart(self) -> None:
        """Begin to count and measure anew."""
        self.count = 0
        self.largest_markers = 0  # bytes
        self.fastest = 0.0  # of a joint's speed limit

    def _hear(self, message: JointState) -> None:
        stamp = seconds(message.header.stamp)
        if not stamp:  # our own garbage
            return
        position = np.array(message.position)
        if stamp > self._stamp > 0:  # a restarted simulator's time begins again
            speed = np.abs(position - self.position) / (stamp - self._stamp)
            self.fastest = max(self.fastest, float((speed / self._robot.max_speed).max()))
            if speed.max() > 0.02:
                self.moved_at = time.monotonic()
        self.count, self.position, self._stamp = self.count + 1, position, stamp

    def _see(self, data: bytes) -> None:
        self.largest_markers = max(self.largest_markers, len(data))
