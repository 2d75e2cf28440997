"""Runs trial.py as the laptop: in a network namespace of its own, which has no route out."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

# As the only process to be seen from outside, pytest takes all that it started with it.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]


@pytest.mark.timeout(900)  # six trials in real time
def test_a_robot_and_a_laptop(tmp_path):
    link = [*ISOLATED, "ip", "link", "add", "one", "type", "veth", "peer", "name", "two"]
    if not all(map(shutil.which, ("unshare", "nsenter", "ip"))):
        pytest.skip("it needs util-linux and iproute2")
    if subprocess.run(link, capture_output=True).returncode:
        pytest.skip("network namespaces cannot be made here")
    trial = [sys.executable, "-m", "pytest", "-x", f"--basetemp={tmp_path}"]
    trial.append(Path(__file__).with_name("trial.py"))
    done = subprocess.run([*ISOLATED, *trial], stdout=subprocess.PIPE, text=True)
    assert done.returncode == 0, done.stdout
