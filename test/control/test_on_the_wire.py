"""The loop's rules of safety, judged by what emulated servos are sent."""

import math
from dataclasses import replace

import numpy as np
import pytest

from legkin_ros.control.faults import FaultKind
from legkin_ros.control.goals import GoalError, GoalReason, GoalState
from legkin_ros.errors import JobError
from legkin_ros.model.profile.families import FAMILIES
from legkin_ros.motion.trajectory import Trajectory
from support.hardware import PROTOCOLS, Wire, arm, count, drives, truth, wait
from support.loop import STOPS, connected, jammed, point

HOME = np.array([-0.51, 1.84])
WAY = np.array([1.2, -0.9])
OTHER_FAMILIES = [(p, FAMILIES[p].stops[0]) for p in PROTOCOLS if p not in dict(STOPS)]


def as_stopped(rig, protocol, stop):
    """Whether every servo does what a fault and `stop` mean for it."""
    if protocol == "unitree_go":
        return set(drives(rig)) == {"damp"}
    if (protocol, stop) == ("dynamixel", "damp"):  # its goal trails its joint
        goals = [shaft.drive.angle - shaft.angle for shaft in rig.emulator.shafts.values()]
        return np.abs(goals).max() < 2 * count(protocol)
    return {drive == "hold" for drive in drives(rig)} == {stop == "hold"}


def speeds(goals, rig):
    return np.abs(np.diff(goals, axis=0)) / rig.plant.period


def off_the_line(goals):
    """In rad. The servos' zeros do not matter."""
    gone = goals - goals[0]
    return np.abs(gone[:, 0] * WAY[1] - gone[:, 1] * WAY[0]).max() / np.linalg.norm(WAY)


@pytest.mark.parametrize(("protocol", "stop"), STOPS + OTHER_FAMILIES)
def test_a_stall_pauses_the_motion_on_its_path_and_a_longer_one_stops_it(protocol, stop):
    with connected(arm(protocol, stop=stop), feed_forward=False) as (robot, rig):
        wire, step = Wire(rig.emulator, protocol), count(protocol)
        robot.move_joints(HOME + WAY, 1.0)
        planned = speeds(wire.goals(), rig).max()

        goal = robot.move_joints(HOME, 1.0, wait=False)
        robot.sleep(0.4)
        wait(rig, rig.plant.watchdog - 0.05)
        assert goal.wait().state is GoalState.SUCCEEDED
        goals = wire.goals()
        assert speeds(goals, rig).max() <= planned + 2 * step / rig.plant.period
        assert off_the_line(goals) < 2 * step + 0.002

        goal = robot.move_joints(HOME + WAY, 1.0, wait=False)
        robot.sleep(0.4)
        wait(rig, rig.plant.watchdog + 0.05)
        with pytest.raises(GoalError) as failure:
            goal.wait()
        assert failure.value.reason is GoalReason.FAULT and not robot.enabled
        assert speeds(wire.goals(), rig).max() <= planned + 2 * step / rig.plant.period
        robot.sleep(0.3)
        assert len(np.unique(wire.goals(), axis=0)) <= 1
        assert as_stopped(rig, protocol, stop)


@pytest.mark.parametrize(("protocol", "stop"), STOPS)
def test_setpoints_may_pause_for_a_quarter_of_a_second_and_no_longer(protocol, stop):
    with connected(arm(protocol, stop=stop)) as (robot, rig):
        for _ in range(3):
            robot.command(velocity={"shoulder": 0.2})
            robot.sleep(0.22)
        assert robot.enabled and truth(rig)[0] == pytest.approx(HOME[0] + 0.13, abs=0.03)
        robot.sleep(0.08)
        assert robot.fault.kind is FaultKind.COMMAND_TIMEOUT
        wire = Wire(rig.emulator, protocol)
        wire.take()
        with pytest.raises(JobError, match=r"disabled \(no joint command has come"):
            robot.command(velocity={"shoulder": 0.2})
        robot.sleep(0.2)
        assert len(np.unique(wire.goals(), axis=0)) <= 1 and as_stopped(rig, protocol, stop)


@pytest.mark.parametrize("protocol", ["unitree_go", "feetech"])
def test_a_setpoint_past_a_limit_is_clipped_and_reported(protocol):
    with connected(arm(protocol), feed_forward=False) as (robot, rig):
        wire, model = Wire(rig.emulator, protocol), robot.robot
        for _ in range(8):
            notes = robot.command(position={"elbow": 9.0})
            robot.sleep(0.1)
        assert notes == [f"elbow's position of 9 was clipped to {model.upper[1]:.4g}"]
        goals = wire.goals()
        assert (speeds(goals, rig) <= model.max_speed + count(protocol) / rig.plant.period).all()
        assert truth(rig)[1] == pytest.approx(model.upper[1], abs=0.01)


