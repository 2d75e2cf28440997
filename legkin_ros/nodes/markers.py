"""Markers for RViz, as the nodes draw them.

A marker replaces the last one of its namespace and number, so each node keeps to namespaces of
its own. One with nothing to show removes its predecessor.

The functions that make a marker share their arguments: `name` and `number` are its namespace and
its id, `frame` is the TF frame of its coordinates, and all lengths are in metres.
"""

import math
from collections import OrderedDict, deque
from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import Point, Vector3
from numpy.typing import ArrayLike
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from legkin_ros.model.parts import Box, Cylinder, Geometry, Mesh, Sphere
from legkin_ros.model.transforms import Array
from legkin_ros.nodes.conversions import fill_pose
from legkin_ros.nodes.runtime import steady_timer

Colour = tuple[float, float, float, float]

ORANGE: Colour = (1.0, 0.62, 0.12, 1.0)
RED: Colour = (1.0, 0.2, 0.2, 1.0)
LIGHT_RED: Colour = (1.0, 0.42, 0.4, 1.0)
GREEN: Colour = (0.17, 0.75, 0.17, 1.0)
BLUE: Colour = (0.3, 0.65, 1.0, 1.0)
GREY: Colour = (0.72, 0.75, 0.78, 1.0)
INK: Colour = (0.03, 0.1, 0.5, 1.0)
PAPER: Colour = (0.98, 0.98, 0.96, 1.0)
FLOOR: Colour = (0.17, 0.18, 0.2, 1.0)  # dark, since the status text may lie over it
GLASS: Colour = (0.3, 0.65, 1.0, 0.15)

_REPEAT_PERIOD = 0.5  # s
_REPEAT_POINTS = 1500  # after which a repeat takes no further marker
_OVERHEAD = 20  # points that cost as much as a marker with none
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])  # a square's two triangles
# RViz's font has only ASCII.
_SPELLINGS = str.maketrans({"°": " deg", "±": "+/-", "·": " ", "×": "x", "µ": "u", "²": "^2"})


class MarkerPublisher:
    """The topic `markers`, on which the last of each marker is repeated, removals included.

    RViz takes one message of a topic each frame. To keep up it must have a short queue, so it
    loses some. The repeats make up for those, and for an RViz that starts late.
    """

    def __init__(self, node: Node) -> None:
        self._out = node.create_publisher(MarkerArray, "markers", 10)
        self._last: OrderedDict[tuple[str, int], Marker] = OrderedDict()  # next to repeat first
        steady_timer(node, _REPEAT_PERIOD, self._repeat)

    @property
    def watched(self) -> bool:
        """Whether anyone listens. Making markers costs about 20 µs a point."""
        return self._out.get_subscription_count() > 0

    def publish(self, *markers: Marker) -> None:
        """Send these markers in one message, if there are any. Do not change them afterwards."""
        for marker in reversed(markers):
            self._last[marker.ns, marker.id] = marker
            self._last.move_to_end((marker.ns, marker.id), last=False)
        if markers:
            self._out.publish(MarkerArray(markers=list(markers)))

    def remove(self, *names: str) -> None:
        """Remove all that has been published in these namespaces."""
        shown = [m for m in self._last.values() if m.ns in names and m.action == Marker.ADD]
        self.publish(*(Marker(ns=m.ns, id=m.id, action=Marker.DELETE) for m in shown))

    def _repeat(self) -> None:
        if not (self._last and self.watched):
            return
        markers, points = [], 0
        for key, marker in list(self._last.items()):
            markers.append(marker)
            self._last.move_to_end(key)
            if (points := points + len(marker.points) + _OVERHEAD) >= _REPEAT_POINTS:
                break
        self._out.publish(MarkerArray(markers=markers))


class Trail:
    """The last `length` places of a moving point, at least `spacing` (m) apart."""

    def __init__(self, length: int, spacing: float) -> None:
        self._points: deque[Point] = deque(maxlen=length)
        self._spacing = spacing

    def add(self, point: Array) -> bool:
        """Extend it to `point` (3,). Returns whether the trail has changed."""
        x, y, z = point.tolist()
        last = self._points[-1] if self._points else None
        if last and math.dist((x, y, z), (last.x, last.y, last.z)) < self._spacing:
            return False
        self._points.append(Point(x=x, y=y, z=z))
        return True

    def clear(self) -> None:
        """Forget all its places."""
        self._points.clear()

    def marker(
        self, name: str, frame: str, width: float, colour: Colour, number: int = 0
    ) -> Marker:
        """The trail as one line."""
        marker = strip(name, frame, [], width, colour, number)
        if len(self._points) > 1:
            marker.action, marker.points = Marker.ADD, list(self._points)
        return marker


def translucent(colour: Colour, opacity: float) -> Colour:
    """The same colour with another `opacity`, from 0 to 1."""
    return (*colour[:3], opacity)


