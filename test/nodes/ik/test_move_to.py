"""The ik node's `move_to`, `jog` and TF frames over DDS, beside a simulator that the test steps."""

import math
from pathlib import Path

import numpy as np
import pytest
import yaml
from action_msgs.msg import GoalStatus
from control_msgs.action import GripperCommand
from control_msgs.msg import GripperCommand as JawsCommand
from geometry_msgs.msg import Point, TransformStamped, Twist, TwistStamped, Vector3
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from std_srvs.srv import SetBool, Trigger
from tf2_msgs.msg import TFMessage

from legkin_ros.action import MoveTo
from legkin_ros.model.resources import SHARE
from legkin_ros.motion.streams import JOG_TIME
from legkin_ros.msg import ControllerState, Target
from legkin_ros.srv import Move, Step
from support.moves import load
from support.ros import simulated

DESK = Path(__file__).parents[3] / "examples/desk.yaml"
BEHIND = (0.2, -0.13, 0.03)


def at(x, y, z, direction=None):
    ways = [Vector3(**dict(zip("xyz", map(float, direction), strict=True)))] if direction else []
    return Target(position=Point(x=float(x), y=float(y), z=float(z)), direction=ways)


class MoveToRig:
    def __init__(self, system):
        self.system, self.probe, self.feedback = system, system.probe, []
        self.joints = self.probe.listen(JointState, "joint_states")
        self.states = self.probe.listen(ControllerState, "controller_state")
        self.probe.until(lambda: self.probe.call(Step, "step", duration=0.01) and self.joints)
        far = [at(9, 9, 9)]
        self.probe.until(lambda: self.probe.call(Move, "move", targets=far).status == 1)

    def step(self, seconds):
        now = self.probe.call(Step, "step", duration=seconds).stamp
        self.probe.until(
            lambda: self.joints[-1].header.stamp == now == self.states[-1].header.stamp
        )

    def pose(self):
        return load("so101").link_poses(np.array(self.joints[-1].position))["grasp"]

    def send(self, **goal):
        """The goal's handle and its result's future, once it is running or has ended."""
        handle = self.probe.send_goal(MoveTo, "move_to", self.feedback.append, **goal)
        future = handle.get_result_async()
        self.probe.until(lambda: future.done() or any(self.states[-1].running))
        return handle, future

    def finish(self, future):
        self.probe.until(lambda: future.done() or self.step(0.2))
        return future.result()

    def go(self, **goal):
        return self.finish(self.send(**goal)[1]).result


@pytest.fixture(scope="module")
def started():
    with simulated("so101", only=["sim", "ik"], paused=True, scene=str(DESK)) as system:
        yield MoveToRig(system)
        assert "Traceback" not in system.log


@pytest.fixture
def arm(started):
    assert started.probe.call(Trigger, "reset").success
    assert started.probe.call(SetBool, "enable", data=True).success
    started.step(0.01)
    started.feedback.clear()
    return started


def test_it_goes_round_the_wall_with_feedback_and_ends_once_it_is_there(arm):
    down = [at(*BEHIND, (0, 0, -1))]
    line = arm.go(targets=down, path=MoveTo.Goal.LINE)
    assert line.status == MoveTo.Result.COLLISION and "would hit wall" in line.message
    assert arm.go(targets=down).status == MoveTo.Result.OK
    assert arm.pose()[:3, 3] == pytest.approx(BEHIND, abs=2e-3) and arm.pose()[2, 2] < -0.999
    done = [each.feedback.progress for each in arm.feedback]
    assert done == sorted(done) and done[0] < 0.9
    assert arm.go(waypoints=[at(0.2, -0.13, 0.06), at(0.2, -0.1, 0.06)]).status == 0
    assert arm.pose()[:3, 3] == pytest.approx([0.2, -0.1, 0.06], abs=2e-3)


def test_home_and_move_to_know_where_the_cube_has_gone_until_a_reset(arm):
    def down(*xyz):
        return arm.go(targets=[at(*xyz, (0, 0, -1))], duration=0.7, path=MoveTo.Goal.LINE)

    def jaws(position):
        command = JawsCommand(position=position)
        name = "gripper_controller/gripper_cmd"
        handle = arm.probe.send_goal(GripperCommand, name, None, command=command)
        return arm.finish(handle.get_result_async()).result

    def home():
        answer = arm.probe.call(Trigger, "home")
        assert answer.success, answer.message
        arm.step(0.1)
        arm.probe.until(lambda: not any(arm.states[-1].running) or arm.step(0.3))

    assert not (down(0.2, 0.05, 0.06).status or down(0.2, 0.05, 0.015).status)
    assert jaws(-0.17).stalled
    home()  # not planned by the ik node
    assert "cube would hit floor" in down(0.2, 0.12, 0.011).message
    assert down(0.2, 0.12, 0.016).status == 0
    jaws(0.6)
    home()
    assert "would hit cube" in down(0.217, 0.13, 0.015).message
    assert arm.probe.call(Trigger, "reset").success
    arm.step(0.1)
    arm.probe.until(lambda: "would hit cube" in down(0.222, 0.056, 0.015).message)


