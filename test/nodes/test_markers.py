import numpy as np
from visualization_msgs.msg import Marker, MarkerArray

from legkin_ros.nodes.markers import (
    BLUE,
    PAPER,
    MarkerPublisher,
    Trail,
    plate,
    strip,
    strokes,
    text,
)
from legkin_ros.nodes.probe import private_probe
from support.rviz import shown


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


def test_a_late_listener_gets_every_marker_and_every_removal():
    line = np.linspace([0, 0, 0], [1, 0, 0], 1000)
    with private_probe() as probe:
        out = MarkerPublisher(probe.node)
        out.publish(*(strip("kept", "base", line, 0.01, BLUE, i) for i in range(3)))
        out.publish(strip("gone", "base", line, 0.01, BLUE))
        out.remove("gone")
        heard = probe.listen(MarkerArray, "markers")
        probe.until(lambda: len(shown(heard, "kept")) == 3)
        gone = [m.action for array in heard for m in array.markers if m.ns == "gone"]
        assert set(gone) == {Marker.DELETE}
        assert max(sum(len(m.points) for m in array.markers) for array in heard) <= 2000


def test_a_plate_is_two_unshaded_triangles():
    marker = plate("paper", "base", np.eye(4), (0.2, 0.1), PAPER)
    assert {(p.x, p.y) for p in marker.points} == {
        (x, y) for x in (-0.1, 0.1) for y in (-0.05, 0.05)
    }
    assert marker.type == Marker.TRIANGLE_LIST and len(marker.colors) == len(marker.points) == 6


def test_text_is_spelt_in_the_letters_that_rviz_has():
    spelt = text("status", "base", np.zeros(3), "±5° at 膝, 70 °C", 0.1, BLUE).text
    assert spelt == "+/-5 deg at ?, 70 C"
    assert text("status", "base", np.zeros(3), "", 0.1, BLUE).action == Marker.DELETE
