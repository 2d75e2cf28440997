import math

import pytest

from legkin_ros import Chain, LegkinError, load

URDF = """<robot name="r"><link name="a"/><link name="b"/><link name="c"/><link name="d"/>
<joint name="turn" type="continuous"><parent link="a"/><child link="b"/><axis xyz="0 0 1"/></joint>
<joint name="bend" type="revolute"><parent link="b"/><child link="c"/><origin xyz="1 0 0"/>
  <axis xyz="0 0 1"/><limit lower="-1" upper="1" effort="5" velocity="0.5"/></joint>
<joint name="copy" type="revolute"><parent link="c"/><child link="d"/><origin xyz="1 0 0"/>
  <axis xyz="0 0 1"/><limit lower="-2" upper="2" effort="5" velocity="1"/>
  <mimic joint="bend" multiplier="-2"/></joint></robot>"""


@pytest.fixture
def limited(tmp_path):
    def make(limits):
        (tmp_path / "r.urdf").write_text(URDF)
        (tmp_path / "r.yaml").write_text(f"version: 1\nurdf: r.urdf\nlimits: {limits}\n")
        return load(tmp_path / "r.yaml")

    return make


def test_an_empty_section_leaves_the_models_limits(limited):
    robot = limited("")
    assert list(robot.upper) == [math.inf, 1]
    assert list(robot.max_acceleration) == [math.inf, math.inf]


def test_a_joints_own_limits_come_before_those_for_all(limited):
    robot = limited("{velocity: 7, effort: 2, joints: {bend: {velocity: 3, acceleration: 20}}}")
    assert list(robot.max_speed) == [7, 3]
    assert list(robot.max_effort) == [2, 2]
    assert list(robot.max_acceleration) == [math.inf, 20]
    assert robot.joints["copy"].velocity == 6


def test_position_limits_reach_the_solver_and_the_mimic(limited):
    robot = limited("{joints: {bend: {upper: 1.5}, turn: {lower: 0.2, upper: 0.4}}}")
    assert robot.joints["turn"].type == "revolute"
    assert (robot.joints["copy"].lower, robot.joints["copy"].upper) == (-3, 2)
    assert robot.home_q[0] >= 0.2
    chain = Chain(robot, "d")
    assert chain.ik(chain.fk([0.3, 1.4])[:3, 3]).ok
    assert not chain.ik(chain.fk([2.5, 0.0])[:3, 3]).ok


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        ("{joints: {bent: {effort: 1}}}", "did you mean 'bend'"),
        ("{joints: {bend: {lower: 1.2}}}", "above upper"),
        ("{joints: {turn: {lower: 0}}}", "both lower and upper"),
        ("{joints: {bend: {lower: -90, upper: 90}}}", "radians"),
        ("{velocity: 0}", "limits.velocity"),
        ("{speed: 2}", "unknown key"),
    ],
)
def test_limits_that_cannot_be_meant_are_refused(limited, limits, words):
    with pytest.raises(LegkinError, match=words):
        limited(limits)
