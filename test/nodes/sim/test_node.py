"""The sim node over DDS, stepped by the test, so that all times are simulated ones."""

import math

import numpy as np
import pytest
from builtin_interfaces.msg import Duration
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, JointState
from std_srvs.srv import SetBool, Trigger
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

import legkin_ros as lk
from legkin_ros.msg import ControllerState
from legkin_ros.nodes.bringup.wiring import Process, SimOptions
from legkin_ros.nodes.conversions import seconds, stamp
from legkin_ros.srv import Step
from support.ros import launched, simulated

HOME = [-0.51, 1.84]
BOTH = ["shoulder", "elbow"]


def point(time, positions, **more):
    sec, nanosec = divmod(round(time * 1e9), 10**9)
    return JointTrajectoryPoint(
        time_from_start=Duration(sec=sec, nanosec=nanosec), positions=positions, **more
    )


class Sim:
    def __init__(self, system):
        self.system, self.probe = system, system.probe
        self.joints = self.probe.listen(JointState, "joint_states")
        self.states = self.probe.listen(ControllerState, "controller_state")
        self._sent = 0
        self.probe.until(lambda: self.states)
        # A subscriber can know of a publisher before the publisher knows of it.
        self.probe.until(lambda: self.probe.call(Step, "step", duration=0.01) and self.joints)

    def step(self, duration):
        """The measured positions afterwards."""
        now = self.probe.call(Step, "step", duration=duration).stamp
        self.probe.until(lambda: self.joints[-1].header.stamp == now == self.state.header.stamp)
        return np.array(self.joints[-1].position)

    @property
    def state(self):
        return self.states[-1]

    def send(self, names, points, start=0.0):
        """Why it was refused, if it was."""
        self._sent += 1
        message = JointTrajectory(joint_names=names, points=points)
        message.header.frame_id = tag = f"test {self._sent}"
        message.header.stamp = stamp(start)
        self.probe.publish("joint_trajectory", message)
        self.probe.until(lambda: tag in (*self.state.tags, *self.state.refused_tags))
        return dict(zip(self.state.refused_tags, self.state.refused_reasons, strict=True)).get(tag)


@pytest.fixture(scope="module")
def started():
    with simulated("pen_arm", only=["sim"], paused=True, namespace="left") as system:
        yield Sim(system)


@pytest.fixture
def sim(started):
    assert started.probe.call(Trigger, "reset").success
    assert started.probe.call(SetBool, "enable", data=True).success
    started.step(0.01)
    return started


def test_it_starts_enabled_at_home_and_reports_at_100_hz(sim):
    assert sim.step(0.2) == pytest.approx(HOME, abs=1e-9)
    assert sim.state.enabled and sim.state.has_feedback and not sim.state.fault
    last = list(sim.joints)[-20:]
    assert np.diff([seconds(m.header.stamp) for m in last]) == pytest.approx(0.01)
    assert last[-1].name == BOTH and len(last[-1].velocity) == len(last[-1].effort) == 2


def test_it_follows_joints_by_name_and_holds_the_last_point(sim):
    assert not sim.send(["elbow", "shoulder"], [point(1.0, [1.0, 0.2])])
    assert sim.step(0.5) == pytest.approx([-0.155, 1.42], abs=1e-3)
    assert sim.state.positions == pytest.approx([-0.155, 1.42]) and all(sim.state.running)
    assert sim.step(1.5) == pytest.approx([0.2, 1.0], abs=1e-5)
    assert not any(sim.state.running)


def test_a_stamp_sets_the_start(sim):
    now = seconds(sim.state.header.stamp)
    assert not sim.send(["elbow"], [point(0.5, [1.34])], start=now + 0.3)
    sim.step(0.3)
    assert sim.state.positions == pytest.approx(HOME)
    sim.step(0.25)
    assert sim.state.positions[1] == pytest.approx(1.59)
    assert "ended" in sim.send(["elbow"], [point(0.1, [1.0])], start=now)


def test_each_segment_has_the_degree_that_both_its_ends_allow(sim):
    at_rest = {"velocities": [0.0]}
    points = [point(0.4, [1.84], **at_rest), point(0.8, [1.64], **at_rest), point(1.2, [1.44])]
    assert not sim.send(["elbow"], points)
    sim.step(0.5)
    assert sim.state.positions[1] == pytest.approx(1.84 - 0.2 * (3 / 16 - 2 / 64))
    sim.step(0.4)
    assert sim.state.positions[1] == pytest.approx(1.59)


