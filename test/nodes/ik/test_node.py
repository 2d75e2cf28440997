"""The ik node over DDS, beside a simulator that the test steps."""

import math
from contextlib import closing

import numpy as np
import pytest
from geometry_msgs.msg import Point, PointStamped, Quaternion, TransformStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Header, String
from std_srvs.srv import SetBool, Trigger
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import InteractiveMarkerFeedback as Feedback, Marker, MarkerArray

import legkin_ros as lk
from legkin_ros.action import MoveTo
from legkin_ros.motion.planner import Planner
from legkin_ros.motion.targets import Outcome
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.msg import ControllerState, Target, Targets
from legkin_ros.nodes.bringup.wiring import Process, SimOptions, sim_processes
from legkin_ros.nodes.conversions import trajectory_message, xyz
from legkin_ros.nodes.ik.display import Display
from legkin_ros.nodes.ik.moving import MovingServer
from legkin_ros.nodes.probe import Probe
from legkin_ros.srv import Move, SolveFk, SolveIk, Step
from support.moves import load, off_line, target
from support.ros import launched, simulated
from support.rviz import Handles

THERE = (0.25, -0.18, -0.2)
INTO_THE_TRUNK = (-0.02, 0.05, -0.24)


def point(x, y, z):
    return Point(x=float(x), y=float(y), z=float(z))


def at(place, tip="FR_toe", **more):
    return Target(tip=tip, position=point(*place), **more)


class Rig:
    def __init__(self, system, robot):
        self.system, self.probe, self.robot = system, system.probe, load(robot)
        self.joints = self.probe.listen(JointState, "joint_states")
        self.states = self.probe.listen(ControllerState, "controller_state")
        self.probe.until(lambda: self.states)
        self.probe.until(lambda: self.probe.call(Step, "step", duration=0.01) and self.joints)
        self.probe.until(lambda: self.move(at((9, 9, 9))).status == Outcome.UNREACHABLE)

    @property
    def state(self):
        return self.states[-1]

    def step(self, duration):
        now = self.probe.call(Step, "step", duration=duration).stamp
        self.probe.until(lambda: self.joints[-1].header.stamp == now == self.state.header.stamp)

    def where(self, tip="FR_toe"):
        return self.robot.link_poses(np.array(self.joints[-1].position))[tip][:3, 3]

    def move(self, *targets, **request):
        return self.probe.call(Move, "move", targets=list(targets), **request)

    def insist(self, topic, message, condition):
        """Publish until it has had its effect: the first may be sent before discovery is done."""

        def done():
            self.probe.publish(topic, message)
            self.probe.spin(0.1)
            return condition()

        self.probe.until(done, f"the effect of {topic}", timeout=30)

    def running(self, kind):
        joints = zip(self.state.tags, self.state.running, strict=True)
        return any(tag.startswith(kind) and running for tag, running in joints)

    def occupy(self, tag):
        names = ("FR_hip_joint",)
        trajectory = Trajectory(names, np.array([5.0]), np.array([[0.0]]))
        self.insist(
            "joint_trajectory", trajectory_message(trajectory, tag, None), lambda: self.running(tag)
        )


@pytest.fixture(scope="module")
def started():
    options = {"base": "fixed", "paused": True, "click_tip": "FR_toe", "namespace": "dog"}
    with simulated("a1", only=["sim", "ik"], **options) as system:
        yield Rig(system, "a1")
        assert "Traceback" not in system.log


@pytest.fixture
def rig(started):
    assert started.probe.call(Trigger, "reset").success
    assert started.probe.call(SetBool, "enable", data=True).success
    started.step(0.01)
    return started


def test_the_services_number_their_statuses_as_the_library_does():
    assert {o.name: getattr(MoveTo.Result, o.name) for o in Outcome} == Outcome.__members__
    assert all(getattr(Move.Response, o.name) == o for o in Outcome if o is not Outcome.NO_PATH)


