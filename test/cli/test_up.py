import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from legkin_ros.msg import ControllerState
from legkin_ros.nodes.probe import private_probe
from legkin_ros.srv import SolveFk
from support.cli import legkin
from support.hardware import PATIENT, arm, running_emulator, write_profile


def alive(session):
    """Whether any process of the session runs. An orphan may wait long for someone to reap it."""
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, _, its_session = file.read_text().rpartition(")")[2].split()[:4]
            if state != "Z" and int(its_session) == session:
                return True
    return False


@contextmanager
def up(probe, log, *arguments):
    command = [sys.executable, "-m", "legkin_ros", "up", *arguments]
    with log.open("w") as out:
        process = subprocess.Popen(
            command, env=os.environ | probe.env, stdout=out, stderr=out, start_new_session=True
        )
    try:
        yield process
        # A node that is ended during its imports may leave a library's helper for a moment.
        probe.until(lambda: not alive(process.pid), "the end of every process")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def test_ctrl_c_ends_every_node_quietly(tmp_path):
    log = tmp_path / "log"
    with private_probe() as probe, up(probe, log, "pen_arm", "state_publisher:=false") as process:
        probe.until(lambda: log.read_text().count("]: ready") == 3)
        assert probe.call(SolveFk, "solve_fk", tips=["nothing"]).status == 4
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does, so the nodes get it twice
        assert process.wait(60) == 0
    assert [line.endswith("]: ready") for line in log.read_text().splitlines()] == [True] * 3


def test_killing_it_stops_the_servos_and_ends_every_node(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    robot = arm("unitree_go")
    profile = write_profile(tmp_path / "arm.yaml", robot, **PATIENT)
    arguments = ["--hardware", f"ports:={tmp_path / 'port'}", "enable:=true", "nodes:=hardware,ik"]
    with private_probe() as probe, running_emulator(robot, tmp_path) as emulator:
        with up(probe, tmp_path / "log", profile, *arguments) as process:
            states = probe.listen(ControllerState, "controller_state")
            probe.until(lambda: states and states[-1].enabled)
            probe.until(lambda: all(shaft.drive.kp for shaft in emulator.shafts.values()))
            process.kill()
            process.wait()
        # These motors have no watchdog: only a stop from the node takes their stiffness away.
        probe.until(lambda: not any(shaft.drive.kp for shaft in emulator.shafts.values()))
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_a_node_that_cannot_start_ends_the_rest(tmp_path):
    log = tmp_path / "log"
    with private_probe() as probe, up(probe, log, "pen_arm", "real_time_factor:=0") as process:
        assert process.wait(120) == 2
    assert "real_time_factor must be" in log.read_text() and "Traceback" not in log.read_text()


def test_a_launch_argument_needs_its_colon():
    outcome = legkin("up", "a1", "rviz=true")
    assert outcome.code == 2 and "NAME:=VALUE" in outcome.err


def test_show_args_lists_the_launch_arguments_with_their_defaults():
    lines = legkin("up", "--hardware", "--show-args").out.splitlines()
    assert {"robot:=pen_arm", "nodes:=", "emulate:=false"} <= set(lines)
