from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import legkin_ros as lk
from support.cli import legkin
from support.hardware import PATIENT, arm, running_emulator, write_profile
from support.moves import load, off_line

FOOT = ("a1", "--base", "fixed", "--tip", "FR_toe")


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_the_hanging_foot_goes_straight_to_within_a_millimetre(engine, tmp_path):
    trace = tmp_path / "foot.csv"
    options = ("--engine", engine, "--duration", 0.6, "--trace", trace, "--json")
    result = legkin("move", *FOOT, "--xyz", "0.25,-0.18,-0.2", *options).json
    assert result["status"] == "OK" and result["duration_s"] == pytest.approx(0.6)
    leg = lk.Chain(load("a1"), "FR_toe")
    q = [result["joints"][name] for name in leg.joint_names]
    assert leg.fk(q)[:3, 3] == pytest.approx([0.25, -0.18, -0.2])
    assert trace.read_text().startswith("t,x,y,z\n")
    points = np.loadtxt(trace, delimiter=",", skiprows=1)[:, 1:]
    assert off_line(points, leg.fk(leg.home)[:3, 3], [0.25, -0.18, -0.2]) < 1e-3
    assert result["error_m"] == pytest.approx(np.linalg.norm(points[-1] - [0.25, -0.18, -0.2]))
    assert result["error_m"] < 1e-3


def test_an_arm_takes_an_orientation_and_is_animated(tmp_path):
    profile, gif = tmp_path / "arm.yaml", tmp_path / "move.gif"
    profile.write_text(
        "version: 1\ndh: {rows: [{a: 0.3}, {a: 0.3}, {a: 0.1}]}\n"
        "home: {joint1: -0.5, joint2: 1.2, joint3: 0.2}\n"
    )
    pose = ("--xyz", "0.4,0.2,0", "--rpy", "0,0,90", "--degrees", "--duration", 0.5)
    result = legkin("move", profile, *pose, "--plot", gif, "--json").json
    assert sum(result["joints"].values()) == pytest.approx(np.pi / 2, abs=1e-4)
    assert result["error_m"] < 1e-3 and result["angle_error_rad"] < 1e-2
    assert Image.open(gif).n_frames > 10


def test_a_refusal_is_exit_status_1_with_the_reason():
    outcome = legkin("move", *FOOT, "--xyz", "0.2,-0.1,-0.9", "--json")
    assert (outcome.code, outcome.json["status"], outcome.json["error_m"]) == (
        1,
        "UNREACHABLE",
        None,
    )
    assert outcome.err.count("\n") == 1 and "FR_toe cannot reach" in outcome.err


def test_the_collision_check_can_be_turned_off():
    line = ("move", *FOOT, "--xyz", "-0.02,0.05,-0.24", "--duration", 0.4, "--json")
    refused = legkin(*line)
    assert refused.json["status"] == "COLLISION" and "trunk would hit FR_upper" in refused.err
    assert legkin(*line, "--no-check-collisions").json["status"] == "OK"


def test_a_tip_that_does_not_arrive_is_a_failure(tmp_path):
    profile = tmp_path / "weak.yaml"
    profile.write_text(
        "version: 1\ndh: {degrees: true, rows: [{alpha: 90}, {a: 0.3, effort: 0.01}, {a: 0.3}]}\n"
    )
    outcome = legkin("move", profile, "--xyz", "0.3,0,0.3", "--duration", 0.5, "--json")
    assert (outcome.code, outcome.json["status"]) == (1, "FAILED")
    assert "joint2 stopped" in outcome.err


def test_a_fall_is_a_failure_and_is_still_drawn(tmp_path):
    leg = ("--tip", "FR_foot", "--joints", "0,1.2,2.2", "--duration", 1.5)
    outcome = legkin("move", "quadruped", *leg, "--plot", tmp_path / "fall.png")
    assert outcome.code == 1 and "fell over" in outcome.err
    assert Image.open(tmp_path / "fall.png").width > 500


@pytest.mark.parametrize(
    ("options", "why"),
    [
        (["--xyz", "0.3,0.1"], "3 finite numbers"),
        (["--xyz", "0.3,0.1,0", "--tip", "pencil"], "did you mean 'pen'"),
        (["--xyz", "0.3,0.1,0", "--duration", "nan"], "duration"),
        (["--xyz", "0.3,0.1,0", "--plot", "move.mp4"], "use .png"),
        (["--xyz", "0.3,0.1,0", "--trace", "nowhere/move.csv"], "no folder"),
        ([], "say where to go"),
        (["--xyz", "0.3,0.1,0", "--joints", "0,1"], "not both"),
        (["--joints", "0,1", "--direction", "down"], "need --xyz"),
        (["--xyz", "0.3,0.1,0", "--axis", "+z"], "--axis needs"),
        (["--joints", "0"], "shoulder, elbow"),
        (["--grip"], "has no gripper"),
    ],
)
def test_bad_input_is_exit_status_2(options, why):
    outcome = legkin("move", "pen_arm", *options)
    assert outcome.code == 2 and why in outcome.err


@pytest.mark.parametrize("protocol", ["dynamixel", "text"])
def test_on_servos_the_error_is_measured_only_if_they_answer(protocol, tmp_path):
    robot = arm(protocol)
    profile = write_profile(tmp_path / "arm.yaml", robot, **PATIENT)
    with running_emulator(robot, tmp_path) as emulator:
        port = ("--port", tmp_path / "port")
        result = legkin("move", profile, "--xyz", "0.42,0.15,0", *port, "--json").json
    assert result["error_m"] is None if protocol == "text" else result["error_m"] < 3e-3
    assert emulator.simulator.link_pose("pen")[:3, 3] == pytest.approx([0.42, 0.15, 0], abs=3e-3)


DESK = ("so101", "--scene", Path(__file__).parents[2] / "examples/desk.yaml")


def test_any_path_goes_round_what_refuses_the_line_and_the_picture_shows_the_scene(tmp_path):
    behind = ("move", *DESK, "--xyz", "0.2,-0.13,0.03", "--direction", "down", "--json")
    assert "would hit wall" in legkin(*behind).json["message"]
    result = legkin(*behind, "--path", "any", "--grip", "--plot", tmp_path / "move.png").json
    pose = lk.Chain(load("so101")).fk(list(result["joints"].values()))
    assert pose[:3, 3] == pytest.approx([0.2, -0.13, 0.03], abs=1e-5) and pose[2, 2] < -0.9999
    assert result["error_m"] < 2e-3 and result["holding"] is False
    stage = np.array(Image.open(tmp_path / "move.png").convert("RGB"), float)[:, :550]
    red, green, blue = np.moveaxis(stage, 2, 0)
    assert ((red > 2.5 * green) & (red > 2.5 * blue)).sum() > 50  # the cube


def test_joints_are_a_goal_and_the_jaws_need_none():
    result = legkin("move", "pen_arm", "--joints", "30,60", "--degrees", "--json").json
    assert list(result["joints"].values()) == pytest.approx(np.radians([30, 60]))
    assert result["error_m"] < 1e-4
    assert legkin("move", "so101", "--release").out == "OK: the jaws are open\n"


def test_a_bad_scene_is_exit_status_2_with_its_line(tmp_path):
    scene = tmp_path / "desk.yaml"
    scene.write_text("version: 1\nobjects:\n  - {name: a, sphere: 1}\n  - {name: b, box: [1, 2]}\n")
    outcome = legkin("move", "so101", "--xyz", "0.2,0,0.1", "--scene", scene)
    assert outcome.code == 2 and f"{scene}: line 4" in outcome.err