def test_gains_and_efforts_reach_unitree_motors_and_end_with_the_stream():
    with connected(arm("unitree_go")) as (robot, rig):
        elbow = rig.emulator.shafts["elbow"]
        robot.sleep(0.02)
        usual = elbow.drive.kp
        robot.command(effort={"elbow": 0.633}, kp={"elbow": 0})
        robot.sleep(0.02)
        assert (elbow.drive.kp, elbow.drive.torque) == pytest.approx((0, 0.1), abs=0.004)
        robot.move_joints(HOME)
        assert elbow.drive.kp == usual > 0


@pytest.mark.parametrize("feed_forward", [True, False])
def test_a_setpoints_speed_reaches_unitree_motors(feed_forward):
    with connected(arm("unitree_go"), feed_forward=feed_forward) as (robot, _):
        for _ in range(3):
            assert robot.command(velocity={"elbow": -0.5}, kp={"elbow": 0}) == []
            robot.sleep(0.1)
        assert robot.read().velocity == pytest.approx([0.0, -0.5], abs=0.05)


def test_a_joint_that_was_soft_does_not_dash_to_its_goal_when_a_motion_takes_over():
    with connected(arm("unitree_go")) as (robot, rig):
        for _ in range(10):  # the effort stands for a hand that pushes it
            robot.command({"elbow": HOME[1]}, effort={"elbow": -8.0}, kp={"elbow": 8.0})
            robot.sleep(0.1)
        assert truth(rig)[1] < HOME[1] - 0.4
        rates = []
        with robot.listening(lambda state: rates.append(abs(state.velocity[1]))):
            robot.home()
        assert max(rates) < 1.0


@pytest.mark.parametrize("protocol", ["unitree_go", "dynamixel", "feetech"])
@pytest.mark.parametrize("short", [0.04, 0.06, 0.42])
def test_a_goal_succeeds_only_if_the_readings_are_within_its_tolerance(protocol, short):
    model = arm(protocol)
    with connected(model) as (robot, rig):
        robot.move_joints({"elbow": HOME[1] + 0.45})
        shaft, turn = rig.emulator.shafts["elbow"], rig.emulator._turn_shafts
        least = shaft.angle - (0.45 - short) * rig.plant.readings[1].channel.ratio

        def jam():
            turn()
            shaft.angle = max(shaft.angle, least)

        rig.emulator._turn_shafts = jam
        goal = robot.home(wait=False)
        robot.sleep(goal.duration + 3.5)
        assert goal.state is (GoalState.SUCCEEDED if short < 0.05 else GoalState.FAILED)
        assert short < 0.05 or "elbow stopped 0.0" in goal.message or "stopped 0.42" in goal.message


def test_a_drawing_fails_if_a_joint_is_jammed_on_the_way():
    model = arm("unitree_go")
    machine = jammed(model, "elbow", 1.7)
    with connected(model, emulated=machine) as (robot, _), pytest.raises(JobError, match="blocked"):
        robot.draw("square")


@pytest.mark.parametrize(("velocity", "taken"), [(-0.3, True), (-3.0, False)])
def test_an_approach_whose_curve_would_pass_a_limit_is_refused(velocity, taken):
    with connected(arm("feetech"), feed_forward=False) as (robot, rig):
        wire, near = Wire(rig.emulator, "feetech"), robot.robot.upper[1] - 0.05
        robot.loop.send(point(1.0, velocity, elbow=near), "mine")
        robot.sleep(1.2)
        report = robot.loop.goals["mine"]
        assert ("the approach to the first point takes elbow" in report.refusal) != taken
        assert (np.ptp(wire.goals()[:, 1]) > 0.1) == taken


def test_a_point_with_no_time_is_approached_gently():
    with connected(arm("unitree_go"), feed_forward=False) as (robot, rig):
        wire = Wire(rig.emulator, "unitree_go")
        robot.loop.send(point(0.0, shoulder=1.0), "")
        robot.sleep(2.0)
        rates = np.diff(wire.goals()[::10, 0]) / (10 * rig.plant.period)
        assert 1.0 < rates.max() < 1.51
        assert np.abs(np.diff(rates)).max() / (10 * rig.plant.period) < 10.3
        assert truth(rig)[0] == pytest.approx(1.0, abs=0.01)


