"""`--port` and `--protocol` on the commands that move a robot, in real time."""

import numpy as np
import pytest

from support.cli import legkin
from support.drawing import SQUARE, pen_xy
from support.hardware import PATIENT, arm, load, running_emulator, write_profile


def test_move_drives_servos_of_the_protocol_given(tmp_path):
    profile = write_profile(tmp_path / "arm.yaml", load("pen_arm"), **PATIENT)
    options = "--port", tmp_path / "port", "--protocol", "feetech", "--json"
    with running_emulator(arm("feetech"), tmp_path) as emulator:
        outcome = legkin("move", profile, "--xyz", "0.35,0.05,0", *options)
    assert outcome.code == 0 and outcome.json["error_m"] < 0.02
    goals = [shaft.drive.angle for shaft in emulator.shafts.values()]
    assert pen_xy(goals) == pytest.approx([0.35, 0.05], abs=0.02)


def test_draw_without_feedback_passes_every_corner_and_measures_nothing(tmp_path):
    profile, rows = write_profile(tmp_path / "arm.yaml", load("pen_arm"), **PATIENT), []
    with running_emulator(load("pen_arm"), tmp_path) as emulator:
        emulator.record = rows.append
        options = "--port", tmp_path / "port", "--speed", 0.2, "--json"
        outcome = legkin("draw", profile, "square", *options)
    assert (outcome.code, outcome.json["rms_mm"], outcome.json["max_mm"]) == (0, None, None)
    # Loosely, since a busy machine skips lines. The accuracy is tested on simulated time.
    pen = pen_xy(np.array(rows)[:, [2, 4]])
    assert np.linalg.norm(SQUARE[:, None] - pen, axis=2).min(axis=1).max() < 0.05
