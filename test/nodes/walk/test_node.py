"""The walk node and the sim node over DDS, in lockstep."""

import math

import numpy as np
import pytest
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Pose, Quaternion
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Imu, JointState
from std_srvs.srv import SetBool, Trigger
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from visualization_msgs.msg import Marker, MarkerArray

from legkin_ros.msg import FootContacts
from legkin_ros.nodes.conversions import seconds, xyz
from legkin_ros.srv import Step
from legkin_ros.walking.gait import STILL, Twist
from support.ros import simulated
from support.walk_cases import judge, load
from support.walking_ros import SteppedWalk, heard_walk, rows, twist_message


@pytest.fixture(scope="module")
def started():
    with simulated("a1", only=["sim", "walk"], paused=True, namespace="dog") as system:

        def advance():
            return seconds(system.probe.call(Step, "step", duration=0.01).stamp)

        rig = SteppedWalk(system, advance)
        rig.find()
        rig.run(1.0)
        yield rig


@pytest.fixture
def rig(started):
    yield started
    assert "Traceback" not in started.system.log
    started.probe.call(Trigger, "reset")
    started.run(0.55)


def move_a_joint(rig, tag):
    point = JointTrajectoryPoint(positions=[0.02], time_from_start=Duration(nanosec=200_000_000))
    message = JointTrajectory(joint_names=["FR_hip_joint"], points=[point])
    message.header.frame_id = tag
    rig.probe.publish("joint_trajectory", message)
    rig.probe.until(lambda: tag in (*rig.states[-1].tags, *rig.states[-1].refused_tags))
    return tag in rig.states[-1].tags


def test_idle_it_leaves_the_joints_alone_and_is_the_only_one_to_publish_the_transform(rig):
    transforms = rig.probe.listen(TFMessage, "tf")
    assert rig.probe.node.count_publishers("/dog/tf") == 1
    assert move_a_joint(rig, "move:1")
    refusal = rig.probe.call(Trigger, "lie_down")
    assert (refusal.success, refusal.message) == (False, "busy: a move has the joints")
    rig.probe.until(lambda: rig.run(0.1) or transforms)
    transform, footprint = transforms[-1].transforms
    assert (footprint.header.frame_id, footprint.child_frame_id) == (
        load("a1").root,
        "base_footprint",
    )
    assert footprint.transform.translation.z == pytest.approx(-rig.pose[2], abs=0.005)
    assert (transform.header.frame_id, transform.child_frame_id) == ("odom", load("a1").root)
    assert not rig.walking
    rig.run(0.05)
    odom = next(message for message in rig.odom if message.header == transform.header)
    place = xyz(transform.transform.translation)
    assert list(place) == list(xyz(odom.pose.pose.position))
    # Only z is the world's: x and y begin wherever the robot, which sways by 13 mm as it settles,
    # was when the node first heard of it.
    assert place[:2] == pytest.approx([0, 0], abs=0.02)
    assert place[2] == pytest.approx(rig.pose[2], abs=0.005)


def test_cmd_vel_walks_it_and_silence_stops_it(rig):
    markers = rig.probe.listen(MarkerArray, "markers")
    contacts = rig.probe.listen(FootContacts, "foot_contacts")
    twist = Twist(0.8, 0.0, 0.4)
    truth, odom = rig.record(3.0, twist)
    row = judge("", heard_walk("a1", twist, truth, odom))
    assert row.met, row.measured
    believed = np.mean([xyz(message.twist.twist.linear) for message in odom[-66:]], axis=0)
    assert believed == pytest.approx([0.8, 0, 0], abs=0.08)
    assert not move_a_joint(rig, "move:2")

    shown = [{marker.ns: marker for marker in array.markers} for array in markers]
    last = next(m for m in reversed(shown) if len(m["support_feet"].points) == 2)
    feet, paths = last["support_feet"], last["swing_paths"]
    places = np.array([xyz(point) for point in feet.points])
    assert places[:, 2] == pytest.approx(0.02, abs=0.01)
    assert places.mean(axis=0)[:2] == pytest.approx(rows(odom)[-1, 1:3], abs=0.2)
    assert 0.07 < max(point.z for point in paths.points) < 0.17
    contacts = list(contacts)[-100:]
    standing = np.array([message.in_contact for message in contacts])
    assert contacts[-1].feet == list(load("a1").tips)
    assert (
        (standing[:, 0] == standing[:, 3]).mean() > 0.7 > (standing[:, 0] == standing[:, 1]).mean()
    )
    carried = np.mean([sum(message.force) for message in contacts])
    assert carried == pytest.approx(load("a1").mass * 9.81, rel=0.25)
    assert 0 < odom[0].pose.covariance[0] < odom[-1].pose.covariance[0] / 10

    rig.run(4.0)
    assert rig.speed < 0.05
    assert not rig.walking
    last = {marker.ns: marker for array in markers for marker in array.markers}
    assert last["support_feet"].action == last["swing_paths"].action == Marker.DELETE
    path = np.array([xyz(point)[:2] for point in last["walked_path"].points])
    walked = rows(odom)[::20, 1:3]
    assert np.linalg.norm(walked[:, None] - path, axis=2).min(axis=1).max() < 0.07
    assert move_a_joint(rig, "move:3")