def test_a_joint_with_no_speed_limit_gets_a_cautious_one(caplog):
    model = arm("unitree_go")
    model = replace(
        model, joints={name: replace(j, velocity=math.inf) for name, j in model.joints.items()}
    )
    with connected(model, feed_forward=False) as (robot, rig):
        wire = Wire(rig.emulator, "unitree_go")
        robot.loop.send(point(0.05, shoulder=1.0), "")
        robot.sleep(1.2)
        rates = np.diff(wire.goals()[::10, 0]) / (10 * rig.plant.period)
        assert 2.0 < rates.max() < 3.01
        assert np.abs(np.diff(rates)).max() / (10 * rig.plant.period) < 41
    assert "no speed limit is known for shoulder, elbow" in caplog.text


@pytest.mark.parametrize(("past", "taken"), [(0.001, True), (0.009, True), (0.011, False)])
def test_a_pose_just_past_a_limit_is_eased_inside(past, taken):
    with connected(arm("unitree_go"), feed_forward=False) as (robot, rig):
        wire, limit = Wire(rig.emulator, "unitree_go"), robot.robot.upper[1]
        robot.loop.send(point(0.5, elbow=limit + past), "mine")
        robot.sleep(0.7)
        assert np.ptp(wire.goals()[:, 1]) == pytest.approx(taken * (limit - HOME[1]), abs=1e-3)


@pytest.mark.parametrize(("age", "taken"), [(0.4, True), (0.6, False)])
def test_one_point_with_no_time_that_is_stamped_now_is_taken(age, taken):
    with connected(arm("feetech")) as (robot, rig):
        robot.sleep(1.0)
        robot.loop.send(point(0.0, elbow=1.5), "mine", robot.loop.status.time - age)
        robot.sleep(1.0)
        assert truth(rig)[1] == pytest.approx(1.5 if taken else HOME[1], abs=0.01)


def test_a_trajectory_stamped_an_hour_ahead_leaves_the_running_one_alone():
    with connected(arm("feetech")) as (robot, rig):
        goal = robot.move_joints(HOME + WAY, 1.0, wait=False)
        robot.loop.send(point(1.0, elbow=2.0), "later", robot.loop.status.time + 3600)
        assert goal.wait().state is GoalState.SUCCEEDED
        assert truth(rig) == pytest.approx(HOME + WAY, abs=0.01)
        assert robot.loop.goals["later"].state is GoalState.RUNNING


def test_one_joints_stamped_pieces_outlast_a_trajectory_for_another():
    with connected(arm("feetech")) as (robot, rig):
        now = robot.loop.status.time
        for start, angle in (0.2, 1.6), (0.8, 1.4):
            robot.loop.send(point(0.5, elbow=angle), "", now + start)
        robot.loop.send(point(0.5, shoulder=0.0), "")
        robot.sleep(2.0)
        assert truth(rig) == pytest.approx([0.0, 1.4], abs=0.01)


def test_a_cancel_brakes_along_the_path_and_leaves_the_robot_enabled():
    with connected(arm("unitree_go"), feed_forward=False) as (robot, rig):
        wire = Wire(rig.emulator, "unitree_go")
        goal = robot.move_joints(HOME + WAY, 1.5, wait=False)
        robot.sleep(0.6)
        goal.cancel()
        assert goal.wait().state is GoalState.CANCELLED and robot.enabled
        goals = wire.goals()
        assert off_the_line(goals) < 1e-3 and 0.3 < np.ptp(goals[:, 0]) < 0.8
        assert speeds(goals, rig)[-3:].max() < 0.1


def test_a_cancel_brakes_the_joints_that_a_replaced_trajectory_still_has():
    with connected(arm("feetech")) as (robot, rig):
        robot.loop.send(point(2.0, shoulder=0.5, elbow=1.0), "both")
        robot.sleep(0.2)
        robot.loop.send(point(0.5, elbow=1.5), "one")
        robot.sleep(0.2)
        robot.loop.cancel("both")
        robot.sleep(1.0)
        assert truth(rig) == pytest.approx([HOME[0] + 1.01 * (0.4 + 0.125) / 2, 1.5], abs=0.01)


def test_the_profiles_acceleration_limit_slows_an_outsiders_trajectory():
    model = arm("unitree_go")
    model = replace(
        model, joints={name: replace(j, acceleration=4.0) for name, j in model.joints.items()}
    )
    with connected(model, feed_forward=False) as (robot, rig):
        wire = Wire(rig.emulator, "unitree_go")
        there_and_back = np.array([[HOME[0]], [0.0], [HOME[0]]])
        robot.loop.send(Trajectory(("shoulder",), np.array([0.1, 0.3, 0.5]), there_and_back), "")
        robot.sleep(2.5)
        goals = wire.goals()[::10, 0]
        assert np.ptp(goals) == pytest.approx(0.51, abs=0.01)
        assert np.abs(np.diff(goals, 2)).max() / (10 * rig.plant.period) ** 2 < 4.2
