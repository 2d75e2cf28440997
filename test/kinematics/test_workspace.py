import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.kinematics.workspace import reach, section
from support.arms import dh_chain, real_chain


@pytest.mark.parametrize(
    ("name", "joint", "least", "greatest"),
    [
        ("a1", "FR_upper_joint", 0.088, 0.359),
        ("quadruped", "FL_hip_pitch", 0.139, 0.440),
        ("pen_arm", "shoulder", 0.069, 0.550),
        ("iiwa", "lbr_iiwa_joint_2", 0.329, 0.901),
    ],
)
def test_reach(name, joint, least, greatest):
    found = reach(real_chain(name))
    assert found.joint == joint
    assert (found.least, found.greatest) == pytest.approx((least, greatest), abs=5e-4)


@pytest.mark.parametrize(
    ("first", "normal"), [([], [0, 0, 1]), ([{"d": 0.5, "alpha": 90}], [0, 1, 0])]
)
def test_the_section_of_two_free_links_is_a_ring(first, normal):
    fractions = []
    cut = section(dh_chain([*first, {"a": 1.0}, {"a": 0.6}]), fractions.append)
    assert cut.axes[2] == pytest.approx(normal)
    radii = np.hypot(cut.right, cut.up[:, None] - 0.5 * len(first))
    clear = (abs(radii - 0.4) > 0.02) & (abs(radii - 1.6) > 0.02)
    assert np.array_equal(cut.reachable[clear], ((radii > 0.4) & (radii < 1.6))[clear])
    assert fractions[-1] == 1


def test_an_endless_slide_has_no_workspace():
    with pytest.raises(lk.LegkinError, match="'joint2' slides without end"):
        reach(dh_chain([{"a": 1.0}, {"type": "prismatic"}]))
