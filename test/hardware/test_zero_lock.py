"""What one run of the Unitree driver leaves for the next."""

import math
import os
import stat

import numpy as np
import pytest

from legkin_ros.errors import JobError
from legkin_ros.hardware import zero_lock
from legkin_ros.hardware.emulator.lockstep import rehearse
from support.hardware import Wire, arm, cycle, reopened, truth, wait

ROTOR_TURN = math.tau / 6.33


def park(rig, offset):
    """Enable, move the elbow that far from rest, and let the arm settle."""
    goal = rig.plant.enable().position + np.array([0.0, offset])
    cycle(rig.plant, 0.6, goal)


def only_damping(wire):
    return not any(frame.kp or frame.torque for frame in wire.take())


def test_the_lock_holds_under_another_path_and_for_another_user(tmp_path, monkeypatch):
    with rehearse(arm("unitree_go")) as rig:
        park(rig, -ROTOR_TURN)
        rig.emulator.cut_power("elbow")
        cycle(rig.plant, 0.05)
        rig.emulator.restore_power()
        rig.plant.close()
        for name in "HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "TMPDIR":  # as sudo would
            monkeypatch.setenv(name, str(tmp_path / "root"))
        (alias := tmp_path / "alias").symlink_to(rig.emulator.lines[0].path)
        wire = Wire(rig.emulator, "unitree_go")
        for path in alias, os.path.realpath(alias):
            with reopened(rig, ports=[str(path)]) as plant:
                with pytest.raises(JobError, match="elbow may have lost power"):
                    plant.enable()
                assert only_damping(wire)
    (record,) = zero_lock.FOLDER.iterdir()
    assert stat.S_IMODE(zero_lock.FOLDER.stat().st_mode) == 0o777  # anybody can lift the lock
    assert record.stat().st_mode & stat.S_IROTH


@pytest.mark.parametrize("stop", ["hold", "damp", "limp"])
@pytest.mark.parametrize("offset", [-0.45, -2 * ROTOR_TURN + 0.1])
def test_a_driver_that_is_closed_away_from_rest_is_reopened_on_the_right_turn(stop, offset):
    with rehearse(arm("unitree_go", stop=stop, max_following_error=10)) as rig:
        park(rig, offset)
        rig.plant.close()
        wait(rig, 0.1)
        there = truth(rig)
        with reopened(rig) as plant:
            assert plant.enable().position == pytest.approx(there, abs=1e-3)
            cycle(plant, 0.1, there)
            assert truth(rig) == pytest.approx(there, abs=2e-3)


@pytest.mark.parametrize("ending", ["killed", "closed"])
def test_a_turn_that_cannot_be_known_is_refused_until_the_user_confirms_rest(ending):
    with rehearse(arm("unitree_go", max_following_error=10)) as rig:
        park(rig, -ROTOR_TURN)
        if ending == "killed":
            rig.plant.buses[0].link.port.close()
        else:  # its count is then one that a motor switched on at rest could also have
            rig.plant.close()
        wire = Wire(rig.emulator, "unitree_go")
        with reopened(rig) as plant:
            with pytest.raises(JobError, match=r"elbow is not at rest.*--at-rest"):
                plant.enable()
            assert only_damping(wire)
            rig.emulator.place(plant.robot.home_q)
        with reopened(rig) as plant:
            plant.confirm_rest()
            assert plant.enable().position == pytest.approx(truth(rig), abs=1e-3)


def test_a_robot_that_was_switched_off_at_rest_needs_no_confirmation():
    with rehearse(arm("unitree_go")) as rig:
        park(rig, 0.0)
        rig.plant.close()
        rig.emulator.cut_power()
        rig.emulator.restore_power()
        with reopened(rig) as plant:
            assert plant.enable().position == pytest.approx(truth(rig), abs=1e-3)


def test_a_damaged_record_locks_the_robot():
    with rehearse(arm("unitree_go")) as rig:
        rig.plant.enable()
        rig.plant.close()
        next(zero_lock.FOLDER.iterdir()).write_text('{"version": 1, "lo')
        with reopened(rig) as plant, pytest.raises(JobError, match="may have lost power"):
            plant.enable()
