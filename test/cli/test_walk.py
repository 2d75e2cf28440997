import itertools
import time

import numpy as np
import pytest
from PIL import Image

import legkin_ros as lk
from legkin_ros.hardware.process.client import LoopProcess
from support.cli import legkin
from support.hardware import running_emulator
from support.legged import planar_dog
from support.walking import variant


def test_it_reports_and_records_the_same_walk(tmp_path):
    trace, plot, gif = tmp_path / "walk.csv", tmp_path / "walk.png", tmp_path / "a walk.GIF"
    outcome = legkin(
        "walk", "a1", "--vx", 0.3, "--seconds", 2, "--json",
        "--trace", trace, "--plot", plot, "--gif", gif,
    )  # fmt: skip
    assert outcome.code == 0, outcome.err
    rows = np.genfromtxt(trace, delimiter=",", names=True)
    assert rows.dtype.names == ("t", "x", "y", "z", "roll", "pitch", "yaw")
    assert rows["x"][-1] - rows["x"][-101] == pytest.approx(0.3, rel=0.1)
    assert outcome.json["vx"] == pytest.approx(0.3, rel=0.1)
    assert outcome.json["distance_m"] == pytest.approx(rows["x"][-1] - rows["x"][0], rel=0.02)
    assert Image.open(plot).width > 500
    assert Image.open(gif).n_frames == 51


def test_a_fall_is_a_failed_job():
    outcome = legkin("walk", "quadruped", "--vx", 0.3, "--seconds", 2, "--shove", 6, "--json")
    assert outcome.code == 1
    assert outcome.json["fell"] is True
    assert "fell after" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pen_arm"], "cannot walk"),
        (["a1", "--vx", "nan"], "finite"),
        (["a1", "--seconds", "0"], "0.1 to 3600 s"),
        (["a1", "--seconds", "nan"], "0.1 to 3600 s"),
        (["a1", "--shove", "inf"], "at most 10"),
        (["a1", "--gif", "walk.mp4"], ".gif"),
    ],
)
def test_bad_input_is_named(arguments, message):
    outcome = legkin("walk", *arguments)
    assert outcome.code == 2
    assert message in outcome.err


def test_what_the_legs_cannot_do_at_any_speed_is_refused(tmp_path):
    outcome = legkin("walk", planar_dog(tmp_path).source, "--vx", 0.1, "--vy", 0.05)
    assert outcome.code == 2
    assert "cannot step sideways" in outcome.err


def test_a_profile_that_insists_on_an_imu_is_refused_before_its_port_is_opened(tmp_path):
    profile = variant("hobby_dog", tmp_path, gait={"imu": True})
    command = "walk", profile, "--vx", 0.1, "--port", tmp_path / "no port"
    assert "insists on an IMU" in legkin(*command).err
    assert "no port" in legkin(*command, "--no-imu").err


def test_a_stall_is_a_failed_job():
    outcome = legkin("walk", "hobby_dog", "--vx", 0.25, "--scene", "step:0.1", "--seconds", 6)
    assert outcome.code == 1
    assert "stalled" in outcome.err
    assert "on step:0.1" in outcome.out


def test_it_walks_with_no_imu_and_reports_each_joint_as_check_does():
    walking = legkin("check", "a1", "--json").json["walking"]
    joints = legkin("walk", "a1", *walking["options"].split(), "--json").json["joints"]
    for walked, checked in zip(joints, walking["joints"], strict=True):
        assert walked["joint"] == checked["joint"]
        assert [*walked.values()][1:] == pytest.approx([*checked.values()][1:], rel=0.02)
    peaks = {load["joint"]: load["peak_torque"] for load in joints}
    assert peaks["FR_upper_joint"] > 5.0  # standing on two legs takes 0.3 N·m

    blind = legkin("walk", "a1", "--vx", 0.2, "--seconds", 2.5, "--no-imu", "--json")
    assert blind.code == 0, blind.err
    assert blind.json["gait"]["open_loop_because"] == "it has no IMU"
    assert blind.json["vx"] == pytest.approx(0.2, rel=0.3)


def test_it_walks_on_a_port_though_some_trajectories_come_late(tmp_path, monkeypatch):
    send, pieces = LoopProcess.send, itertools.count()
    delays = {0: 0.2, 10: 0.6, 20: 0.2}  # s; a piece lasts 0.09

    def send_late(loop, trajectory, tag, start=None):
        if tag.startswith("walk:"):
            time.sleep(delays.pop(next(pieces), 0.0))
        send(loop, trajectory, tag, start)

    monkeypatch.setattr(LoopProcess, "send", send_late)
    with running_emulator(lk.load("hobby_dog"), tmp_path) as emulator:
        port = emulator.lines[0].path
        outcome = legkin(
            "walk", "hobby_dog", "--vx", 0.15, "--seconds", 3, "--port", port, "--json"
        )
        assert outcome.code == 0, outcome.err
    assert not delays
    assert (outcome.json["measured"], outcome.json["max_tilt_deg"]) == (False, None)
    assert outcome.json["joints"][0]["peak_torque"] is None
