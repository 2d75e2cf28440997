"""The paper, the plan and the ink, as markers."""

import numpy as np
from rclpy.node import Node
from visualization_msgs.msg import Marker

from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.sketch import MAX_SEGMENTS
from legkin_ros.model.transforms import Array
from legkin_ros.nodes import markers
from legkin_ros.nodes.runtime import steady_timer

_PERIOD = 0.2  # s
_REPEAT = 5  # periods from one repeat for a late RViz to the next
_CHUNK = 250  # segments in a marker, so that a change or a repeat costs little
_AT_ONCE = 4  # markers
# Width, height above the paper, and colour. Each lies above the one before, so that none flickers.
_STYLES = {"plan": (8e-4, 0.0, markers.GREY), "ink": (5e-4, 4e-4, markers.BLUE)}
_PAPER_DEPTH = 6e-4  # m
_NONE = np.empty((0, 2, 3))


class DrawDisplay:
    """Keeps at most MAX_SEGMENTS of each kind: past that, new ink takes the place of the oldest."""

    def __init__(self, node: Node, arm: PenArm) -> None:
        self._out, self._frame = markers.MarkerPublisher(node), arm.robot.root
        pose = np.eye(4)
        pose[:3, 3] = (*arm.paper.center, arm.height - _PAPER_DEPTH)
        self._paper = markers.plate("paper", self._frame, pose, arm.paper.size, markers.PAPER)
        self._chunks: dict[tuple[str, int], Array] = {}  # the longest unsent first
        self._changed: dict[tuple[str, int], None] = {}
        self._counts = dict.fromkeys(_STYLES, 0)
        self._ticks = 0
        steady_timer(node, _PERIOD, self._publish)

    def clear(self) -> None:
        if self._chunks:
            self._out.publish(*(self._marker(key, _NONE) for key in self._chunks))
        self._chunks, self._changed, self._counts = {}, {}, dict.fromkeys(_STYLES, 0)

    def add(self, name: str, segments: Array) -> None:
        """More of the "plan" or the "ink"."""
        while len(segments):
            number, filled = divmod(self._counts[name] % MAX_SEGMENTS, _CHUNK)
            key = name, number
            part, segments = segments[: _CHUNK - filled], segments[_CHUNK - filled :]
            self._chunks[key] = np.concatenate([self._chunks[key] if filled else _NONE, part])
            self._counts[name] += len(part)
            self._changed[key] = None

    def _publish(self) -> None:
        self._ticks += 1
        if not self._out.watched:
            return
        repeat = self._ticks % _REPEAT == 0
        keys = list(self._changed | dict.fromkeys(self._chunks if repeat else ()))[:_AT_ONCE]
        for key in keys:
            self._changed.pop(key, None)
            self._chunks[key] = self._chunks.pop(key)
        shown = [self._marker(key, self._chunks[key]) for key in keys] + [self._paper] * repeat
        if shown:
            self._out.publish(*shown)

    def _marker(self, key: tuple[str, int], segments: Array) -> Marker:
        name, number = key
        width, above, colour = _STYLES[name]
        lines = segments + np.array([0.0, 0.0, above])
        return markers.strokes(name, self._frame, lines, width, colour, number)
