"""A program on a port: whatever becomes of it, its servo process goes on or stops the servos."""

import os
import signal
import subprocess
import sys
import termios
import time
from contextlib import contextmanager

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.control.goals import GoalState
from legkin_ros.control.setpoints import make_setpoint
from support.hardware import PATIENT, Wire, arm, running_emulator, write_profile

PROGRAM = """
import logging, signal, sys, time
import legkin_ros as lk

signal.signal(signal.SIGQUIT, signal.SIG_DFL)  # a background job starts with it ignored
with lk.connect(sys.argv[1], port=sys.argv[2]) as arm:
    arm.move_joints({"shoulder": 1.5}, 3000, wait=False)
    print(arm.loop.process.pid, flush=True)
    sys.stdin.readline()
    logging.warning("this waits for the terminal")
    time.sleep(3000)
"""


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def damped(emulator):
    return all(shaft.drive.kd and not shaft.drive.kp for shaft in emulator.shafts.values())


def has_ended(pid):
    try:
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.fixture(autouse=True)
def private_runtime_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))


@contextmanager
def moving(folder, protocol, stop, stderr=None):
    """The emulator, its wire, the program, and the ID of the program's servo process."""
    robot = arm(protocol, stop=stop)
    profile = write_profile(folder / "arm.yaml", robot, **PATIENT)
    command = [sys.executable, "-c", PROGRAM, profile, folder / "port"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
    with running_emulator(robot, folder) as emulator:
        wire = Wire(emulator, protocol)
        with subprocess.Popen(command, **pipes, text=True, process_group=0) as program:
            try:
                servos = int(program.stdout.readline())
                until(lambda: all(shaft.drive.kp != 0 for shaft in emulator.shafts.values()))
                yield emulator, wire, program, servos
            finally:
                program.kill()
        until(lambda: has_ended(servos))


@pytest.mark.parametrize(
    ("number", "protocol", "stop"),
    [(signal.SIGKILL, "unitree_go", "hold"), (signal.SIGQUIT, "dynamixel", "limp")],
    ids=["kill -9", "Ctrl-\\"],
)
def test_the_servos_get_their_stop_however_the_program_dies(tmp_path, number, protocol, stop):
    with moving(tmp_path, protocol, stop) as (emulator, _, program, servos):
        os.killpg(program.pid, number)
        until(lambda: has_ended(servos))
        until(lambda: all(shaft.drive.kp == 0 for shaft in emulator.shafts.values()))
        assert protocol != "unitree_go" or damped(emulator)


def test_ctrl_s_does_not_hold_up_the_loop_and_ctrl_z_stops_the_servos(tmp_path):
    ours, terminal = os.openpty()
    with moving(tmp_path, "unitree_go", "damp", terminal) as (emulator, wire, program, _):
        termios.tcflow(terminal, termios.TCOOFF)
        print(file=program.stdin, flush=True)
        heard = len(wire.bytes)
        until(lambda: len(wire.bytes) > heard + 100 * 2 * 17)  # a hundred cycles
        assert not damped(emulator)
        os.killpg(program.pid, signal.SIGTSTP)
        until(lambda: damped(emulator))
    os.close(ours)
    os.close(terminal)


@pytest.mark.parametrize(("protocol", "stop"), [("unitree_go", "hold"), ("feetech", "limp")])
def test_a_program_stops_the_servos_itself_if_their_process_is_killed(tmp_path, protocol, stop):
    with moving(tmp_path, protocol, stop) as (emulator, _, _, servos):
        os.kill(servos, signal.SIGKILL)
        until(lambda: all(shaft.drive.kp == 0 for shaft in emulator.shafts.values()))
        assert protocol != "unitree_go" or damped(emulator)


def test_neither_old_readings_nor_old_setpoints_queue_up(tmp_path, monkeypatch):
    robot = arm("feetech", rate=1000, **PATIENT)  # more than the bus can do, so no time is spare
    with running_emulator(robot, tmp_path), lk.connect(robot, port=tmp_path / "port") as pen_arm:
        with pen_arm.loop.lock, monkeypatch.context() as patch:  # as if it had been suspended
            time.sleep(0.5)
            patch.setattr("legkin_ros.hardware.process.client._SILENT_AFTER", 0.4)
            until(lambda: not pen_arm.loop.trouble)
            patch.undo()
            asked = time.monotonic()
            assert pen_arm.read().time > asked - 0.06

        setpoint, _ = make_setpoint(pen_arm.robot, pen_arm.loop.servos, {"velocity": 0.0})
        for _ in range(3000):
            pen_arm.loop.send_setpoint(setpoint)
        sent, readings = time.monotonic(), []
        with pen_arm.listening(readings.append):
            pen_arm.loop.reports()  # it is answered once they have all been served
        assert sum(reading.time > sent for reading in readings) < 300


def test_a_program_may_pause_send_a_long_recording_and_take_over_a_holding_arm(tmp_path):
    robot = arm("dynamixel", stop="hold", **PATIENT)
    with running_emulator(robot, tmp_path) as emulator:
        with lk.connect(robot, port=tmp_path / "port") as first:
            goal = first.move_joints([0.0, 1.5], 1.0, wait=False)
            end = emulator.now() + PATIENT["watchdog"] + 0.5
            while emulator.now() < end:  # longer than the servos' own watchdog
                time.sleep(0.05)
            assert goal.wait().state is GoalState.SUCCEEDED
            assert first.read().position == pytest.approx([0.0, 1.5], abs=0.01)
            with pytest.raises(lk.LegkinError, match="only a simulator"):
                first.true_pose("pen")

            times = np.arange(100_000) * 0.01
            goal = first.follow(times, {"shoulder": 0.1 * (1 - np.cos(times))}, wait=False)
            until(lambda: first.read().position[0] > 0.05)
            first.stop()
            assert goal.state is GoalState.FAILED and not first.enabled

        drives = set()
        emulator.record = lambda _: drives.update(s.drive.kp for s in emulator.shafts.values())
        left_at = emulator.shafts["shoulder"].angle
        with lk.connect(robot, port=tmp_path / "port") as second:
            second.move_joints({"elbow": 1.4})
        assert 0 not in drives
        assert emulator.shafts["shoulder"].angle == pytest.approx(left_at, abs=0.01)


def test_a_missing_port_is_an_error_of_the_program(tmp_path):
    with pytest.raises(lk.LegkinError, match="no such port"):
        lk.connect(arm("feetech"), port=tmp_path / "nothing")
