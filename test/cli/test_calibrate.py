import io

import pytest

import legkin_ros as lk
from legkin_ros.hardware.layout import lay_out
from support.cli import legkin
from support.hardware import arm, running_emulator, with_entry, write_profile


def turn_the_elbow(monkeypatch, emulator):
    """Presses Enter three times, and before the last turns the elbow the positive way."""
    presses = iter([False, False, True])

    def press():
        if next(presses):
            emulator.shafts["elbow"].angle -= 0.3
        return ""

    monkeypatch.setattr("builtins.input", press)


def test_the_result_is_saved_used_and_the_previous_one_kept(tmp_path, monkeypatch):
    profile = write_profile(tmp_path / "arm.yaml", arm("feetech"), reply_timeout=0.5)
    saved = tmp_path / "arm.calibration.yaml"
    saved.write_text(before := "version: 1\njoints: {elbow: {lag: 0.05}}\n")
    with running_emulator(
        with_entry(arm("feetech"), "elbow", sign=-1, zero=0.1), tmp_path, physics=False
    ) as emulator:
        turn_the_elbow(monkeypatch, emulator)
        options = ["--port", tmp_path / "port", "--joint", "elbow", "--json"]
        outcome = legkin("calibrate", "joints", profile, *options)
    assert (outcome.code, outcome.json["saved"]) == (0, str(saved))
    assert "anticlockwise as seen from above" in outcome.err
    elbow = lay_out(lk.load(profile))[0].channels[1]
    assert (elbow.ratio, elbow.zero, elbow.servo.lag) == pytest.approx((-1, 0.1, 0.05), abs=0.002)
    assert saved.with_name(f"{saved.name}.bak").read_text() == before


def test_an_interrupted_calibration_saves_nothing(tmp_path, monkeypatch):
    profile = write_profile(tmp_path / "arm.yaml", arm("feetech"), reply_timeout=0.5)
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    with running_emulator(arm("feetech"), tmp_path, physics=False):
        outcome = legkin("calibrate", "joints", profile, "--port", tmp_path / "port")
    assert outcome.code == 1 and "nothing was saved" in outcome.err
    assert not list(tmp_path.glob("*calibration*"))


def test_a_bundled_robot_is_refused_before_any_work(tmp_path):
    outcome = legkin("calibrate", "joints", "pen_arm", "--port", tmp_path / "none")
    assert outcome.code == 2 and "legkin init" in outcome.err
