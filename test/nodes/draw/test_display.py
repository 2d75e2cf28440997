import numpy as np
from visualization_msgs.msg import Marker, MarkerArray

from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.sketch import MAX_SEGMENTS
from legkin_ros.nodes.draw.display import DrawDisplay
from legkin_ros.nodes.probe import private_probe
from support.drawing import bundled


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
