import pytest

import legkin_ros as lk
from legkin_ros.checks.joints import joint_table
from legkin_ros.model.profile.calibration import update_calibration
from legkin_ros.model.resources import bundled_robots
from support.faults import Model, found, sound
from support.models import edited, write


def profile(folder, *changes):
    text = bundled_robots()["quadruped"].read_text(encoding="utf-8")
    return write(folder / "robot.yaml", edited(text, *changes))


@pytest.mark.parametrize("key", ["effort", "velocity"])
@pytest.mark.parametrize(("name", "joint"), [("a1", "RL_upper_joint"), ("pen_arm", "elbow")])
def test_limit_of_zero_or_left_out(key, name, joint, tmp_path):
    model = Model(name, tmp_path)
    model.joint(joint, "limit").set(key, "0")
    assert model.found() == {("error", f"no-{key}-limit", joint)}
    del model.joint(joint, "limit").attrib[key]
    assert model.found() == {("error", f"no-{key}-limit", joint)}
    model.remove(model.joint(joint, "limit"))
    assert model.found() == {("error", "missing-limit", joint)}


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (("RL_knee: {bus", "RL_kne: {bus"), {"RL_knee", "RL_kne"}),
        (("    FR_knee: {bus: front, id: 6, sign: -1}\n", ""), {"FR_knee"}),
        (("id: 5,", "id: 4,"), {"FR_hip_pitch"}),
        (("bus: rear, id: 12", "bus: back, id: 12"), {"RR_knee"}),
    ],
)
def test_a_table_that_disagrees_with_the_urdf(change, named, tmp_path):
    assert found(profile(tmp_path, change)) == {("error", "servo-table", name) for name in named}


def test_one_sign_in_the_table_is_odd(tmp_path):
    source = profile(tmp_path, ("id: 12, sign: -1", "id: 12, sign: 1"))
    assert found(source) == {("warning", "servo-sign", "RR_knee")}


def test_the_bench_table():
    rows = joint_table(sound("quadruped"))
    assert [(row.index, row.id) for row in rows] == [(i, i + 1) for i in range(12)]
    assert [row.bus for row in rows] == ["front"] * 6 + ["rear"] * 6
    assert [row.sign for row in rows] == [1, 1, 1, -1, -1, -1] * 2
    assert [row.axis for row in rows] == ["+x", "-y", "+y", "-x", "-y", "+y"] * 2
    assert [row.moves_tip for row in rows[:4]] == ["left", "forward", "back and up", "right"]


def test_the_table_shows_the_sign_that_the_driver_uses(tmp_path):
    source = profile(tmp_path)
    update_calibration(lk.load(source), {"FL_knee": {"sign": -1}})
    assert joint_table(lk.load(source))[2].sign == -1


def test_limits_in_degrees_and_limits_wider_than_a_turn(tmp_path):
    model = Model("pen_arm", tmp_path)
    model.joint("shoulder", "limit").attrib.update({"lower": "-12.6", "upper": "12.6"})
    model.joint("elbow", "limit").attrib.update({"lower": "-170", "upper": "0"})
    assert model.found() == {("warning", "limit-units", "elbow")}