def solid(
    name: str, frame: str, pose: Array, geometry: Geometry, colour: Colour, number: int = 0
) -> Marker:
    """A box, sphere, cylinder or mesh at `pose` (4, 4)."""
    match geometry:
        case Box(size):
            marker = _marker(name, number, frame, Marker.CUBE, size, colour)
        case Sphere(radius):
            marker = _marker(name, number, frame, Marker.SPHERE, (2 * radius,) * 3, colour)
        case Cylinder(radius, length):
            size = 2 * radius, 2 * radius, length
            marker = _marker(name, number, frame, Marker.CYLINDER, size, colour)
        case Mesh(filename, path, scale):
            marker = _marker(name, number, frame, Marker.MESH_RESOURCE, scale, colour)
            marker.mesh_resource = path.as_uri() if path else filename
    fill_pose(marker.pose, pose)
    return marker


def spheres(
    name: str, frame: str, points: ArrayLike, diameter: float, colour: Colour, number: int = 0
) -> Marker:
    """A sphere at each of (N, 3) points."""
    marker = _marker(name, number, frame, Marker.SPHERE_LIST, (diameter,) * 3, colour)
    return _with_points(marker, points, least=1)


def strip(
    name: str, frame: str, points: ArrayLike, width: float, colour: Colour, number: int = 0
) -> Marker:
    """One line through (N, 3) points."""
    marker = _marker(name, number, frame, Marker.LINE_STRIP, (width, 0.0, 0.0), colour)
    return _with_points(marker, points, least=2)


def strokes(
    name: str, frame: str, lines: Iterable[Array], width: float, colour: Colour, number: int = 0
) -> Marker:
    """Separate lines, each through (N, 3) points."""
    marker = _marker(name, number, frame, Marker.LINE_LIST, (width, 0.0, 0.0), colour)
    pairs = [np.repeat(line, 2, axis=0)[1:-1] for line in lines]
    return _with_points(marker, np.concatenate([np.empty((0, 3)), *pairs]), least=2)


def tiles(
    name: str, frame: str, pose: Array, bounds: ArrayLike, colour: Colour, number: int = 0
) -> Marker:
    """Rectangles in the xy plane of `pose`, which RViz's Publish Point tool can hit.

    `bounds` (N, 2, 2) holds each one's lowest x and y, and then its highest.
    """
    corners = np.reshape(bounds, (-1, 2, 2))[:, _CORNERS, [0, 1]].reshape(-1, 2)
    marker = _marker(name, number, frame, Marker.TRIANGLE_LIST, (1.0,) * 3, (1.0,) * 4)
    fill_pose(marker.pose, pose)
    # RViz shades a marker of one colour, which turns white paper grey. It leaves these as they are.
    marker.colors = [_rgba(colour)] * len(corners)
    return _with_points(marker, np.pad(corners, ((0, 0), (0, 1))), least=3)


def plate(
    name: str, frame: str, pose: Array, size: tuple[float, float], colour: Colour, number: int = 0
) -> Marker:
    """One rectangle, centred in the xy plane of `pose`."""
    return tiles(name, frame, pose, np.outer([-0.5, 0.5], size), colour, number)


def text(
    name: str, frame: str, place: Array, words: str, height: float, colour: Colour, number: int = 0
) -> Marker:
    """Lines of text that face the camera, centred on `place` (3,). `height` is one line's."""
    space = 0.4 * height  # RViz's own is several letters wide
    marker = _marker(name, number, frame, Marker.TEXT_VIEW_FACING, (space, 0.0, height), colour)
    x, y, z = place.tolist()
    marker.pose.position = Point(x=x, y=y, z=z)
    spelt = words.replace("°C", "C").translate(_SPELLINGS)
    marker.text = spelt.encode("ascii", "replace").decode()
    marker.action = Marker.ADD if words.strip() else Marker.DELETE
    return marker


def _marker(
    name: str, number: int, frame: str, kind: int, scale: Iterable[float], colour: Colour
) -> Marker:
    x, y, z = map(float, scale)
    # With no stamp and a locked frame, it follows the frame's latest transform.
    marker = Marker(ns=name, id=number, type=kind, frame_locked=True)
    marker.header.frame_id = frame
    marker.scale, marker.color = Vector3(x=x, y=y, z=z), _rgba(colour)
    return marker


def _rgba(colour: Colour) -> ColorRGBA:
    r, g, b, a = map(float, colour)
    return ColorRGBA(r=r, g=g, b=b, a=a)


def _with_points(marker: Marker, points: ArrayLike, least: int) -> Marker:
    rows = np.asarray(points, dtype=float).reshape(-1, 3).tolist()
    if len(rows) < least:  # RViz would report an error
        marker.action = Marker.DELETE
    else:
        marker.points = [Point(x=x, y=y, z=z) for x, y, z in rows]
    return marker
