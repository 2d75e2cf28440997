"""FollowJointTrajectory and GripperCommand over DDS, on emulated Feetech servos in lockstep."""

import numpy as np
import pytest
import yaml
from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory, GripperCommand
from control_msgs.msg import GripperCommand as JawCommand, JointTolerance
from rclpy.action import get_action_names_and_types
from std_srvs.srv import SetBool, Trigger

from legkin_ros.model.resources import SHARE
from legkin_ros.model.scene import load_scene
from legkin_ros.nodes.conversions import trajectory_message
from support.hardware import load, truth
from support.hardware_node import stepped
from support.loop import point

FOLLOW = "joint_trajectory_controller/follow_joint_trajectory"
GRIP = "gripper_controller/gripper_cmd"
Result = FollowJointTrajectory.Result


@pytest.fixture(scope="module")
def shared():
    with stepped(load("so101")) as arm:
        yield arm


@pytest.fixture
def arm(shared):
    assert shared.probe.call(SetBool, "enable", data=True).success
    shared.rig.controller.submit(point(0.5, shoulder_pan=0.0))
    shared.run(0.8)
    return shared


def send(arm, trajectory, start=None, feedback=None, **fields):
    message = trajectory_message(trajectory, "", start)
    return arm.probe.send_goal(
        FollowJointTrajectory, FOLLOW, feedback, trajectory=message, **fields
    )


def outcome(arm, handle):
    future = handle.get_result_async()
    arm.until(future.done, 60.0)
    answer = future.result()
    return answer.status, answer.result


def pan(position=0.0, velocity=0.0):
    return [JointTolerance(name="shoulder_pan", position=position, velocity=velocity)]


def test_a_trajectory_is_followed_with_feedback(arm):
    heard = []
    handle = send(arm, point(1.0, 0.0, shoulder_pan=0.5), None, lambda m: heard.append(m.feedback))
    status, result = outcome(arm, handle)
    assert (status, result.error_code) == (GoalStatus.STATUS_SUCCEEDED, Result.SUCCESSFUL)
    assert truth(arm.rig)[0] == pytest.approx(0.5, abs=0.01)
    assert heard and all(each.joint_names == ["shoulder_pan"] for each in heard)
    for each in heard:
        error = each.desired.positions[0] - each.actual.positions[0]
        assert each.error.positions[0] == pytest.approx(error) and abs(error) < 0.05


def test_a_cancel_brakes_and_a_newer_goal_replaces(arm):
    handle = send(arm, point(8.0, 0.0, shoulder_pan=1.5))
    arm.until(lambda: truth(arm.rig)[0] > 0.1)
    arm.probe.result(handle.cancel_goal_async())
    assert outcome(arm, handle)[0] == GoalStatus.STATUS_CANCELED
    assert arm.rig.controller.enabled and truth(arm.rig)[0] < 0.3

    first = send(arm, point(8.0, shoulder_pan=1.5))
    second = send(arm, point(0.5, shoulder_pan=0.0))
    status, result = outcome(arm, first)
    assert (status, result.error_code) == (GoalStatus.STATUS_ABORTED, Result.INVALID_GOAL)
    assert "replaced" in result.error_string
    assert outcome(arm, second)[0] == GoalStatus.STATUS_SUCCEEDED


def test_a_goal_that_somebody_else_cancels_has_no_code_of_success(arm):
    handle, controller = send(arm, point(8.0, 0.0, shoulder_pan=1.5)), arm.rig.controller
    arm.until(lambda: controller.running)
    controller.cancel(controller.status().tags[0])
    status, result = outcome(arm, handle)
    assert (status, result.error_code) == (GoalStatus.STATUS_ABORTED, Result.INVALID_GOAL)


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"path_tolerance": pan(0.2), "goal_tolerance": pan(0.05, 0.5)}, Result.SUCCESSFUL),
        ({"path_tolerance": pan(1e-5)}, Result.PATH_TOLERANCE_VIOLATED),
        ({"path_tolerance": pan(0.0, 1e-5)}, Result.PATH_TOLERANCE_VIOLATED),
        (
            {"goal_tolerance": pan(1e-7), "goal_time_tolerance": Duration(nanosec=300_000_000)},
            Result.GOAL_TOLERANCE_VIOLATED,
        ),
        ({"goal_tolerance": pan(-1.0)}, Result.SUCCESSFUL),
        ({"goal_tolerance": pan(-0.5)}, Result.INVALID_GOAL),
        ({"goal_tolerance": [JointTolerance(name="knee")]}, Result.INVALID_JOINTS),
    ],
)
def test_tolerances_decide_the_result(arm, fields, code):
    status, result = outcome(arm, send(arm, point(1.0, 0.0, shoulder_pan=0.4), **fields))
    assert result.error_code == code, result.error_string
    assert (status == GoalStatus.STATUS_SUCCEEDED) == (code == Result.SUCCESSFUL)
    arm.run(0.5)
    arrives = code in (Result.SUCCESSFUL, Result.GOAL_TOLERANCE_VIOLATED)
    assert (truth(arm.rig)[0] > 0.35) == arrives and arm.rig.controller.enabled


