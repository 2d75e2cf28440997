import numpy as np
from visualization_msgs.msg import Marker

from legkin_ros.nodes.markers import BLUE, Trail, strokes


def test_a_trail_keeps_only_its_last_places_and_skips_those_too_close():
    trail = Trail(length=3, spacing=1.5)
    assert trail.marker("trail", "base", 0.01, BLUE).action == Marker.DELETE
    for x in range(10):
        trail.add(np.array([x, 0.0, 0.0]))
    marker = trail.marker("trail", "base", 0.01, BLUE)
    assert marker.action == Marker.ADD and [point.x for point in marker.points] == [4, 6, 8]


def test_strokes_are_not_joined_to_each_other():
    lines = [np.outer(xs, [1, 0, 0]) for xs in ([0, 1, 2], [5], [7, 8])]
    marker = strokes("ink", "base", lines, 0.01, BLUE)
    assert [point.x for point in marker.points] == [0, 1, 1, 2, 7, 8]
