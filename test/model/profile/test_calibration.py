import errno
import math
import os

import numpy as np
import pytest
import yaml

import legkin_ros as lk
from legkin_ros.model.profile.calibration import calibration_path, update_calibration
from support.models import arm_profile, place, write


def test_measured_geometry_reaches_the_kinematics(tmp_path):
    profile = arm_profile(tmp_path)
    changes = {
        "shoulder": {"angle_offset": np.float64(0.1), "lag": 0.04},
        "elbow": {"origin": np.array([0.31, 0, 0]), "angle_offset": -0.3},
        "mount": {"origin": (0.19, 0, 0)},
    }
    assert update_calibration(lk.load(profile), changes) == tmp_path / "arm.calibration.yaml"
    robot = lk.load(profile)
    a, b = 0.5 + 0.1, 0.5 + 0.1 + 1.0 - 0.3
    x, y = 0.31 * math.cos(a) + 0.19 * math.cos(b), 0.31 * math.sin(a) + 0.19 * math.sin(b)
    assert place(robot, "tool", [0.5, 1.0]) == pytest.approx([x, y, 0.1])
    assert [servo.lag for servo in robot.servos.values()] == [0.04, 0]


def test_updates_merge_and_keep_the_previous_file(tmp_path):
    robot = lk.load(arm_profile(tmp_path, "calibration: data/unit 7.yaml"))
    path = update_calibration(robot, {"elbow": {"sign": np.int64(-1), "zero": 1e-7}})
    first = path.read_bytes()
    update_calibration(robot, {"elbow": {"lag": 0.02}, "shoulder": {"zero": 1}})
    assert path == tmp_path / "data/unit 7.yaml"
    assert (tmp_path / "data/unit 7.yaml.bak").read_bytes() == first
    joints = lk.load(robot.source).calibration.joints
    assert (joints["elbow"].sign, joints["elbow"].zero, joints["elbow"].lag) == (-1, 1e-7, 0.02)
    assert joints["shoulder"].zero == 1


def test_a_new_zero_ends_the_correction_of_the_old_one(tmp_path, caplog):
    robot, geometry = lk.load(arm_profile(tmp_path)), {"angle_offset": 0.1, "origin": (0.3, 0, 0)}
    update_calibration(robot, {"shoulder": geometry, "elbow": geometry})
    update_calibration(robot, {"elbow": {"sign": 1, "zero": 0.1}})
    shoulder, elbow = lk.load(robot.source).calibration.joints.values()
    assert (shoulder.angle_offset, elbow.angle_offset, elbow.origin) == (0.1, None, (0.3, 0, 0))
    assert "elbow has a new zero" in caplog.text


@pytest.mark.parametrize(
    "changes",
    [
        {"elbo": {"zero": 0}},
        {"elbow": {"zero": math.nan}},
        {"elbow": {"sign": 0}},
        {"elbow": {"x": 1}},
    ],
)
def test_a_bad_update_changes_nothing(tmp_path, changes):
    robot = lk.load(arm_profile(tmp_path))
    path = update_calibration(robot, {"elbow": {"zero": 0.5}})
    before = path.read_bytes()
    with pytest.raises(lk.LegkinError, match="elbo"):
        update_calibration(robot, changes)
    assert path.read_bytes() == before


def test_only_a_profile_of_the_users_can_be_calibrated(tmp_path):
    arm_profile(tmp_path)
    for robot in ("pen_arm", tmp_path / "arm.urdf"):
        with pytest.raises(lk.LegkinError, match="legkin init"):
            calibration_path(lk.load(robot))


def test_a_place_that_cannot_be_written_is_known_beforehand(tmp_path):
    robot = lk.load(arm_profile(tmp_path, "calibration: arm.urdf/c.yaml"))
    with pytest.raises(lk.LegkinError, match="cannot be written"):
        calibration_path(robot)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 2", "reads version 1"),
        ("version: 1\njoints: {knee: {zero: 1}}", "'knee'"),
        ("version: 1\njoints:\n  elbow:\n    sign:\n    zero: 1", "line 4, .*sign: is empty"),
    ],
)
def test_a_calibration_that_does_not_fit_stops_the_load(tmp_path, text, message):
    write(tmp_path / "arm.calibration.yaml", text)
    with pytest.raises(lk.LegkinError, match=message) as caught:
        lk.load(arm_profile(tmp_path))
    assert "arm.calibration.yaml" in str(caught.value)


def test_a_named_file_that_is_missing_is_a_warning(tmp_path, caplog):
    lk.load(arm_profile(tmp_path, "calibration: gone.yaml"))
    assert "uncalibrated" in caplog.text


def test_what_is_saved_is_a_version_1_file(tmp_path):
    """Older releases, and people, read what this one writes."""
    changes = {"elbow": {"sign": -1, "zero": 1.4, "origin": (0.3, 0, 0)}, "shoulder": {"lag": 0.05}}
    path = update_calibration(lk.load(arm_profile(tmp_path)), changes)
    assert yaml.safe_load(path.read_bytes()) == {
        "version": 1,
        "joints": {
            "elbow": {"sign": -1, "zero": 1.4, "origin": [0.3, 0, 0]},
            "shoulder": {"lag": 0.05},
        },
    }


def test_what_a_full_disk_cannot_take_is_in_the_message(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    robot = lk.load(arm_profile(tmp_path, ""))
    path = update_calibration(robot, {"elbow": {"lag": 0.02}})
    before, measured = path.read_text(), {"elbow": {"sign": -1, "zero": 0.123456}}
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(lk.LegkinError, match="No space left") as refusal:
        update_calibration(robot, measured)
    printed = str(refusal.value).partition("copy it to keep it:")[2]
    assert yaml.safe_load(printed) == {"version": 1, "joints": measured}
    assert path.read_text() == before


def test_a_symbolic_link_shares_its_profiles_calibration_unless_it_has_its_own(tmp_path):
    profile = arm_profile(tmp_path)
    (tmp_path / "elsewhere").mkdir()
    (link := tmp_path / "elsewhere/current.yaml").symlink_to(profile)
    saved = update_calibration(lk.load(link), {"elbow": {"lag": 0.04}})
    assert saved == tmp_path / "arm.calibration.yaml"
    assert lk.load(link).servos["elbow"].lag == lk.load(profile).servos["elbow"].lag == 0.04
    link.with_suffix(".calibration.yaml").write_text("{version: 1, joints: {elbow: {lag: 0.02}}}")
    assert [lk.load(path).servos["elbow"].lag for path in (link, profile)] == [0.02, 0.04]
