import csv
import json
import subprocess
import sys
import time

import pytest
import serial

from legkin_ros.hardware.emulator.bench import Emulator
from legkin_ros.hardware.emulator.real_time import InjectedFaults, steps
from support.cli import legkin
from support.hardware import arm


def test_another_process_drives_it_and_the_trace_outlasts_a_signal(tmp_path):
    link, trace = tmp_path / "my port", tmp_path / "trace.csv"
    command = [sys.executable, "-m", "legkin_ros", "emulate", "pen_arm", "--json"]
    with subprocess.Popen(
        [*command, "--link", link, "--trace", trace], stdout=subprocess.PIPE
    ) as process:
        try:
            assert json.loads(process.stdout.readline())["buses"][0]["port"] == str(link)
            with serial.Serial(str(link), 115200) as port:
                port.write(b"J 0.00 90.00\n")
            start = trace.stat().st_size
            while trace.stat().st_size < start + 50_000 and process.poll() is None:
                time.sleep(0.05)
        finally:
            process.terminate()
    last = {
        key: float(value)
        for key, value in list(csv.DictReader(trace.read_text().splitlines()))[-1].items()
    }
    assert (last["shoulder_goal"], last["elbow_goal"]) == pytest.approx((0, 1.5708), abs=1e-4)
    assert (last["shoulder"], last["elbow"]) == pytest.approx((0, 1.5708), abs=0.01)
    assert not link.is_symlink()


def test_each_bus_gets_a_link_and_the_next_command_is_shown(tmp_path):
    outcome = legkin("emulate", "quadruped", "--link", tmp_path / "dog", "--seconds", 0.01)
    ports = f"--port {tmp_path}/dog-front --port {tmp_path}/dog-rear"
    assert outcome.code == 0 and outcome.out.endswith(f"legkin home quadruped {ports}\n")


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["a1"], "with a protocol"),
        (["pen_arm", "--corrupt", "nan"], "shares"),
        (["pen_arm", "--hang-up", "-1"], "0 or more"),
        (["pen_arm", "--joint", "elbo"], "did you mean 'elbow'"),
    ],
)
def test_bad_input_is_refused(tmp_path, arguments, why):
    outcome = legkin("emulate", *arguments, "--link", tmp_path / "port")
    assert outcome.code == 2 and why in outcome.err


def test_mishaps_come_on_time_and_pass(tmp_path):
    with Emulator(arm("feetech"), [link := tmp_path / "port"]) as emulator:
        elbow, seen = emulator.shafts["elbow"], []
        for _ in steps(emulator, 2.2, InjectedFaults(0.1, 0.2, 0.05, "elbow")):
            now = link.exists(), elbow.temperature > 90, elbow.powered
            if not seen or now != seen[-1][1]:
                seen.append((round(emulator.now(), 2), now))
    assert seen == [
        (0.0, (True, False, True)),
        (0.05, (False, False, True)),
        (0.1, (False, True, True)),
        (0.2, (False, True, False)),
        (0.7, (False, True, True)),
        (2.05, (True, True, True)),
    ]
