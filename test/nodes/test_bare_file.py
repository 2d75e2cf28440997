"""A user's own URDF, named from another folder, under the real nodes."""

import pytest
import trimesh
from geometry_msgs.msg import Point
from sensor_msgs.msg import JointState

import legkin_ros as lk
from legkin_ros.msg import Target
from legkin_ros.srv import Move
from support.models import ARM, edited, place, write
from support.ros import simulated


def test_it_moves_with_no_profile(tmp_path, monkeypatch):
    write(
        tmp_path / "My Arm/Meshes/Part 1.STL",
        trimesh.creation.box([40] * 3).export(file_type="stl"),
    )
    mesh = '<mesh filename="package://arm/meshes/Part 1.STL" scale="0.001 0.001 0.001"/>'
    tool = f'<link name="tool"><collision><geometry>{mesh}</geometry></collision></link>'
    path = write(tmp_path / "My Arm/urdf/Arm.URDF", edited(ARM, ('<link name="tool"/>', tool)))
    robot = lk.load(path)
    monkeypatch.chdir(tmp_path)
    with simulated("My Arm/urdf/Arm.URDF", only=["sim", "ik"], engine="pybullet") as system:
        states = system.probe.listen(JointState, "joint_states")
        target = Target(tip="tool", position=Point(x=0.3, y=0.25, z=0.1))
        reply = system.probe.call(Move, "move", targets=[target])
        assert reply.status == Move.Response.OK, reply.message

        def arrived():
            where = place(robot, "tool", states[-1].position) if states else None
            return where == pytest.approx([0.3, 0.25, 0.1], abs=1e-3)

        system.probe.until(arrived, "the tool at its target")
