import os
import signal
import subprocess
import sys
import termios
from pathlib import Path

import pytest
from std_srvs.srv import Trigger

from legkin_ros.nodes.probe import private_probe
from support.ros import simulated


@pytest.mark.parametrize("transports", [None, "DEFAULT"])
def test_a_node_listens_on_shared_memory_only_if_the_user_chooses(transports, monkeypatch):
    monkeypatch.delenv("FASTRTPS_DEFAULT_PROFILES_FILE", raising=False)
    monkeypatch.delenv("FASTDDS_BUILTIN_TRANSPORTS", raising=False)
    if transports:
        monkeypatch.setenv("FASTDDS_BUILTIN_TRANSPORTS", transports)
    with simulated("pen_arm", only=["sim"]) as system:
        assert system.probe.call(Trigger, "stop").success
        files = Path(f"/proc/{system.processes.running['sim'].pid}/fd").iterdir()
        # A listener holds the exclusive lock of its port.
        locks = [file for file in files if file.resolve().match("fastrtps_port*_el")]
        assert bool(locks) == bool(transports)


STUBBORN = """
import logging, threading
from legkin_ros.nodes import runtime

class Stubborn:
    def __init__(self, node):
        runtime.steady_timer(node, 0.01, self.chatter)
        threading.Thread(target=threading.Event().wait).start()  # so that it cannot end by itself

    def chatter(self):
        logging.getLogger("legkin_ros").warning("%s", threading.Event())
        print("alive", flush=True)

    def close(self):
        print("closed", flush=True)

runtime._SHUTDOWN_TIME = 1
runtime.run("stubborn", Stubborn)
"""


def test_a_paused_terminal_holds_up_no_node_and_one_whose_shutdown_hangs_still_ends():
    ours, terminal = os.openpty()
    termios.tcflow(terminal, termios.TCOOFF)
    command = [sys.executable, "-c", STUBBORN]
    with (
        private_probe() as probe,
        subprocess.Popen(
            command, env=os.environ | probe.env, stdout=subprocess.PIPE, stderr=terminal, text=True
        ) as node,
    ):
        assert [node.stdout.readline() for _ in range(20)] == 20 * ["alive\n"]
        node.send_signal(signal.SIGINT)
        assert node.stdout.read().endswith("closed\n")
        assert node.wait(60) == -signal.SIGALRM
    os.close(ours)
    os.close(terminal)
