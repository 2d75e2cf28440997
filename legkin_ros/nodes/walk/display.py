"""What the walk node draws in RViz: the footwork, and the path that the robot has walked."""

import time

import numpy as np
from rclpy.node import Node
from std_msgs.msg import Empty

from legkin_ros.nodes import markers
from legkin_ros.nodes.conversions import ODOM
from legkin_ros.walking.walker import Walker

PATH_LENGTH = 600  # points
_PERIOD = 0.045  # s of real time: faster than this, RViz would only drop them


class WalkDisplay:
    """Draws `walker`'s work in the frame odom. A reset of the simulator wipes the path."""

    def __init__(self, node: Node, walker: Walker) -> None:
        self._walker, self._size = walker, walker.legs.longest
        self._out = markers.MarkerPublisher(node)
        self._path = markers.Trail(PATH_LENGTH, self._size / 6)
        self._path_changed = self._footwork_shown = False
        self._due = 0.0
        # The path is drawn between the trunk and the ground, so that neither hides it.
        self._drop = np.array([0.0, 0.0, 0.6 * walker.legs.robot.base_pose[2, 3]])
        node.create_subscription(Empty, "resets", self._wipe, 1)

    def draw(self) -> None:
        """Call it after each step of the walker."""
        walker, size = self._walker, self._size
        if walker.active and walker.estimate:
            self._path_changed |= self._path.add(walker.estimate.position - self._drop)
        footwork = walker.active or self._footwork_shown
        ended = self._footwork_shown and not walker.active
        if not (footwork or self._path_changed) or (time.monotonic() < self._due and not ended):
            return
        self._due = time.monotonic() + _PERIOD
        if not (ended or self._out.watched):
            return
        feet, paths = walker.footwork()
        shown = [
            markers.spheres("support_feet", ODOM, feet, 0.16 * size, markers.GREEN),
            markers.strokes("swing_paths", ODOM, paths, 0.015 * size, markers.ORANGE),
        ]
        if self._path_changed:
            shown.append(self._path.marker("walked_path", ODOM, 0.03 * size, markers.BLUE))
        self._out.publish(*shown)
        self._footwork_shown, self._path_changed = walker.active, False

    def _wipe(self, _: Empty) -> None:
        self._path.clear()
        self._out.remove("walked_path")