@pytest.mark.parametrize(
    ("trajectory", "start", "code", "why"),
    [
        (point(1.0, knee=0.1), None, Result.INVALID_JOINTS, "knee"),
        (point(1.0, shoulder_pan=9.0), None, Result.INVALID_GOAL, "outside its limits"),
        (point(1.0, shoulder_pan=np.nan), None, Result.INVALID_GOAL, "nan"),
        (point(1.0, shoulder_pan=0.4), 1000.0, Result.OLD_HEADER_TIMESTAMP, "ended"),
    ],
)
def test_a_bad_goal_is_aborted_with_its_reason(arm, trajectory, start, code, why):
    status, result = outcome(arm, send(arm, trajectory, start))
    assert (status, result.error_code) == (GoalStatus.STATUS_ABORTED, code)
    assert why in result.error_string and abs(truth(arm.rig)[0]) < 0.02


def test_a_stop_voids_the_goals_that_were_waiting_even_if_an_enable_follows(arm):
    outcome(arm, send(arm, point(0.1, shoulder_pan=0.0)))
    arm.probe.call(Trigger, "stop")
    assert arm.probe.call(SetBool, "enable", data=True).success
    client = arm.probe._made["action", FOLLOW]
    goal = FollowJointTrajectory.Goal(
        trajectory=trajectory_message(point(0.5, shoulder_pan=1.0), "", None)
    )
    waiting = [client.send_goal_async(goal) for _ in range(6)]  # while the node is busy
    arm.probe.ask(Trigger, "stop")
    assert arm.probe.call(SetBool, "enable", data=True).success
    for future in waiting:
        assert outcome(arm, arm.probe.result(future))[0] == GoalStatus.STATUS_ABORTED
    arm.run(0.5)
    assert abs(truth(arm.rig)[0]) < 0.02


def test_the_moveit_file_names_these_actions_and_all_the_joints(arm):
    settings = yaml.safe_load((SHARE / "config/moveit/so101_controllers.yaml").read_text())
    manager = settings["moveit_simple_controller_manager"]
    wanted = {
        f"/left/{name}/{manager[name]['action_ns']}": [
            f"control_msgs/action/{manager[name]['type']}"
        ]
        for name in manager["controller_names"]
    }
    assert dict(get_action_names_and_types(arm.probe.node)) == wanted
    joints = [joint for name in manager["controller_names"] for joint in manager[name]["joints"]]
    assert tuple(joints) == load("so101").joint_names


def test_jaws_that_meet_an_object_have_stalled_and_succeeded(tmp_path):
    model = load("so101")
    x, y, z = model.link_poses(model.home_q)[model.tips[0]][:3, 3]
    scene = tmp_path / "scene.yaml"
    scene.write_text(f"version: 1\nobjects: [{{name: ball, sphere: 0.0125, xyz: [{x}, {y}, {z}]}}]")
    gripper = model.grippers[0]
    with stepped(model, enable=True, scene=load_scene(str(scene))) as arm:
        arm.run(0.1)
        for position, stalled in (gripper.open, False), (gripper.closed, True):
            handle = arm.probe.send_goal(
                GripperCommand, GRIP, command=JawCommand(position=position)
            )
            status, result = outcome(arm, handle)
            assert status == GoalStatus.STATUS_SUCCEEDED
            assert (result.stalled, result.reached_goal) == (stalled, not stalled)
            assert (abs(result.position - position) > 0.1) == stalled
        assert arm.rig.controller.enabled
        handle = arm.probe.send_goal(GripperCommand, GRIP, command=JawCommand(position=9.0))
        assert outcome(arm, handle)[0] == GoalStatus.STATUS_ABORTED
