import math
import re

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.derive.load import inspect
from legkin_ros.derive.mechanics import center_of_mass
from support.models import standing, walker, write

QUARTER = math.pi / 2


@pytest.fixture
def load(tmp_path):
    def load(text, profile=""):
        write(tmp_path / "w.urdf", text)
        return lk.load(write(tmp_path / "w.yaml", f"version: 1\nurdf: w.urdf\n{profile}"))

    return load


def assert_natural(robot):
    """Feet under the hips and on the floor, at 0.7 of the legs' length."""
    where = standing(robot)
    assert [(leg.corner, leg.tip) for leg in robot.legs] == [
        ("FL", "foot1"), ("FR", "foot0"), ("RL", "foot3"), ("RR", "foot2"),
    ]  # fmt: skip
    feet = np.array([where[leg.tip] for leg in robot.legs])
    expected = [(x, y, 0.02) for x in (0.2, -0.2) for y in (0.11, -0.11)]
    assert feet == pytest.approx(np.array(expected), abs=1e-6)
    assert where["trunk"][2] == pytest.approx(0.7 * 0.42 + 0.02)


@pytest.mark.parametrize("seed", [None, *range(8)])
def test_the_stance_does_not_depend_on_frames_signs_or_zeros(load, seed):
    robot = load(walker(seed=seed))
    assert_natural(robot)
    where = standing(robot)
    for left, right in ("calf1", "calf0"), ("calf3", "calf2"):
        assert where[left][0] == pytest.approx(where[right][0], abs=1e-6)


def test_knees_point_backwards_where_either_way_would_do(load):
    where = standing(load(walker()))
    assert all(where[f"calf{n}"][0] < where[f"foot{n}"][0] - 0.1 for n in range(4))


@pytest.mark.parametrize(
    "rpy", [(QUARTER, 0, 0), (QUARTER, 0, QUARTER), (0, 0, -QUARTER), (math.pi, 0, 0)]
)
def test_any_axis_may_be_up(load, rpy):
    assert_natural(load(walker(rpy=rpy)))


def test_names_or_the_profile_tell_head_from_tail(load):
    backwards = walker(rpy=(0, 0, math.pi))
    assert_natural(load(backwards, "forward: -x"))
    assert_natural(
        load(
            backwards.replace("to_foot", "x")
            .replace("to_hip0", "FR_hip")
            .replace("to_hip1", "FL_hip")
        )
    )


def test_two_joint_legs(load):
    robot = load(walker(first=None))
    assert_natural(robot)
    assert robot.legs[0].joints == ("to_thigh1", "to_calf1")


def test_a_sprawling_hexapod(load):
    robot = load(walker(first="0 0 1", xs=(0.3, 0, -0.3)))
    where = standing(robot)
    assert [leg.corner for leg in robot.legs] == [None] * 6
    for n in range(6):
        assert where[f"foot{n}"][2] == pytest.approx(0.02)
        assert where[f"calf{n}"] == pytest.approx(where[f"foot{n}"] + (0, 0, 0.22), abs=1e-6)


def test_the_feet_follow_a_centre_of_mass_that_is_far_off(load):
    robot = load(walker(com=0.2))
    com = center_of_mass(robot, robot.link_poses(robot.home_q))
    middle = np.mean([standing(robot)[leg.tip] for leg in robot.legs], axis=0)
    assert com[0] > 0.09
    assert com[0] - middle[0] == pytest.approx(0.02, abs=2e-3)


def test_height_in_metres_or_as_a_share(load):
    assert load(walker(), "standing_height: 0.25").base_pose[2, 3] == pytest.approx(0.25)
    assert load(walker(), "stance: 0.9").base_pose[2, 3] == pytest.approx(0.9 * 0.42 + 0.02)


def test_a_home_pose_is_kept_and_set_on_the_floor(load):
    robot = load(
        walker(first=None),
        "home: {" + ", ".join(f"to_thigh{n}: 0, to_calf{n}: 0" for n in range(4)) + "}",
    )
    assert not robot.home_q.any()
    assert robot.base_pose[2, 3] == pytest.approx(0.44)


def test_a_height_out_of_reach(load, tmp_path):
    with pytest.raises(lk.LegkinError, match=r"misses .* by 6\d mm; change standing_height"):
        load(walker(), "standing_height: 0.5")
    assert len(inspect(tmp_path / "w.yaml").robot.legs) == 4
    with pytest.raises(lk.LegkinError, match="so does home"):
        load(walker(), "standing_height: 0.3\nhome: {to_calf0: 1}")


def test_a_free_body_with_no_legs_starts_on_the_floor(load):
    robot = load(walker(xs=(0.2,)), "base: floating")
    assert min(standing(robot)[tip][2] for tip in robot.tips) == pytest.approx(0.02)


def test_a_calf_that_sticks_out_below_its_foot_is_set_on_the_floor(load):
    ball = '<origin xyz="0 0 -0.22"/><geometry><sphere radius="0.05"/></geometry>'
    text = re.sub(r'(<link name="calf\d">)', rf"\1<collision>{ball}</collision>", walker())
    assert standing(load(text))["foot0"][2] == pytest.approx(0.05)
