"""Drags, status text and the scene, over DDS, beside a simulator that the test steps."""

import math

import numpy as np
import pytest
import trimesh
from geometry_msgs.msg import Point
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool, Trigger
from visualization_msgs.msg import InteractiveMarkerFeedback as Feedback, MarkerArray

from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.msg import ControllerState, Target
from legkin_ros.nodes.conversions import trajectory_message, xyz
from legkin_ros.nodes.ik.status import StatusText
from legkin_ros.nodes.probe import private_probe
from legkin_ros.srv import Move, Step
from support.moves import load
from support.ros import simulated
from support.rviz import Handles, shown

TIP = "FR_toe"
THERE = (0.25, -0.18, -0.2)
INTO_THE_TRUNK = (-0.02, 0.05, -0.24)
SCENE = """version: 1
floor: {height: -0.6}
objects:
  - {name: post, cylinder: [0.02, 0.3], xyz: [1, 0, -0.45]}
  - {name: cube, box: [0.1, 0.1, 0.1], xyz: [0, 1, -0.5], mass: 0.1}
  - {name: ball, sphere: 0.05, xyz: [1, 1, 0]}
  - {name: part, mesh: my part.stl, scale: [0.1, 0.1, 0.2], xyz: [-1, 0, 0]}
"""


class DragRig:
    def __init__(self, system):
        self.system, self.probe = system, system.probe
        self.joints = self.probe.listen(JointState, "joint_states")
        self.markers = self.probe.listen(MarkerArray, "markers")
        self.handles = Handles(self.probe)

    def where(self):
        return load("a1").link_poses(np.array(self.joints[-1].position))[TIP][:3, 3]

    def handle(self):
        return xyz(self.handles.markers[TIP].pose.position)

    def status(self):
        return " ".join(word for m in shown(self.markers, "status") for word in m.text.split())

    def run_until(self, condition):
        def stepped():
            self.probe.call(Step, "step", duration=0.05)
            self.probe.spin(0.02)
            return condition()

        self.probe.until(stepped, timeout=60)

    def drag(self, place):
        self.handles.send(TIP, Feedback.MOUSE_DOWN)
        self.handles.send(TIP, Feedback.POSE_UPDATE, place)


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    scene = tmp_path_factory.mktemp("scene") / "scene.yaml"
    scene.write_text(SCENE)
    trimesh.creation.box().export(scene.parent / "my part.stl")
    options = {"base": "fixed", "paused": True, "namespace": "dog", "scene": str(scene)}
    with simulated("a1", only=["sim", "ik"], **options) as system:
        rig = DragRig(system)
        rig.probe.until(lambda: rig.joints and rig.handles.markers)  # though it has never run

        def heard():
            rig.handles.send(TIP, Feedback.MOUSE_DOWN, (math.nan, 0, 0))
            rig.probe.spin(0.1)
            return "drag ignored: a position must be finite" in system.log

        rig.probe.until(heard)
        yield rig
        assert "Traceback" not in system.log


@pytest.fixture
def rig(started):
    assert started.probe.call(Trigger, "reset").success
    assert started.probe.call(SetBool, "enable", data=True).success
    home = load("a1").link_poses(load("a1").home_q)[TIP][:3, 3]
    started.run_until(
        lambda: TIP in started.handles.markers and math.dist(started.handle(), home) < 1e-6
    )
    started.probe.until(lambda: not started.handles.red(TIP))
    return started


def test_a_drag_takes_the_foot_there_and_a_reset_wipes_its_marks(rig):
    assert set(rig.handles.markers) == {"FL_toe", "FR_toe", "RL_toe", "RR_toe"}
    rig.handles.send(TIP, Feedback.POSE_UPDATE, INTO_THE_TRUNK)  # nothing holds it yet
    rig.drag(THERE)
    rig.handles.send(TIP, Feedback.MOUSE_UP, THERE)
    rig.run_until(lambda: math.dist(rig.where(), THERE) < 1e-3 and shown(rig.markers, "trail"))
    rig.run_until(lambda: math.dist(rig.handle(), THERE) < 1e-5)
    assert "would hit" not in rig.system.log
    assert shown(rig.markers, "target")[0].scale.x > 0.045  # the foot is 0.04 across
    rig.probe.call(Trigger, "reset")
    rig.probe.until(lambda: not shown(rig.markers, "target") + shown(rig.markers, "trail"))