def test_malformed_trajectories_are_refused_and_the_motion_goes_on(sim):
    assert not sim.send(BOTH, [point(1.0, [0.0, 1.0])])
    for names, points, reason in [
        ([], [], "no joint"),
        (BOTH, [], "0 points"),
        (["elbw"], [point(1, [1.0])], "did you mean 'elbow'"),
        (["elbow", "elbow"], [point(1, [1.0, 1.0])], "twice"),
        (BOTH, [point(1, [1.0])], "1 positions for 2 joints"),
        (BOTH, [point(1, [])], "0 positions for 2 joints"),
        (BOTH, [point(1, [0.0, 1.0], velocities=[0.0])], "1 velocities"),
        (["elbow"], [point(1, [1.0]), point(1, [1.1])], "rise"),
        (["elbow"], [point(-1, [1.0])], "zero or later"),
        (["elbow"], [point(1, [math.nan])], "nan"),
        (["elbow"], [point(1, [1.0], effort=[math.inf])], "inf"),
        (["elbow"], [point(1, [3.1])], "outside its limits"),
    ]:
        assert reason in sim.send(names, points)
        sim.system.wait_for_log(reason)
    huge = JointTrajectory(joint_names=["elbow"], points=[point(1, [1.0] * 600_000)])
    sim.probe.publish("joint_trajectory", huge)
    sim.system.wait_for_log("the most is 4 MiB")
    assert sim.step(1.5) == pytest.approx([0.0, 1.0], abs=1e-4)
    assert "Traceback" not in sim.system.log


def test_stop_drops_the_trajectory_and_enable_resumes_nothing(sim):
    sim.send(BOTH, [point(2.0, [0.0, 1.0])])
    there = sim.step(0.5)
    assert sim.probe.call(Trigger, "stop").success
    assert "disabled" in sim.send(BOTH, [point(1.0, HOME)])
    assert not sim.state.enabled and sim.state.dropped_reasons[-1] == "stopped: on request"
    assert not sim.probe.call(Trigger, "home").success
    assert sim.probe.call(SetBool, "enable", data=True).success
    assert sim.step(2.0) == pytest.approx(there, abs=1e-4)
    assert sim.probe.call(Trigger, "home").success
    assert sim.step(2.0) == pytest.approx(HOME, abs=1e-4)


def test_reset_drops_the_trajectory_and_time_keeps_rising(sim):
    clock = sim.probe.listen(Clock, "clock")
    sim.send(BOTH, [point(2.0, [0.0, 1.0])])
    sim.step(0.5)
    before = seconds(sim.state.header.stamp)
    sim.probe.call(Trigger, "reset")
    assert sim.step(0.5) == pytest.approx(HOME, abs=1e-9)
    sim.probe.until(lambda: clock and seconds(clock[-1].clock) == pytest.approx(before + 0.5))
    assert (np.diff([seconds(message.clock) for message in clock]) >= 0).all()


def test_it_runs_by_itself_unless_paused(sim):
    before = len(sim.joints)
    sim.probe.call(SetBool, "pause", data=False)
    sim.probe.until(lambda: len(sim.joints) > before + 20)
    assert "pause it first" in sim.probe.call(Step, "step", duration=0.1).message
    sim.probe.call(SetBool, "pause", data=True)
    for duration in (-1.0, math.nan, 61.0):
        assert not sim.probe.call(Step, "step", duration=duration).success
    first = sim.probe.call(Step, "step").stamp
    sim.probe.spin(0.1)
    assert sim.probe.call(Step, "step").stamp == first


def test_a_floating_robot_reports_its_trunk():
    def alone(options, _folder):
        return [Process("sim", {"robot": "a1", "engine": "pybullet", "paused": True})]

    with launched(SimOptions(), alone) as system:
        kinds = {"imu": Imu, "ground_truth": Odometry, "tf": TFMessage}
        heard = {topic: system.probe.listen(kind, topic) for topic, kind in kinds.items()}
        Sim(system).step(1.0)
        system.probe.until(lambda: all(len(messages) > 90 for messages in heard.values()))
    root = lk.load("a1").root
    imu, truth, (transform,) = (
        heard["imu"][-1],
        heard["ground_truth"][-1],
        heard["tf"][-1].transforms,
    )
    assert imu.header.frame_id == root and imu.orientation_covariance[0] == -1
    assert imu.linear_acceleration.z == pytest.approx(9.81, abs=0.4)
    assert truth.pose.pose.position.z == pytest.approx(0.30, abs=0.015)
    assert (transform.header.frame_id, transform.child_frame_id) == ("odom", root)
    assert transform.transform.translation.z == pytest.approx(truth.pose.pose.position.z, abs=1e-3)
