import signal
import subprocess
import sys
import time

import pytest

import legkin_ros as lk
from legkin_ros.hardware.plant import HardwarePlant
from support.cli import legkin
from support.hardware import PATIENT, Wire, arm, load, running_emulator, write_profile


def test_home_brings_the_arm_there_and_reports_the_error(tmp_path):
    robot = arm("dynamixel", rest={"elbow": 1.6})
    profile = write_profile(tmp_path / "arm.yaml", robot, **PATIENT)
    with running_emulator(robot, tmp_path) as emulator:
        outcome = legkin("home", profile, "--port", tmp_path / "port", "--hold", 0.5, "--json")
    assert outcome.code == 0 and outcome.json["error_rad"] < 0.005
    assert emulator.simulator.read().position == pytest.approx(robot.home_q, abs=0.005)


def test_without_feedback_the_error_is_null(tmp_path):
    with running_emulator(load("pen_arm"), tmp_path, physics=False):
        outcome = legkin("home", "pen_arm", "--port", tmp_path / "port", "--json")
    assert (outcome.code, outcome.json["error_rad"]) == (0, None)


def test_at_rest_confirms_the_pose_after_a_brown_out(tmp_path):
    robot, port = arm("unitree_go", rate=50), str(tmp_path / "port")
    profile = write_profile(tmp_path / "arm.yaml", robot, **PATIENT | {"reply_timeout": 0.5})
    with running_emulator(robot, tmp_path, physics=False) as emulator:
        with HardwarePlant(lk.load(profile), [port]) as plant:
            plant.enable()
            emulator.cut_power("elbow")
            while plant.enabled:
                plant.read()
            emulator.restore_power()
        refused = legkin("home", profile, "--port", port, "--json")
        assert refused.code == 1 and "--at-rest" in refused.json["message"]
        assert legkin("home", profile, "--port", port, "--at-rest").code == 0


def test_a_missing_port_or_table_is_bad_input(tmp_path):
    cases = {"needs --port": ["pen_arm"], "no such port": ["pen_arm", "--port", tmp_path / "none"]}
    for why, arguments in (cases | {"`hardware:`": ["a1", "--port", tmp_path / "none"]}).items():
        outcome = legkin("home", *arguments)
        assert outcome.code == 2 and why in outcome.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_sends_the_stop_to_every_motor(tmp_path, number):
    robot = arm("unitree_go", stop="hold", rate=50)
    profile = write_profile(tmp_path / "arm.yaml", robot, **PATIENT)
    command = [sys.executable, "-m", "legkin_ros", "home", profile, "--hold", "200", "--port"]
    command[:0] = "sh", "-c", 'trap "" INT; exec "$@"', "sh"  # as in a script's background job
    with running_emulator(robot, tmp_path, physics=False) as emulator:
        wire = Wire(emulator, "unitree_go")
        with subprocess.Popen([*command, tmp_path / "port"], stderr=subprocess.PIPE) as process:
            while not emulator.shafts["elbow"].drive.kp and process.poll() is None:
                time.sleep(0.05)
            process.send_signal(number)
            assert b"Traceback" not in process.communicate()[1]
    assert process.returncode in (128 + number, -number)
    assert wire.ends_in_stop()
