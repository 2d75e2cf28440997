import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.control.controller import Controller
from legkin_ros.control.goals import GoalKind
from legkin_ros.errors import JobError
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.sim.simulator import Simulator

ARM = lk.load("pen_arm")


def to(position, seconds=1.0, joint="elbow"):
    return Trajectory((joint,), np.array([seconds]), np.array([[position]]))


@pytest.fixture
def controller():
    with Simulator(ARM) as simulator:
        controller = Controller(ARM, simulator, simulator.dynamics)
        controller.enable()
        yield controller


def test_a_drawing_keeps_its_joints_from_our_other_jobs_until_it_ends(controller):
    drawing, move = GoalKind.DRAW.new_tag(), GoalKind.MOVE.new_tag()
    controller.submit(to(1.0), drawing)
    for other in (
        move,
        GoalKind.TARGETS.new_tag(),
        GoalKind.WALK.new_tag(),
        GoalKind.DRAW.new_tag(),
    ):
        with pytest.raises(JobError, match="busy: a drawing"):
            controller.submit(to(2.0), other)
    controller.submit(to(0.0, joint="shoulder"), GoalKind.MOVE.new_tag())
    controller.run()
    assert controller.command == pytest.approx([0.0, 1.0])
    controller.submit(to(2.0), move)
    assert controller.running and not controller.dropped


@pytest.mark.parametrize(
    ("interrupt", "reason"),
    [
        (lambda controller: controller.home(), "replaced by homing"),
        (lambda controller: controller.submit(to(0.5)), "replaced by another trajectory"),
        (lambda controller: (controller.stop(), controller.enable()), "stopped: on request"),
    ],
)
def test_an_owner_that_was_cut_short_cannot_take_the_joints_back(controller, interrupt, reason):
    walk = GoalKind.WALK.new_tag()
    controller.submit(to(1.0), walk)
    interrupt(controller)
    for _ in range(50):  # however much else happens before it hears
        controller.submit(to(1.5), GoalKind.MOVE.new_tag())
    with pytest.raises(JobError, match=reason):
        controller.submit(to(1.0), walk)
    assert controller.dropped[walk] == reason and len(controller.dropped) <= 8


def test_a_fault_stops_it_and_is_shown_until_the_next_enable(controller, monkeypatch):
    controller.submit(to(1.0))
    monkeypatch.setattr(Simulator, "fault", "elbow is too hot")
    with pytest.raises(JobError, match="stopped: elbow is too hot"):
        controller.run()
    with pytest.raises(JobError, match="cannot enable: elbow is too hot"):
        controller.enable()
    monkeypatch.undo()
    assert controller.fault == "elbow is too hot" and not controller.enabled
    controller.enable()
    assert not controller.fault and not controller.running


def test_home_goes_slowly_from_a_pose_past_a_limit(controller):
    controller.stop()
    controller.plant.reset([0.5, ARM.upper[1] + 0.02])
    controller.enable()
    controller.home()
    speeds = []
    controller.run(observe=lambda state: speeds.append(np.abs(state.velocity).max()))
    assert controller.state.position == pytest.approx(ARM.home_q, abs=1e-4)
    assert max(speeds[50:]) < 1.01


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_gravity_is_fed_forward_even_with_the_lag_part_off(engine):
    robot = lk.load("a1", base="fixed")
    with Simulator(robot, engine) as simulator:
        controller = Controller(robot, simulator, simulator.dynamics, feed_forward=False)
        controller.enable()
        controller.submit(to(0.7, 0.3, "FR_hip_joint"))
        controller.run(1.0)
    assert controller.state.position == pytest.approx(controller.command, abs=1e-5)
    assert abs(controller.state.effort[robot.index("FR_hip_joint")]) > 0.1
