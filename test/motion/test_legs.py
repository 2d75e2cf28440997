import pytest

import legkin_ros as lk
from legkin_ros.motion.legs import Legs


def test_the_reach_is_what_the_knees_allow():
    legs = Legs(lk.load("quadruped"))
    assert legs.home_height == pytest.approx(0.38)
    assert legs.shortest == pytest.approx(0.139, abs=1e-3)
    assert 0.42 < legs.longest < 0.44


@pytest.mark.parametrize(
    ("name", "base", "why"), [("a1", "fixed", "base is fixed"), ("pen_arm", "floating", "no legs")]
)
def test_a_robot_that_cannot_walk_is_told_why(name, base, why):
    with pytest.raises(lk.LegkinError, match=why):
        Legs(lk.load(name, base=base))
