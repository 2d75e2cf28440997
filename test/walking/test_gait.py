from dataclasses import replace

import pytest

import legkin_ros as lk
from legkin_ros.model.profile.gait import GaitSettings
from legkin_ros.motion.legs import Legs
from legkin_ros.walking.gait import Twist
from legkin_ros.walking.gait_choice import gait_for
from support.walk_cases import FIGURES, load


def gait(name, **settings):
    robot = load(name)
    profile = robot.profile.model_copy(update={"gait": GaitSettings(**settings)})
    return gait_for(Legs(replace(robot, profile=profile)))


@pytest.mark.parametrize("name", FIGURES)
def test_the_promised_speeds_are_within_the_limits(name):
    forward, sideways, turning, _ = FIGURES[name]
    for twist in Twist(forward), Twist(-forward / 2), Twist(0, sideways), Twist(0, 0, -turning):
        assert gait(name).limit(twist) == twist


def test_a_limited_command_keeps_its_path():
    limited = gait("a1").limit(Twist(6.0, -2.0, 4.0))
    assert limited.forward < 1.5
    assert (limited.sideways, limited.yaw_rate) == pytest.approx(
        (-limited.forward / 3, limited.forward * 2 / 3)
    )


def test_the_largest_command_does_not_overflow():
    limited = gait("a1").limit(Twist(1e308))
    assert limited.forward == pytest.approx(gait("a1").max_forward)


def test_longer_legs_step_more_slowly():
    assert gait("mini_cheetah").period < gait("laikago").period


def test_the_profile_overrides_the_defaults():
    slow = gait("a1", period=0.5, height=0.22, max_forward=0.2)
    assert slow.period == 0.5
    assert slow.stance[:, 2] == pytest.approx(-0.22)
    assert slow.limit(Twist(1.0)).forward == pytest.approx(0.2)


@pytest.mark.parametrize("settings", [{"height": 0.5}, {"height": 0.05}, {"lift": 0.25}])
def test_a_gait_out_of_reach_is_refused(settings):
    with pytest.raises(lk.LegkinError, match="out of the legs' reach"):
        gait("a1", **settings)
