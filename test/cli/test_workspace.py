import pytest
from matplotlib.image import imread

from support.cli import legkin


def test_the_a1s_reach(tmp_path):
    done = legkin("workspace", "a1", "--tip", "FR_toe", "--plot", tmp_path / "reach.png")
    assert done.out.startswith("FR_toe reaches 0.088 to 0.359 m from FR_upper_joint\n")
    assert imread(tmp_path / "reach.png").std() > 0.02


def test_json():
    result = legkin("workspace", "pen_arm", "--json").json
    assert result["greatest_reach_m"] == pytest.approx(0.55, abs=1e-9)
    assert result["cloud_max"] == pytest.approx([0.55, 0.55, 0], abs=1e-3)


def test_a_link_that_nothing_moves():
    done = legkin("workspace", "a1", "--tip", "trunk")
    assert (done.code, done.err) == (2, "legkin: a1: no joint moves 'trunk'\n")