def test_solve_ik_and_solve_fk_agree_with_the_model_and_move_nothing(rig):
    feet = [at((0.1684, -0.1320, -0.2923)), at((-0.2, 0.15, -0.2), "RL_toe")]
    answer = rig.probe.call(SolveIk, "solve_ik", targets=feet, frame_id="imu_link")
    assert answer.status == 0 and max(answer.errors) < 1e-9
    assert answer.solution.position[:3] == pytest.approx([0, 0.8, -1.5], abs=1e-3)
    back = rig.probe.call(SolveFk, "solve_fk", joints=answer.solution)
    assert back.tips == list(rig.robot.tips)
    assert xyz(back.poses[2].position) == pytest.approx([-0.2, 0.15, -0.2])
    turn = back.poses[1].orientation
    assert (turn.y, turn.w) == pytest.approx((math.sin(-0.35), math.cos(0.35)), abs=1e-3)
    pose = Target(tip="FR_toe", position=back.poses[1].position, orientation=[turn])
    assert rig.probe.call(SolveIk, "solve_ik", targets=[pose]).status == 0
    pose.orientation = [Quaternion()]
    missed = rig.probe.call(SolveIk, "solve_ik", targets=[pose])
    assert missed.status and missed.errors[0] + missed.angle_errors[0] > 0.01
    rig.step(0.01)
    assert not any(rig.state.running)


def test_a_seed_chooses_the_branch(rig):
    leg, place = lk.Chain(rig.robot, "FR_toe"), (0.45, -0.137, 0)
    branches = leg.ik_all(place)
    assert len(branches) == 2
    for q in branches:
        seed = JointState(name=leg.joint_names[::-1], position=(q[::-1] + 0.05).tolist())
        answer = rig.probe.call(SolveIk, "solve_ik", targets=[at(place)], seed=seed)
        assert answer.solution.position == pytest.approx(q)


def test_no_malformed_request_ends_the_node(rig):
    bad = [
        {"targets": []},
        {"targets": [at(THERE, "")]},
        {"targets": [at(THERE, "x" * 100_000)]},
        {"targets": [at(THERE)] * 1000},
        {"targets": [at((math.nan, 0, 0))]},
        {"targets": [at((1e308, -math.inf, 0))]},
        {"targets": [at(THERE, orientation=[Quaternion(w=0.0)])]},
        {"targets": [at(THERE)], "frame_id": "nowhere"},
    ]
    calls = [(kind, request) for request in bad for kind in (SolveIk, Move)]
    calls += [(Move, {"targets": [at(THERE)], "duration": d}) for d in (-1.0, math.nan, 1e300)]
    for joints in (JointState(position=[1.0]), JointState(name=["knee"], position=[1.0])):
        calls += [
            (SolveIk, {"targets": [at(THERE)], "seed": joints}),
            (SolveFk, {"joints": joints}),
        ]
    for kind, request in [
        *calls,
        (SolveFk, {"tips": ["nose"]}),
        (SolveFk, {"tips": ["FR_toe"] * 5000}),
    ]:
        name = {SolveIk: "solve_ik", SolveFk: "solve_fk", Move: "move"}[kind]
        answer = rig.probe.call(kind, name, **request)
        assert answer.status == Outcome.INVALID_TARGET and 0 < len(answer.message) < 1000
    for request in bad:
        header = Header(frame_id=request.get("frame_id", ""))
        rig.probe.publish("targets", Targets(header=header, targets=request["targets"]))
    click = PointStamped(point=point(math.nan, 0, 0))
    rig.insist("clicked_point", click, lambda: "click refused: a position" in rig.system.log)
    assert rig.move(at(THERE)).status == 0


def reaches_on_a_line(rig):
    start, answer = rig.where(), rig.move(at(THERE), duration=0.8)
    assert (answer.status, answer.duration) == (0, pytest.approx(0.8))
    path = []
    for _ in range(10):
        rig.step(0.1)
        path.append(rig.where())
    assert off_line(np.array(path), start, THERE) < 1e-3 and math.dist(path[3], THERE) > 0.03
    assert math.dist(path[-1], THERE) < 1e-3


def test_the_hanging_foot_gets_there_in_mujoco(rig):
    reaches_on_a_line(rig)


def test_a_refusal_moves_no_tip_and_lets_the_running_move_go_on(rig):
    home = rig.where("FL_toe")
    assert rig.move(at(THERE), duration=0.5).status == 0
    rig.step(0.2)
    answer = rig.move(at((0.2, 0.13, -0.2), "FL_toe"), at(INTO_THE_TRUNK))
    assert answer.status == Outcome.COLLISION and "trunk would hit FR_upper" in answer.message
    rig.step(0.6)
    assert rig.where() == pytest.approx(THERE, abs=1e-3)
    assert rig.where("FL_toe") == pytest.approx(home, abs=1e-4)


