"""What keeps the ik node from planning for the wrong robot, or from losing a request."""

from contextlib import ExitStack, closing
from dataclasses import replace

import pytest
from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from geometry_msgs.msg import Point, PointStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from visualization_msgs.msg import InteractiveMarkerFeedback as Feedback

from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.model.transforms import transform
from legkin_ros.motion.clicks import ClickSurface
from legkin_ros.motion.planner import Planner
from legkin_ros.msg import Target
from legkin_ros.nodes.bringup.wiring import SimOptions, sim_processes
from legkin_ros.nodes.controller.actions import TRAJECTORY_ACTION
from legkin_ros.nodes.conversions import trajectory_message
from legkin_ros.nodes.direct import MANY_CALLS
from legkin_ros.nodes.ik.clicks import ClickServer
from legkin_ros.nodes.ik.display import Display
from legkin_ros.nodes.ik.drags import DragServer
from legkin_ros.nodes.ik.moving import MovingServer
from legkin_ros.srv import Move, SolveIk
from support.hardware import arm
from support.hardware_node import LockstepHardware, stepped
from support.loop import point
from support.ros import launched
from support.rviz import Handles

ARM = arm("feetech")
HEIGHT = float(ARM.link_poses(ARM.home_q)["pen"][2, 3])
THERE = [Target(position=Point(x=0.3, y=0.2, z=HEIGHT))]


def with_ik(robot, model=ARM):
    robot.run(0.05)
    node, planner = robot.probe.node, Planner(model)
    return MovingServer(node, planner, Display(node, planner.solver, None))


def test_other_link_lengths_are_refused():
    elbow = ARM.joints["elbow"]
    longer = replace(elbow, origin=elbow.origin @ transform([0.05, 0, 0], [0, 0, 0]))
    with stepped(ARM, enable=True) as robot:
        with_ik(robot, replace(ARM, joints=ARM.joints | {"elbow": longer}))
        answer = robot.probe.call(Move, "move", targets=THERE)
        assert answer.status == Move.Response.NOT_READY
        assert f"the models differ: /left/probe places the link {elbow.child}" in answer.message
        assert not robot.rig.controller.running


def test_a_stop_voids_the_moves_that_wait_in_the_ik_node():
    with stepped(ARM, enable=True) as robot:
        with_ik(robot)
        probe = robot.probe
        assert probe.call(Move, "move", targets=THERE).status == Move.Response.OK
        waiting = [probe.ask(Move, "move", targets=THERE) for _ in range(3)]
        robot.rig.controller.stop()
        robot.rig.controller.enable()
        for answer in map(probe.result, waiting):
            assert answer.message == "stopped: a stop came after the request"
        assert not robot.rig.controller.running


@pytest.mark.parametrize("what", ["click", "drag"])
def test_a_stop_voids_a_click_or_a_drag_that_waits_in_the_ik_node(what, caplog):
    with stepped(ARM, enable=True) as robot:
        robot.run(0.05)
        probe, planner, controller = robot.probe, Planner(ARM), robot.rig.controller
        display = Display(probe.node, planner.solver, None)
        mover = MovingServer(probe.node, planner, display)
        ClickServer(probe.node, "pen", ClickSurface(planner.solver.chain("pen")), mover)
        DragServer(probe.node, planner.solver, "pen", display.watch, mover)
        handles = Handles(probe)
        probe.until(lambda: handles.markers)
        place = THERE[0].position

        def send():
            if what == "click":
                click = PointStamped(header=Header(frame_id=ARM.root), point=place)
                probe.publish("/clicked_point", click)
            else:
                handles.send("pen", Feedback.MOUSE_DOWN)
                handles.send("pen", Feedback.MOUSE_UP, (place.x, place.y, place.z))

        # The node's turns are taken, as by an earlier move that is still being planned.
        busy = probe.node.create_timer(1e3, lambda: None, mover.turns)
        assert mover.turns.beginning_execution(busy)
        send()
        controller.stop()
        controller.enable()
        probe.until(lambda: mover.client.status.last_stop > 0)
        mover.turns.ending_execution(busy)
        probe.until(lambda: controller.running or "refused" in caplog.text)
        assert f"{what} refused: stopped: a stop came after the request" in caplog.text
        assert not controller.running
        send()
        probe.until(lambda: controller.running)


@pytest.fixture(scope="module")
def system():
    with launched(SimOptions(robot="pen_arm"), sim_processes, only=["sim", "ik"]) as system:
        probe = system.probe
        probe.until(lambda: probe.call(Move, "move", targets=THERE).status == Move.Response.OK)
        yield system


@pytest.mark.parametrize(
    ("kind", "name", "calls"), [(Move, "move", 25), (SolveIk, "solve_ik", 100)]
)
def test_many_calls_at_once_are_all_answered(system, kind, name, calls):
    probe = system.probe
    client = probe.node.create_client(kind, name, qos_profile=MANY_CALLS)
    probe.until(client.service_is_ready)
    asked = [client.call_async(kind.Request(targets=THERE)) for _ in range(calls)]
    assert [probe.result(each).status for each in asked] == calls * [kind.Response.OK]


def test_the_sim_node_serves_the_trajectory_action_too(system):
    probe = system.probe
    joints = probe.listen(JointState, "joint_states")
    message = trajectory_message(point(0.3, shoulder=0.2), "", None)
    handle = probe.send_goal(FollowJointTrajectory, TRAJECTORY_ACTION, trajectory=message)
    assert probe.result(handle.get_result_async()).status == GoalStatus.STATUS_SUCCEEDED
    joints.clear()
    probe.until(lambda: joints and joints[-1].position[0] == pytest.approx(0.2, abs=1e-3))


def test_a_second_follower_is_refused_by_name_until_it_has_gone(system):
    probe = system.probe

    def move():
        return probe.call(Move, "move", targets=THERE)

    with ExitStack() as stack:
        rig = stack.enter_context(rehearse(ARM))
        other = stack.enter_context(closing(LockstepHardware(probe.node, rig, enable=True)))
        other.cycle()
        probe.spin(0.5)
        answer = move()
        assert answer.status == Move.Response.NOT_READY and not rig.controller.running
        assert all(word in answer.message for word in ("two nodes drive", "/sim", "/probe"))
        other.timer.cancel()
        probe.until(lambda: move().status == Move.Response.OK)
