import re
import shutil

import pytest

import legkin_ros as lk
from legkin_ros.model.profile.calibration import update_calibration
from legkin_ros.model.resources import bundled_robots
from support.cli import legkin
from support.models import ARM, PYBULLET_DATA, arm_profile, edited, walker, write


def assert_same(robot, original):
    assert robot.name == original.name
    assert (robot.tips, robot.floating) == (original.tips, original.floating)
    assert robot.servos == original.servos
    assert [(leg.corner, leg.tip) for leg in robot.legs] == [
        (leg.corner, leg.tip) for leg in original.legs
    ]
    assert robot.home_q == pytest.approx(original.home_q, abs=1e-3)
    assert robot.base_pose == pytest.approx(original.base_pose, abs=1e-4)


@pytest.mark.parametrize("name", bundled_robots())
def test_a_bundled_robot_keeps_every_section_and_loads_from_anywhere(tmp_path, name):
    assert legkin("init", name, tmp_path / "a" / "mine.yaml").code == 0
    moved = shutil.move(tmp_path / "a" / "mine.yaml", tmp_path / "moved.yaml")
    assert lk.load(moved).profile == lk.load(name).profile
    assert_same(lk.load(moved), lk.load(name))


@pytest.mark.parametrize(
    "file", ["quadruped/spirit40.urdf", "laikago/laikago.urdf", "franka_panda/panda.urdf"]
)
def test_a_bare_file_is_written_out_as_it_was_worked_out(tmp_path, file):
    outcome = legkin("init", PYBULLET_DATA / file, tmp_path / "p.yaml", "--json")
    robot = lk.load(tmp_path / "p.yaml")
    assert outcome.json["tips"] == list(robot.tips)
    assert_same(robot, lk.load(PYBULLET_DATA / file))


def test_a_model_and_its_profile_move_together(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "dog/urdf/my dog.urdf", walker()).parents[1])
    legkin("init", "urdf/my dog.urdf", "config/dog.yaml")
    monkeypatch.chdir(tmp_path)
    profile = shutil.move(tmp_path / "dog", tmp_path / "moved") / "config/dog.yaml"
    write(profile, edited(profile.read_text("utf-8"), ("height: 0.3140", "height: 0.25")))
    assert lk.load(profile).base_pose[2, 3] == pytest.approx(0.25)


def test_the_commented_sections_work_once_uncommented(tmp_path):
    legkin("init", write(tmp_path / "arm.urdf", ARM), tmp_path / "p.yaml")
    text = re.sub(r"(?m)^# (  |\w+:$)", r"\1", (tmp_path / "p.yaml").read_text("utf-8"))
    robot = lk.load(write(tmp_path / "p.yaml", text))
    assert robot.profile.paper
    assert robot.profile.hardware.problems(robot.actuated) == []


@pytest.mark.parametrize("name", ["a: b # c", "null", "007", "1e3", "é&#10;x", "*[{"])
def test_names_stay_text(tmp_path, name):
    model = write(tmp_path / "arm.urdf", re.sub('"(elbow|tool|arm)"', f'"{name}"', ARM))
    assert legkin("init", model, tmp_path / "p.yaml").code == 0
    assert_same(lk.load(tmp_path / "p.yaml"), lk.load(model))


def test_a_profile_is_copied_without_its_machines_calibration(tmp_path):
    source = arm_profile(tmp_path / "one", "# mine\ncalibration: c.yaml\nservos: {kp: 7}")
    update_calibration(lk.load(source), {"elbow": {"zero": 1}})
    outcome = legkin("init", source, tmp_path / "two/p.yaml")
    copy = lk.load(tmp_path / "two/p.yaml")
    assert "not copied" in outcome.err
    assert (copy.servos["elbow"].kp, copy.profile.calibration) == (7, None)
    assert "# mine" in copy.source.read_text("utf-8")


def test_nothing_is_overwritten_unasked(tmp_path):
    path = write(tmp_path / "p.yaml", "mine")
    outcome = legkin("init", "pen_arm", path)
    assert (outcome.code, path.read_text()) == (2, "mine")
    assert "--force" in outcome.err
    assert legkin("init", "pen_arm", path, "--force").code == 0
    assert lk.load(path).tips == ("pen",)


def test_a_model_is_never_overwritten(tmp_path):
    model = write(tmp_path / "arm.urdf", ARM)
    assert legkin("init", model, model, "--force").code == 2
    assert model.read_text() == ARM


def test_xacro_arguments_go_into_the_profile(tmp_path):
    model, profile = "package://legkin_ros/urdf/quadruped.urdf.xacro", tmp_path / "p.yaml"
    assert legkin("init", model, profile, "--arg", "mass:=9", "--arg", "hip_x=0.150").code == 0
    robot = lk.load(profile)
    assert (robot.mass, robot.joints["FL_hip_roll"].origin[0, 3]) == pytest.approx((9, 0.15))
    for robot, argument, message in [
        (model, "mas=9", "did you mean 'mass'"),
        (model, "mass", "NAME=VALUE"),
        (model, "mass=9,5", "decimal point"),
        ("quadruped", "mass=9", "is a profile"),
    ]:
        outcome = legkin("init", robot, tmp_path / "q.yaml", "--arg", argument)
        assert outcome.code == 2 and message in outcome.err