def test_a_cancel_brakes_and_leaves_the_robot_enabled_but_a_stop_fails_the_goal(arm):
    swing = {"joints": JointState(name=["shoulder_pan"], position=[-1.0]), "duration": 4.0}
    handle, future = arm.send(**swing)
    arm.step(1.5)
    arm.probe.result(handle.cancel_goal_async())
    arm.probe.spin(0.5)
    ended = arm.finish(future)
    assert (ended.status, ended.result.status) == (
        GoalStatus.STATUS_CANCELED,
        MoveTo.Result.CANCELLED,
    )
    assert arm.states[-1].enabled and -0.9 < arm.joints[-1].position[0] < -0.2
    _, future = arm.send(**swing)
    assert arm.probe.call(Trigger, "stop").success
    ended = arm.finish(future).result
    assert ended.status == MoveTo.Result.FAILED and "stopped" in ended.message


def test_a_bad_goal_says_what_is_wrong(arm):
    there, pan = [at(0.25, 0.05, 0.1)], ["shoulder_pan"]
    for why, goal in {
        "exactly one": {"targets": there, "waypoints": there},
        "one name for each": {"joints": JointState(name=pan)},
        "finite": {"joints": JointState(name=pan, position=[math.nan])},
        "path is": {"targets": there, "path": 7},
        "timeout": {"targets": there, "timeout": -1.0},
        "where base_link is in moon": {"targets": there, "frame_id": "moon"},
    }.items():
        result = arm.go(**goal)
        assert result.status == MoveTo.Result.INVALID_TARGET and why in result.message


def test_targets_may_be_in_any_tf_frame(arm):
    def placed(child, parent, x, y, yaw=0.0):
        message = TransformStamped(header=Header(frame_id=parent), child_frame_id=child)
        message.transform.translation = Vector3(x=x, y=y)
        message.transform.rotation.z, message.transform.rotation.w = (
            np.sin(yaw / 2),
            np.cos(yaw / 2),
        )
        return message

    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    static = arm.probe.node.create_publisher(TFMessage, "/tf_static", latched)
    arm.probe.until(static.get_subscription_count)
    fixed = [placed("base_link", "room", 1.0, 2.0), placed("camera", "room", 1.2, 2.0, np.pi / 2)]
    static.publish(TFMessage(transforms=fixed))
    mug = TFMessage(transforms=[placed("mug", "camera", 0.08, 0.0)])
    timer = arm.probe.node.create_timer(0.1, lambda: moving.publish(mug))
    moving = arm.probe.node.create_publisher(TFMessage, "/tf", 10)
    arm.probe.until(moving.get_subscription_count)
    # Along the mug's x and against its y is along the base's y and x. The arm can point only away
    # from its first axis, which is at x = 0.039.
    result = arm.go(frame_id="mug", targets=[at(0, -0.05, 0.1, (0.08, -0.211, -0.3))])
    timer.cancel()
    assert result.status == 0, result.message
    assert arm.pose()[:3, 3] == pytest.approx([0.25, 0.08, 0.1], abs=2e-3)
    before = arm.pose()
    assert before[:3, 2] == pytest.approx(np.divide([0.211, 0.08, -0.3], 0.3754), abs=0.02)
    assert arm.go(frame_id="grasp", targets=[at(0, 0, -0.03)]).status == 0
    assert arm.pose()[:3, 3] == pytest.approx((before @ [0, 0, -0.03, 1])[:3], abs=2e-3)


def test_a_jog_keeps_its_velocity_and_a_joystick_at_rest_leaves_a_move_alone(arm):
    start, up = arm.pose()[:3, 3], TwistStamped(twist=Twist(linear=Vector3(z=0.05)))
    for _ in range(6):
        arm.probe.publish("jog", up)
        arm.probe.spin(0.3)
        arm.step(0.1)
    arm.step(0.6)
    travel = arm.pose()[:3, 3] - start  # the last velocity lasts 0.2 s
    assert travel == pytest.approx([0, 0, 0.035], abs=6e-3) and not any(arm.states[-1].running)
    _, future = arm.send(joints=JointState(name=["shoulder_pan"], position=[-0.3]))
    arm.probe.publish("jog", TwistStamped())
    arm.probe.spin(0.3)
    assert arm.finish(future).result.status == 0
    arm.probe.publish("jog", TwistStamped(twist=Twist(linear=Vector3(x=math.nan))))
    arm.system.wait_for_log("jog refused: a velocity")


def test_the_joystick_sends_stamped_twists_often_enough():
    nodes = yaml.safe_load((SHARE / "config/teleop/jog_joystick.yaml").read_text())
    joy, teleop = (node["ros__parameters"] for node in nodes.values())
    assert 1 / joy["autorepeat_rate"] < JOG_TIME / 2 and teleop["publish_stamped_twist"]