def test_a_second_move_takes_over_its_own_leg_only(rig):
    assert rig.move(at(THERE), at((0.2, 0.13, -0.2), "FL_toe"), duration=0.5).status == 0
    rig.step(0.25)
    assert rig.move(at((0.1, -0.13, -0.3)), duration=0.5).status == 0
    rig.step(0.7)
    assert rig.where() == pytest.approx((0.1, -0.13, -0.3), abs=1e-3)
    assert rig.where("FL_toe") == pytest.approx((0.2, 0.13, -0.2), abs=1e-3)


def test_a_move_whose_joints_run_on_while_it_is_planned_brakes_and_plans_again(rig):
    def collides(_):
        """On its first call, lets the leg go on, and takes long enough for that to be noticed."""
        if not delayed:
            delayed.append(rig.step(0.1))
            rig.probe.spin(0.1)

    def planned():
        if cancels and not stops:
            rig.probe.spin(0.3)
            rig.step(0.4)
            stops.append(rig.where())
        return task.done()

    delayed, stops, end = [], [], (0.1, -0.13, -0.3)
    assert rig.move(at(THERE), duration=1.0).status == 0
    rig.step(0.3)
    with closing(Probe(int(rig.probe.env["ROS_DOMAIN_ID"]), "dog")) as host:
        planner = Planner(load("a1", base="fixed"), collides)
        server = MovingServer(host.node, planner, Display(host.node, planner.solver, None))
        cancels = host.listen(String, "cancel_goal")
        host.until(lambda: host.node.count_subscribers("cancel_goal") > 1)
        task = host.node.executor.create_task(server.move([target("FR_toe", *end)], 0.5))
        host.until(planned)
    assert math.dist(stops[0], THERE) > 0.01
    assert task.result().route.lines[0].start[:3, 3] == pytest.approx(stops[0], abs=1e-3)
    path = [rig.step(0.1) or rig.where() for _ in range(7)]
    assert off_line(np.array(path), stops[0], end) < 1e-3 and math.dist(path[-1], end) < 1e-3


def test_two_moves_that_would_meet_do_not_both_start(rig):
    assert rig.move(at((0.3, 0.0, -0.25), "FL_toe"), duration=3.0).status == 0
    assert rig.move(at((0.3, 0.0, -0.25))).status == Outcome.COLLISION


def test_a_disabled_or_busy_robot_refuses_with_the_reason(rig):
    rig.probe.call(Trigger, "stop")
    answer = rig.move(at(THERE))
    assert answer.status == Outcome.NOT_READY and "disabled" in answer.message
    rig.probe.call(SetBool, "enable", data=True)
    rig.occupy("walk:1")
    answer = rig.move(at(THERE))
    assert answer.status == Outcome.BUSY and "a walk" in answer.message
    stream, click = Targets(targets=[at(THERE)]), PointStamped(point=point(*THERE))
    rig.insist("targets", stream, lambda: "targets refused: busy" in rig.system.log)
    rig.insist("clicked_point", click, lambda: "click refused: busy" in rig.system.log)
    assert rig.running("walk") and rig.move(at((0.2, 0.13, -0.2), "FL_toe")).status == 0


def test_streamed_targets_are_followed_and_a_bad_one_is_passed_over(rig):
    sent = rig.probe.listen(JointTrajectory, "joint_trajectory")
    home = rig.where()
    rig.insist("targets", Targets(targets=[at(home)]), lambda: sent)
    for place in np.linspace(home, THERE, 30):
        sent.clear()
        rig.probe.publish("targets", Targets(targets=[at(place)]))
        rig.probe.until(lambda: sent)
        rig.step(0.02)
    stream = Targets(targets=[at(INTO_THE_TRUNK)])
    rig.step(0.3)
    rig.insist(
        "targets", stream, lambda: "would hit" in rig.system.log.split("targets refused")[-1]
    )
    rig.step(0.3)
    assert rig.where() == pytest.approx(THERE, abs=1e-3)


