"""Markers for RViz, as the ik, draw and walk nodes draw them.

A marker replaces the last one of its namespace and number, so each node keeps to namespaces of
its own. One with nothing to show removes its predecessor.
"""

import math
from collections import deque
from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import Point, Vector3
from numpy.typing import ArrayLike
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from legkin_ros.model.transforms import Array
from legkin_ros.nodes.conversions import fill_pose

Colour = tuple[float, float, float, float]

ORANGE: Colour = (0.88, 0.54, 0.12, 1.0)
RED: Colour = (0.85, 0.16, 0.16, 1.0)
GREEN: Colour = (0.17, 0.63, 0.17, 1.0)
BLUE: Colour = (0.12, 0.37, 0.84, 1.0)
GREY: Colour = (0.6, 0.64, 0.68, 1.0)
PAPER: Colour = (0.98, 0.98, 0.96, 1.0)
GLASS: Colour = (0.6, 0.64, 0.68, 0.25)

_THICKNESS = 1e-4  # m, of a plate


class MarkerPublisher:
    """The topic `markers`. It keeps nothing for a late RViz: repeat what should last."""

    def __init__(self, node: Node) -> None:
        self._out = node.create_publisher(MarkerArray, "markers", 10)

    @property
    def watched(self) -> bool:
        """Whether anyone listens. Making markers costs about 20 µs a point."""
        return self._out.get_subscription_count() > 0

    def publish(self, *markers: Marker) -> None:
        self._out.publish(MarkerArray(markers=list(markers)))


class Trail:
    """The last `length` places of a moving point, at least `spacing` (m) apart."""

    def __init__(self, length: int, spacing: float) -> None:
        self._points: deque[Point] = deque(maxlen=length)
        self._spacing = spacing

    def add(self, point: Array) -> bool:
        """Returns whether the trail has changed."""
        x, y, z = point.tolist()
        last = self._points[-1] if self._points else None
        if last and math.dist((x, y, z), (last.x, last.y, last.z)) < self._spacing:
            return False
        self._points.append(Point(x=x, y=y, z=z))
        return True

    def marker(
        self, name: str, frame: str, width: float, colour: Colour, number: int = 0
    ) -> Marker:
        marker = strip(name, frame, [], width, colour, number)
        if len(self._points) > 1:
            marker.action, marker.points = Marker.ADD, list(self._points)
        return marker


def spheres(
    name: str, frame: str, points: ArrayLike, diameter: float, colour: Colour, number: int = 0
) -> Marker:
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


def plate(
    name: str, frame: str, pose: Array, size: tuple[float, float], colour: Colour, number: int = 0
) -> Marker:
    """A rectangle in the xy plane of `pose`, which RViz's Publish Point tool can hit."""
    marker = _marker(name, number, frame, Marker.CUBE, (*size, _THICKNESS), colour)
    fill_pose(marker.pose, pose)
    return marker


def _marker(
    name: str, number: int, frame: str, kind: int, scale: Iterable[float], colour: Colour
) -> Marker:
    x, y, z = map(float, scale)
    r, g, b, a = map(float, colour)
    # With no stamp and a locked frame, it follows the frame's latest transform.
    marker = Marker(ns=name, id=number, type=kind, frame_locked=True)
    marker.header.frame_id = frame
    marker.scale, marker.color = Vector3(x=x, y=y, z=z), ColorRGBA(r=r, g=g, b=b, a=a)
    return marker


def _with_points(marker: Marker, points: ArrayLike, least: int) -> Marker:
    rows = np.asarray(points, dtype=float).reshape(-1, 3).tolist()
    if len(rows) < least:  # RViz would report an error
        marker.action = Marker.DELETE
    else:
        marker.points = [Point(x=x, y=y, z=z) for x, y, z in rows]
    return marker
