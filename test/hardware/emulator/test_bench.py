import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.hardware.emulator.bench import Emulator
from legkin_ros.hardware.emulator.lockstep import Lockstep, rehearse
from support.hardware import arm, go_to, load


def test_a_hanging_robot_waits_in_its_rest_pose(tmp_path):
    with Emulator(load("quadruped", base="fixed"), [tmp_path / "a", tmp_path / "b"]) as emulator:
        Lockstep(emulator).sleep_until(0.5)
        assert emulator.simulator.read().position == pytest.approx([0, 1.11, 2.5] * 4, abs=0.01)


def test_a_robot_on_the_floor_is_still_from_the_moment_that_its_ports_appear(tmp_path):
    with Emulator(load("quadruped"), [tmp_path / "a", tmp_path / "b"]) as emulator:
        for _ in range(100):
            emulator.step()
            assert np.abs(emulator.simulator.read().velocity).max() < 0.05


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_the_trace_shows_a_hobby_servo_trailing_its_goals(engine):
    with rehearse(load("pen_arm"), engine=engine, feed_forward=False) as rig:
        rig.controller.enable()
        rows = []
        rig.emulator.record = rows.append
        go_to(rig.controller, [0.49, 1.84], 1.0)
        rig.controller.run(0.9)
        trace = dict(zip(rig.emulator.trace_columns, np.array(rows)[-200:].T, strict=True))
    assert np.mean(trace["shoulder_goal"] - trace["shoulder"]) == pytest.approx(0.051, abs=0.003)


def test_a_link_replaces_only_one_left_by_a_killed_emulator(tmp_path):
    (link := tmp_path / "port").write_text("mine")
    with pytest.raises(lk.LegkinError, match="is there already"):
        Emulator(arm("text"), [link])
    assert link.read_text() == "mine"
    link.unlink()
    link.symlink_to("/proc/0/fd/9")
    with Emulator(arm("text"), [link]):
        assert link.is_char_device()
        with pytest.raises(lk.LegkinError, match="is there already"):
            Emulator(arm("text"), [link])
        assert link.is_char_device()
    assert not link.is_symlink()