def test_a_click_moves_the_tip_and_markers_show_it(rig):
    heard = rig.probe.listen(MarkerArray, "markers")
    click = PointStamped(header=Header(frame_id="trunk"), point=point(*THERE))
    rig.insist("clicked_point", click, lambda: rig.running("move"))

    def shown(name):
        return [m for array in heard for m in array.markers if m.ns == name and m.points]

    def trail_ends_at_the_target():
        rig.step(0.2)
        return any(math.dist(xyz(m.points[-1]), THERE) < 3e-3 for m in shown("trail"))

    rig.probe.until(trail_ends_at_the_target)
    assert any(xyz(m.points[0]) == pytest.approx(THERE) for m in shown("target"))
    rig.step(1.0)
    rig.probe.until(lambda: shown("click_surface"))
    surface = shown("click_surface")[0]
    assert (surface.type, surface.header.frame_id) == (Marker.TRIANGLE_LIST, "trunk")


def test_it_may_start_before_or_after_pybullet_and_notices_when_that_has_gone():
    options = SimOptions(robot="a1", base="fixed", engine="pybullet", paused=True)
    with launched(options, sim_processes, only=["sim"]) as system:
        off = {"clicks": False, "check_collisions": False}
        system.processes.add(Process("ik", {**options.robot_parameters(sim_time=True), **off}))
        rig = Rig(system, "a1")
        reaches_on_a_line(rig)
        assert rig.move(at(INTO_THE_TRUNK)).status == 0
        assert not rig.probe.node.count_subscribers("/clicked_point")

        system.processes.kill("sim")
        answer = rig.move(at(THERE))
        assert answer.status == Outcome.NOT_READY and "controller_state" in answer.message
        assert rig.probe.call(SolveIk, "solve_ik", targets=[at(THERE)]).status == 0
        system.processes.start("sim")
        system.wait_for_log("[sim]: ready", 2)
        rig.probe.until(lambda: rig.move(at(THERE)).status == 0)


def test_a_floating_robot_takes_clicks_in_odom_and_no_drag_that_would_tip_it():
    def wiring(options, folder):
        sim, ik = sim_processes(options, folder)[:2]
        return [Process("sim", {**sim.parameters, "publish_tf": False}), ik]

    with launched(SimOptions(robot="a1", click_tip="FR_toe", paused=True), wiring) as system:
        rig = Rig(system, "a1")
        click = PointStamped(header=Header(frame_id="odom"), point=point(1.18, 2.25, 0.1))
        rig.insist("clicked_point", click, lambda: "where trunk is in odom" in system.log)
        base = TransformStamped(header=Header(frame_id="odom"), child_frame_id="trunk")
        base.transform.translation.x, base.transform.translation.y = 1.0, 2.0
        base.transform.translation.z = 0.3
        base.transform.rotation = Quaternion(z=math.sqrt(0.5), w=math.sqrt(0.5))
        other = TransformStamped(header=Header(frame_id="trunk"), child_frame_id="FR_hip")

        def moves():
            for transform in (base, other):
                rig.probe.publish("tf", TFMessage(transforms=[transform]))
            rig.probe.publish("clicked_point", click)
            rig.probe.spin(0.1)
            return rig.running("move")

        rig.probe.until(moves)
        for _ in range(12):  # first it shifts its weight, and only then is the foot's move sent
            rig.step(0.5)
            rig.probe.spin(0.2)
        commanded = rig.robot.link_poses(np.array(rig.state.positions))["FR_toe"][:3, 3]
        assert commanded == pytest.approx(THERE)

        # With one foot in the air, a drag that lifts another would tip it over.
        handles, before = Handles(rig.probe), np.array(rig.state.positions)
        rig.probe.until(lambda: "FL_toe" in handles.markers)
        lifted = xyz(handles.markers["FL_toe"].pose.position) + np.array([0, 0, 0.08])

        def refused():
            handles.send("FL_toe", Feedback.MOUSE_DOWN)
            handles.send("FL_toe", Feedback.POSE_UPDATE, lifted)
            handles.send("FL_toe", Feedback.MOUSE_UP, lifted)
            rig.step(0.1)
            rig.probe.spin(0.2)
            assert rig.state.positions == pytest.approx(before)
            return "drag refused" in system.log

        rig.probe.until(refused)
        assert "tip over" in system.log
