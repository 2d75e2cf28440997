import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from visualization_msgs.msg import Marker, MarkerArray

from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.sketch import MAX_SEGMENTS
from legkin_ros.nodes.conversions import xyz
from legkin_ros.nodes.draw.display import DrawDisplay
from legkin_ros.nodes.probe import private_probe
from support.drawing import bundled
from support.rviz import shown, with_paper


def test_endless_ink_replaces_the_oldest_and_a_new_drawing_wipes_it():
    with private_probe() as probe:
        display = DrawDisplay(probe.node, PenArm(bundled("plotter")))
        for lap in range(3):
            display.add("ink", np.full((MAX_SEGMENTS, 2, 3), float(lap)))
        heard = probe.listen(MarkerArray, "markers")

        def ink(action):
            every = (marker for array in heard for marker in array.markers)
            return {m.id: m for m in every if (m.ns, m.action) == ("ink", action)}

        probe.until(
            lambda: sum(len(m.points) for m in ink(Marker.ADD).values()) >= 2 * MAX_SEGMENTS
        )
        assert {p.x for marker in ink(Marker.ADD).values() for p in marker.points} == {2.0}
        display.clear()
        probe.until(lambda: ink(Marker.DELETE))
        assert ink(Marker.DELETE).keys() == ink(Marker.ADD).keys()


def test_tilted_paper_is_shown_tilted_with_the_ink_on_its_face():
    middle, normal = np.array([0.22, 0, 0.03]), np.array([-np.sin(0.5), 0, np.cos(0.5)])
    arm = PenArm(with_paper(bundled("so101"), height=0.03, rpy=(0, -0.5, 0)))
    with private_probe() as probe:
        DrawDisplay(probe.node, arm).add("ink", middle + np.array([[[0, 0, 0], [0, 0.01, 0]]]))
        heard = probe.listen(MarkerArray, "markers")
        probe.until(lambda: shown(heard, "paper") and shown(heard, "ink"))
    (paper,), (ink,) = shown(heard, "paper"), shown(heard, "ink")
    turn = paper.pose.orientation
    assert Rotation.from_quat([*xyz(turn), turn.w]).apply([0, 0, 1]) == pytest.approx(normal)
    assert xyz(paper.pose.position) == pytest.approx(middle - 0.0008 * normal)
    assert xyz(ink.points[0]) == pytest.approx(middle + 0.0004 * normal)
