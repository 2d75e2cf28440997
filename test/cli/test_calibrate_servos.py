"""The commands as they run with --port, on emulated servos in simulated time."""

from contextlib import contextmanager

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.hardware.layout import lay_out
from support.cli import legkin
from support.drawing import own_profile
from support.servo_models import connected, hobby_arm, protractor, with_figures, worn


def plug_in(monkeypatch, machine):
    """Make every port lead to `machine`. Returns a list that gets its emulator."""
    emulators = []

    @contextmanager
    def ready_robot(robot, engine, ports):
        with connected(robot, machine) as (arm, emulator):
            emulators.append(emulator)
            yield arm

    monkeypatch.setattr("legkin_ros.cli.rig.ready_robot", ready_robot)
    return emulators


def test_a_measured_stiffness_is_saved_and_used(tmp_path, monkeypatch):
    profile = own_profile(tmp_path / "mine.yaml", "so101")
    plug_in(monkeypatch, with_figures(lk.load(profile), kp=6.0))
    run = legkin("calibrate", "stiffness", profile, "--port", "arm", "--joint", "elbow_flex")
    servos = lk.load(profile).servos
    assert run.code == 0 and servos["elbow_flex"].kp == pytest.approx(6.0, rel=0.05)
    assert servos["shoulder_lift"].kp == 8.9


def test_a_finished_curve_is_kept_when_the_user_breaks_off_at_the_next(tmp_path, monkeypatch):
    robot = hobby_arm(tmp_path)
    machine = worn(robot)
    emulators = plug_in(monkeypatch, machine)

    def ask(prompt):
        if prompt.startswith("elbow"):
            raise KeyboardInterrupt
        return protractor(emulators[0])(prompt)

    monkeypatch.setattr("legkin_ros.cli.calibrate_servos.ask", ask)
    monkeypatch.setattr("legkin_ros.hardware.calibration.fit_curve._SPEED", 1.0)  # rad/s
    run = legkin("calibrate", "curve", robot.source, "--port", "arm", "--span", "40")
    assert run.code and "saved shoulder in" in run.err
    after = lk.load(robot.source)
    found, true = (lay_out(each)[0].channels[0].position(-1.0) for each in (after, machine))
    assert list(after.calibration.joints) == ["shoulder"]
    assert found == pytest.approx(true, abs=np.radians(0.3))  # it was 1.8° off
