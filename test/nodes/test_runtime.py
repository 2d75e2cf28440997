from pathlib import Path

import pytest
from std_srvs.srv import Trigger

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
