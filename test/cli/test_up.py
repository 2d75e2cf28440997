import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

from legkin_ros.nodes.probe import private_probe
from legkin_ros.srv import SolveFk
from support.cli import legkin


def alive(group):
    with suppress(ProcessLookupError):
        os.killpg(group, 0)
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


def test_a_node_that_cannot_start_ends_the_rest(tmp_path):
    log = tmp_path / "log"
    with private_probe() as probe, up(probe, log, "pen_arm", "real_time_factor:=0") as process:
        assert process.wait(120) == 2
    assert "real_time_factor must be" in log.read_text() and "Traceback" not in log.read_text()


def test_a_launch_argument_needs_its_colon():
    outcome = legkin("up", "a1", "rviz=true")
    assert outcome.code == 2 and "NAME:=VALUE" in outcome.err
