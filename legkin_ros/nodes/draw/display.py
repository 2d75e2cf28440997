"""The paper, the plan and the ink, as markers."""

import numpy as np
from rclpy.node import Node
from visualization_msgs.msg import Marker

from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.sketch import MAX_SEGMENTS
from legkin_ros.model.transforms import Array, transform
from legkin_ros.nodes import markers
from legkin_ros.nodes.runtime import steady_timer

_PERIOD = 0.2  # s
_CHUNK = 250  # segments in a marker, so that a change or a repeat costs little
_AT_ONCE = 4  # markers
# Width as a share of the paper's longer side, which the first view is fitted to; height above the
# paper (m); and colour. Each lies above the one before, so that none flickers.
_STYLES = {"plan": (0.005, 0.0, markers.GREY), "ink": (0.0075, 4e-4, markers.INK)}
_PAPER_DEPTH = 8e-4  # m
_MARGIN = 0.03  # of the longer side; ink on the very edge would be lost in the dark background
_NONE = np.empty((0, 2, 3))


class DrawDisplay:
    """Keeps at most MAX_SEGMENTS of each kind: past that, new ink takes the place of the oldest."""

    def __init__(self, node: Node, arm: PenArm) -> None:
        self._out, self._frame = markers.MarkerPublisher(node), arm.robot.root
        self._size, self._normal = max(arm.paper.size), arm.sheet.normal
        pose = arm.sheet.pose @ transform((0.0, 0.0, -_PAPER_DEPTH))
        width, height = (side + 2 * _MARGIN * self._size for side in arm.paper.size)
        self._out.publish(markers.plate("paper", self._frame, pose, (width, height), markers.PAPER))
        self._chunks: dict[tuple[str, int], Array] = {}
        self._changed: dict[tuple[str, int], None] = {}  # the longest unsent first
        self._counts = dict.fromkeys(_STYLES, 0)
        steady_timer(node, _PERIOD, self._publish)

    def clear(self) -> None:
        """Wipe the plan and the ink."""
        self._out.remove(*_STYLES)
        self._chunks, self._changed, self._counts = {}, {}, dict.fromkeys(_STYLES, 0)

    def add(self, name: str, segments: Array) -> None:
        """Add `segments` (N, 2, 3), in the base frame, to the "plan" or the "ink"."""
        while len(segments):
            number, filled = divmod(self._counts[name] % MAX_SEGMENTS, _CHUNK)
            key = name, number
            part, segments = segments[: _CHUNK - filled], segments[_CHUNK - filled :]
            self._chunks[key] = np.concatenate([self._chunks[key] if filled else _NONE, part])
            self._counts[name] += len(part)
            self._changed[key] = None

    def _publish(self) -> None:
        if self._out.watched:
            keys = list(self._changed)[:_AT_ONCE]
            for key in keys:
                del self._changed[key]
            self._out.publish(*map(self._marker, keys))

    def _marker(self, key: tuple[str, int]) -> Marker:
        name, number = key
        width, above, colour = _STYLES[name]
        lines = self._chunks[key] + above * self._normal
        return markers.strokes(name, self._frame, lines, width * self._size, colour, number)
