"""lk.connect in simulators and on emulated servos."""

import threading

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.control.goals import GoalReason, GoalState
from legkin_ros.motion.request import MoveRequest
from support.hardware import arm, load

THERE = [0.30, 0.20, 0.0]


def program(robot, **where):
    with lk.connect(robot, **where) as arm:
        arm.move_joints({"shoulder": 0.0})
        goal = arm.move_line([*THERE[:2], arm.pose()[2, 3]])
        return goal, arm.true_pose("pen"), arm.pose(), arm.read()


@pytest.mark.parametrize("where", [{}, {"engine": "pybullet"}, {"emulate": True}], ids=str)
def test_one_program_runs_everywhere_and_repeatably(where):
    goal, true, measured, reading = program(arm("feetech"), **where)
    assert goal.state is GoalState.SUCCEEDED and goal.progress == 1
    assert true[:2, 3] == pytest.approx(THERE[:2], abs=1e-3)
    assert measured == pytest.approx(true, abs=3e-3)
    again = program(arm("feetech"), **where)[3]
    assert again.time == reading.time and (again.position == reading.position).all()


@pytest.fixture
def pen_arm():
    with lk.connect(load("pen_arm")) as connection:
        yield connection


@pytest.mark.parametrize(
    ("call", "why"),
    [
        (lambda arm: arm.move_joints([0.0]), "2"),
        (lambda arm: arm.move_joints({"elbo": 1.0}), "did you mean 'elbow'"),
        (lambda arm: arm.move_joints([0.0, np.nan]), "finite"),
        (lambda arm: arm.move_joints([0.0, 9.0]), "limit"),
        (lambda arm: arm.move_joints([0.0, 1.0], duration=-1), "duration"),
        (lambda arm: arm.move_line([0.3, 0.2]), "a position"),
        (lambda arm: arm.move_line(THERE, tip="nib"), "nib"),
        (lambda arm: arm.follow([0, 1], [[0.0, 1.0]]), "shape"),
        (lambda arm: arm.follow([1, 0], [[0.0, 1.0], [0.1, 1.0]]), "rise"),
        (lambda arm: arm.command(), "needs a position"),
        (lambda arm: arm.command([0.0, np.inf]), "finite"),
        (lambda arm: arm.draw("sqare"), "square"),
        (lambda arm: arm.draw("square", sped=1), "speed"),
        (lambda arm: arm.walk(0.1), "legs|walk"),
        (lambda arm: arm.sleep("a while"), "seconds"),
    ],
)
def test_a_bad_argument_raises_before_anything_moves(pen_arm, call, why):
    with pytest.raises(lk.LegkinError, match=why):
        call(pen_arm)
    pen_arm.sleep(0.2)
    assert pen_arm.enabled and pen_arm.read().position == pytest.approx([-0.51, 1.84], abs=1e-6)


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"engine": "bullet"}, "pybullet"),
        ({"port": "/dev/null", "emulate": True}, "neither"),
        ({"port": ""}, "port is empty"),
        ({"base": "floating"}, "base"),
    ],
)
def test_a_bad_way_to_connect_is_refused(options, why):
    with pytest.raises(lk.LegkinError, match=why):
        lk.connect(load("pen_arm"), **options)


def test_a_stop_ends_the_goal_and_nothing_moves_until_enable(pen_arm):
    goal = pen_arm.move_joints([1.0, 1.0], 2.0, wait=False)
    pen_arm.sleep(0.5)
    pen_arm.stop()
    assert (goal.state, goal.reason) == (GoalState.FAILED, GoalReason.STOPPED)
    with pytest.raises(lk.JobError, match="disabled"):
        pen_arm.home()
    pen_arm.sleep(0.5)
    rests_at = pen_arm.read().position
    pen_arm.enable()
    pen_arm.sleep(0.5)
    assert pen_arm.read().position == pytest.approx(rests_at, abs=1e-4)


def test_a_stop_from_another_thread_waits_for_the_physics_to_finish_its_step(pen_arm):
    stopper, seen = threading.Thread(target=pen_arm.stop), []

    def in_mid_step(_):
        if not seen:
            stopper.start()
            stopper.join(0.2)
            seen.append(pen_arm.enabled)

    with pen_arm.listening(in_mid_step), pytest.raises(lk.JobError, match="stopped"):
        pen_arm.move_joints([1.0, 1.0], 20.0)
    stopper.join()
    assert seen == [True] and not pen_arm.enabled


def test_a_signals_handler_may_stop_the_robot_while_a_move_is_planned(pen_arm, monkeypatch):
    monkeypatch.setattr("legkin_ros.jobs.move._QUICK", np.inf)  # however busy the machine is

    class Interrupted(MoveRequest):
        def plan(self, *arguments):
            pen_arm.stop()  # as a handler would, in this very thread
            pen_arm.enable()
            return super().plan(*arguments)

    with pytest.raises(lk.JobError, match="stop"):
        pen_arm.move(Interrupted((), [1.0, 1.0]))
    pen_arm.sleep(0.5)
    assert pen_arm.read().position == pytest.approx([-0.51, 1.84], abs=1e-3)


def test_a_recording_is_replayed_in_its_own_time_after_a_move_to_its_start(pen_arm):
    times = 100 + np.linspace(0, 2, 41)
    wave = 1.2 + 0.2 * np.sin(np.pi * (times - 100) / 2) ** 2
    rows = []
    with pen_arm.listening(lambda state: rows.append((state.time, state.position[1]))):
        goal = pen_arm.follow(times, {"elbow": wave})
    seen, angles = np.array(rows).T
    replayed = np.interp(times - 102 + seen[0] + goal.duration, seen, angles)
    assert replayed == pytest.approx(wave, abs=0.005)


def test_a_relaxed_arm_falls_and_is_still_read():
    with lk.connect(load("so101"), emulate=True) as arm:
        arm.move_joints({"shoulder_lift": 0.8, "elbow_flex": -0.8, "wrist_flex": 0.0})
        height = arm.pose()[2, 3]
        arm.relax()
        arm.sleep(1.0)
        assert not arm.enabled and arm.pose()[2, 3] < height - 0.02


def test_move_joints_refuses_a_collision():
    with lk.connect(load("so101"), scene="floor") as arm:
        with pytest.raises(lk.JobError, match="floor"):
            arm.move_joints({"shoulder_lift": 1.6, "elbow_flex": 0.0})
        assert arm.read().position == pytest.approx(arm.robot.home_q, abs=0.05)


def test_a_floating_robot_has_an_imu_and_contacts():
    with lk.connect(load("a1")) as dog:
        dog.sleep(0.5)
        reading = dog.read()
        assert reading.imu.accel[2] == pytest.approx(9.81, abs=1.0)
        assert len({contact.link for contact in reading.contacts}) == 4


def test_a_closed_connection_says_so(pen_arm):
    pen_arm.close()
    pen_arm.stop()
    with pytest.raises(lk.LegkinError, match="closed"):
        pen_arm.home()
