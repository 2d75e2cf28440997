"""The programs in examples/, run as they stand."""

import math
import re
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def example(monkeypatch, capsys):
    """Runs one, and returns the numbers that it prints."""

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return [float(number) for number in re.findall(r"-?\d+\.\d+", capsys.readouterr().out)]

    return run


def test_pick_and_place_takes_the_cube_over_the_wall(example):
    assert math.dist(example("pick_and_place.py", "--emulate"), [0.17, -0.13, 0.0125]) < 6e-3


def test_teach_and_replay_ends_where_the_recording_did(example):
    travel, miss = example("teach_and_replay.py", "--seconds", 1.5)
    assert travel > 0.3 and miss < 0.02


def test_the_follower_goes_where_the_limp_leader_sinks(example):
    travel, gap = example("leader_and_follower.py", "--seconds", 2)
    assert travel > 0.3 and gap < 0.05


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_a_users_own_controller_moves_the_knee_by_torque(example, engine):
    (error,) = example("own_controller.py", "--engine", engine)
    assert 0.005 < error < 0.04  # the sine is 0.4 rad high; the servo's own loop would do better
