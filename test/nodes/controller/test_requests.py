"""The loop's services and topics over DDS, judged by what emulated servos do."""

import time

import numpy as np
import pytest
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.msg import ControllerState, JointCommand
from legkin_ros.nodes.controller import requests
from legkin_ros.nodes.conversions import trajectory_message
from support.hardware import Wire, arm, drives, truth
from support.hardware_node import stepped
from support.loop import point

HOME = [-0.51, 1.84]


def away_from_home(robot):
    """Every service and topic has been used once, so that none waits for discovery later."""
    probe = robot.probe
    for name in ("home", "stop"):
        probe.call(Trigger, name)
    assert probe.call(SetBool, "enable", data=True).success
    probe.publish("joint_trajectory", trajectory_message(point(0.3, shoulder=-0.35), "", None))
    probe.until(lambda: robot.rig.controller.running)
    robot.run(0.8)


@pytest.mark.parametrize("stop", ["hold", "damp", "limp"])
@pytest.mark.parametrize("last", ["stop", "relax"])
def test_a_halt_voids_all_that_was_sent_while_the_node_was_busy(stop, last):
    with stepped(arm("feetech", stop=stop)) as robot:
        probe = robot.probe
        probe.call(Trigger, last)
        away_from_home(robot)
        probe.call(Trigger, "stop")
        wire, before = Wire(robot.rig.emulator, "feetech"), truth(robot.rig)
        wire.take()
        asked = []
        for _ in range(2):  # the node runs only while the probe spins
            asked += [probe.ask(SetBool, "enable", data=True), probe.ask(Trigger, "home")]
            probe.publish("joint_trajectory", trajectory_message(point(0.3, elbow=1.0), "", None))
        assert probe.call(Trigger, last).success
        assert [probe.result(each).message for each in asked] == 4 * [
            "a stop came after the request"
        ]
        robot.run(1.0)
        assert not len(wire.goals()) and truth(robot.rig) == pytest.approx(before, abs=2e-3)
        assert ("hold" in drives(robot.rig)) == (stop == "hold" and last == "stop")

        asked = [probe.ask(SetBool, "enable", data=True), probe.ask(Trigger, "home")]
        assert all(probe.result(each).success for each in asked)
        robot.run(3.0)
        assert truth(robot.rig) == pytest.approx(HOME, abs=0.01)


def test_a_stop_does_not_wait_for_a_large_trajectory_and_voids_it(monkeypatch):
    times = np.arange(1, 40_000) * 0.01
    large = Trajectory(("shoulder",), times, np.sin(times)[:, None])
    read, order = requests.trajectory_from, []

    def slowly(message):
        deadline = time.monotonic() + 60
        while len(message.points) > 1 and not order and time.monotonic() < deadline:
            time.sleep(0.01)
        order.append("read") if len(message.points) > 1 else None
        return read(message)

    monkeypatch.setattr(requests, "trajectory_from", slowly)
    with stepped(arm("feetech", stop="hold")) as robot:
        away_from_home(robot)
        robot.probe.publish("joint_trajectory", trajectory_message(large, "", None))
        robot.probe.spin(0.2)
        assert robot.probe.call(Trigger, "stop").success
        order.append("stopped")
        assert robot.probe.call(SetBool, "enable", data=True).success
        robot.probe.spin(0.5)
        robot.run(0.5)
        assert order[0] == "stopped" and truth(robot.rig)[0] == pytest.approx(-0.35, abs=0.01)


@pytest.mark.parametrize(("busy", "runs"), [(0.0, True), (2.1, False)])
def test_a_move_that_its_sender_may_have_given_up_never_runs(busy, runs):
    with stepped(arm("feetech")) as robot:
        away_from_home(robot)
        message = trajectory_message(point(0.3, elbow=1.5), "move:1", None)
        robot.probe.publish("joint_trajectory", message)
        time.sleep(busy)
        robot.probe.until(lambda: "move:1" in robot.rig.controller.goals)
        robot.run(0.8)
        assert truth(robot.rig)[1] == pytest.approx(1.5 if runs else HOME[1], abs=0.01)


def test_a_goal_that_is_cancelled_before_it_comes_never_runs():
    with stepped(arm("feetech")) as robot:
        away_from_home(robot)
        robot.probe.publish("cancel_goal", String(data="move:1"))
        robot.probe.until(lambda: "move:1" in robot.rig.controller.goals)
        message = trajectory_message(point(0.3, elbow=1.5), "move:1", None)
        robot.probe.publish("joint_trajectory", message)
        robot.probe.until(lambda: "its job was" in robot.rig.controller.refused["move:1"])
        assert not robot.rig.controller.running


def test_joint_command_drives_the_joints_until_it_falls_silent(caplog):
    with stepped(arm("feetech"), enable=True) as robot:
        probe, controller = robot.probe, robot.rig.controller
        states = probe.listen(ControllerState, "controller_state")
        robot.run(0.1)

        def send(until, **fields):
            probe.until(lambda: probe.publish("joint_command", JointCommand(**fields)) or until())

        send(lambda: "1 values of position for 2 joints" in caplog.text, position=[0.0])
        for _ in range(5):
            caplog.clear()
            send(lambda: "was clipped" in caplog.text, name=["elbow"], position=[9.0])
            robot.run(0.2)
        assert truth(robot.rig) == pytest.approx([HOME[0], controller.robot.upper[1]], abs=0.01)
        probe.spin(0.1)
        robot.run(0.3)
        probe.until(lambda: states[-1].fault_kind == "command_timeout")
        assert states[-1].state == "faulted" and not states[-1].enabled