def test_a_refused_drag_turns_red_says_why_and_springs_back(rig):
    home = rig.handle()
    rig.drag(INTO_THE_TRUNK)
    rig.probe.until(lambda: rig.handles.red(TIP))
    assert rig.handle() == pytest.approx(INTO_THE_TRUNK)  # it stays under the mouse
    rig.handles.send(TIP, Feedback.MOUSE_UP)
    rig.run_until(lambda: math.dist(rig.handle(), home) < 1e-6 and "would hit" in rig.status())
    assert rig.status().startswith("drag refused")
    rig.run_until(lambda: not rig.handles.red(TIP))
    assert rig.where() == pytest.approx(home, abs=2e-3)


def test_a_disabled_robot_says_so_and_has_no_handles(rig):
    rig.probe.call(Trigger, "stop")
    rig.probe.until(lambda: "Disabled" in rig.status() and not rig.handles.markers)
    rig.probe.call(SetBool, "enable", data=True)
    rig.probe.until(lambda: "Disabled" not in rig.status() and len(rig.handles.markers) == 4)


def test_a_walk_takes_its_legs_handles_and_wipes_the_trails(rig):
    x, y, z = THERE
    target = Target(tip=TIP, position=Point(x=x, y=y, z=z))
    assert rig.probe.call(Move, "move", targets=[target]).status == 0
    rig.run_until(lambda: shown(rig.markers, "trail"))
    step = Trajectory(("FR_hip_joint",), np.array([500.0]), np.array([[0.0]]))

    def taken():
        rig.probe.publish("joint_trajectory", trajectory_message(step, "walk:1", None))
        return TIP not in rig.handles.markers

    rig.run_until(taken)
    rig.probe.until(lambda: not shown(rig.markers, "trail"))
    assert len(rig.handles.markers) == 3


def test_the_scene_is_shown_and_a_loose_object_where_it_has_fallen(rig):
    def fallen():
        return [m for m in shown(rig.markers, "loose_objects") if m.pose.position.z < -0.548]

    rig.run_until(lambda: fallen() and shown(rig.markers, "floor"))
    post, ball, part = sorted(shown(rig.markers, "scene"), key=lambda marker: marker.id)
    (cube,), (floor,) = fallen(), shown(rig.markers, "floor")
    assert -0.605 < floor.pose.position.z < -0.6
    assert (ball.type, ball.scale.z) == (ball.SPHERE, pytest.approx(0.1))
    assert part.mesh_resource.startswith("file:///") and part.scale.z == pytest.approx(0.2)
    assert part.mesh_resource.endswith("/my%20part.stl")
    assert xyz(cube.pose.position) == pytest.approx([0, 1, -0.55], abs=0.01)
    assert (post.type, post.header.frame_id) == (post.CYLINDER, "trunk")
    assert [*xyz(post.scale), *xyz(post.pose.position)] == pytest.approx(
        [0.04, 0.04, 0.3, 1, 0, -0.45]
    )


def test_a_fault_is_red_and_silence_is_named():
    with private_probe() as probe:
        status = StatusText(probe.node, load("a1"))
        (silent,) = status.changes(None)
        assert silent.text.startswith("No controller_state") and not status.changes(None)
        (fault,) = status.changes(ControllerState(fault="knee is too hot"))
        assert fault.text.splitlines() == [
            "Fault: knee is too hot",
            "Disabled: call the service enable",
        ]
        assert fault.color.g < 0.5 < silent.color.g
        (fine,) = status.changes(ControllerState(enabled=True))
        assert fine.action == fine.DELETE