def test_it_poses_and_lies_down(rig):
    home = rig.pose
    turn = Quaternion(x=2 * math.sin(0.1), w=2 * math.cos(0.1))  # as typed, it need not be a unit
    rig.probe.publish("body_pose", Pose(position=Point(z=-0.05), orientation=turn))
    rig.run(1.3)
    assert rig.pose - home == pytest.approx([0, 0, -0.05, 0.2, 0, 0], abs=0.02)
    assert rig.probe.call(Trigger, "lie_down").success
    rig.run(2.0)
    assert rig.pose[2] < 0.14


def test_a_parameter_changes_the_height_in_mid_walk_unless_it_is_out_of_reach(rig):
    def set_height(value):
        asked = [Parameter("gait.height", value=value).to_parameter_msg()]
        return rig.probe.call(SetParameters, "walk/set_parameters", parameters=asked).results[0]

    rig.run(1.0, Twist(0.2))
    before = rig.pose[2]
    assert "out of the legs' reach" in set_height(0.9).reason
    assert set_height(0.22).successful
    rig.run(0.8, Twist(0.2))
    assert before - rig.pose[2] == pytest.approx(0.045, abs=0.015)
    assert set_height(0.0).successful


@pytest.mark.parametrize(
    ("service", "cause"),
    [
        ("stop", "stopped: on request"),
        ("home", "replaced by homing"),
        ("reset", "stopped: the sim"),
    ],
)
def test_once_interrupted_it_ignores_a_stream_that_carries_on(rig, service, cause):
    rig.run(0.4, Twist(0.2))
    assert rig.walking
    assert rig.probe.call(Trigger, service).success
    rig.run(0.1, Twist(0.2))
    assert rig.probe.call(SetBool, "enable", data=True).success
    for _ in range(40):
        rig.run(0.1, Twist(0.2))
        if not any(rig.states[-1].running):
            break
    rig.run(0.1, Twist(0.2))
    assert not any(rig.states[-1].running)
    assert f"not walking: the walk was {cause}" in rig.system.log
    rig.run(0.1, STILL)
    rig.run(0.1, Twist(0.2))
    assert rig.walking


def test_malformed_messages_move_nothing_and_end_nothing(rig):
    names = list(load("a1").joint_names)
    foreign, gyroless, wild = Imu(), Imu(), Imu()
    foreign.header.frame_id = "razor"
    gyroless.angular_velocity_covariance[0] = -1.0
    wild.header.stamp.sec, wild.linear_acceleration.x = 2**31 - 1, math.inf
    unreal = JointState(name=names, position=[math.nan] * 12)
    unreal.header.stamp = rig.truth[-1].header.stamp
    for topic, message, said in [
        ("cmd_vel", twist_message(Twist(math.nan)), "must be finite"),
        ("body_pose", Pose(position=Point(x=math.inf)), "must be finite"),
        ("body_pose", Pose(orientation=Quaternion(w=0.0)), "no rotation"),
        ("body_pose", Pose(orientation=Quaternion(x=math.nan)), "no rotation"),
        ("imu", foreign, "no link 'razor'"),
        ("imu", gyroless, "needs both"),
        ("imu", wild, ""),
        ("joint_states", JointState(name=names), ""),
        ("joint_states", JointState(name=["gripper"], position=[1.0]), ""),
        ("joint_states", unreal, ""),
    ]:
        before = rig.system.log.count(said)
        rig.probe.publish(topic, message)
        # These topics are best effort, and so lose a new publisher's first messages.
        for _ in range(500):
            if rig.system.log.count(said) > before or not said:
                break
            rig.probe.spin(0.1)
            rig.probe.publish(topic, message)
        else:
            pytest.fail(f"{said!r} is not in the log")
    rig.run(0.3)
    assert not rig.walking
    assert rig.speed < 0.05
    assert rows(rig.odom)[-1, 3] == pytest.approx(rig.pose[2], abs=0.005)


def test_the_robot_comes_to_rest_on_its_feet_when_the_walk_node_is_killed(rig):
    rig.run(1.2, Twist(0.8))
    rig.system.processes.kill("walk")
    rig.states.clear()
    rig.run(1.2, heard=False)
    assert rig.speed < 0.05
    assert np.abs(rig.pose[3:5]).max() < 0.1
    held = rig.states[-1].positions
    rig.system.processes.start("walk")
    rig.find()
    assert rig.states[-1].positions == held
    rig.run(2.0, Twist(0.3))
    assert rig.speed == pytest.approx(0.3, abs=0.12)


def test_a_simulator_that_is_started_again_is_not_sent_the_rest_of_a_stride(rig):
    rig.run(0.6, Twist(0.5))
    rig.system.processes.kill("sim")
    rig.system.processes.start("sim")
    rig.probe.until(lambda: seconds(rig.states[-1].header.stamp) == 0, "the new simulator")
    rig.probe.find("sim")
    rig.find()
    assert rig.states[-1].positions == pytest.approx(load("a1").home_q)
    rig.run(1.0, Twist(0.5))
    assert rig.speed > 0.3
