"""Text in RViz's scene: why the robot does not move."""

import math
import textwrap
import time

from rcl_interfaces.msg import Log
from rclpy.node import Node
from rclpy.qos import QoSProfile
from visualization_msgs.msg import Marker

from legkin_ros.model.robot import Robot
from legkin_ros.msg import ControllerState
from legkin_ros.nodes import markers
from legkin_ros.nodes.direct import Mailbox
from legkin_ros.nodes.view import first_view, root_rotation

WARNING_TIME = 8.0  # s of real time for which a warning is shown
_NODES = ("sim", "hardware", "ik", "draw", "walk")
_COLUMNS, _LINES = 56, 4
_HEIGHT, _RAISED = 0.026, 0.3  # a line's, and the text's place: as shares of the camera's distance


class StatusText:
    """The robot's state while it cannot move, and below that the nodes' latest warning.

    Every node logs what it refuses, so `/rosout` has the refusals of them all.
    """

    def __init__(self, node: Node, robot: Robot) -> None:
        view = first_view(robot)
        self._frame, self._height = robot.root, _HEIGHT * view.distance
        # Over a robot that can turn, only straight up stays up.
        up = view.up if robot.profile.paper else view.up * [0, 0, 1]
        self._place = root_rotation(robot).T @ (view.focus + up * _RAISED * view.distance)
        prefix = node.get_namespace().strip("/").replace("/", ".")
        self._loggers = {f"{prefix}.{name}".lstrip(".") for name in (*_NODES, node.get_name())}
        self._log = Mailbox(node, Log, "/rosout", QoSProfile(depth=50))
        self._warning, self._until = "", -math.inf
        self._shown: tuple[str, markers.Colour] | None = None

    def forget_warnings(self) -> None:
        """Drop the warnings so far, which a target that was taken or a reset has outdated."""
        self._log.newest_first()
        self._until = -math.inf

    def changes(self, state: ControllerState | None) -> list[Marker]:
        """The marker, if its text has changed. `state` is None if the robot's node is silent."""
        for entry in self._log.newest_first():
            if entry.name in self._loggers and entry.level >= Log.WARN:
                self._warning, self._until = entry.msg, time.monotonic() + WARNING_TIME
                break
        fault = state.fault if state else ""
        paragraphs = [f"Fault: {fault}"] if fault else []
        if state is None:
            paragraphs.append("No controller_state: is the sim node or the hardware node running?")
        elif not state.enabled:
            paragraphs.append("Disabled: call the service enable")
        if time.monotonic() < self._until and not (fault and fault in self._warning):
            paragraphs.append(self._warning.partition("\n")[0])
        words = "\n".join(textwrap.fill(p, _COLUMNS, max_lines=_LINES) for p in paragraphs)
        shown = words, markers.LIGHT_RED if fault else markers.ORANGE
        if shown == self._shown:
            return []
        self._shown = shown
        return [markers.text("status", self._frame, self._place, words, self._height, shown[1])]
