"""`solve_ik` with directions, over DDS."""

import math

import pytest
from geometry_msgs.msg import Point, Quaternion, Vector3

import legkin_ros as lk
from legkin_ros.msg import Target
from legkin_ros.srv import SolveIk
from support.ros import simulated

DOWN = Vector3(z=-2.0)


def test_directions_and_pitches_point_the_tool():
    robot = lk.load("so101")
    axis = lk.Chain(robot).axis
    with simulated("so101", only=["sim", "ik"], paused=True) as system:

        def solve(**aim):
            target = Target(position=Point(x=0.22, y=0.05, z=0.05), **aim)
            return system.probe.call(SolveIk, "solve_ik", targets=[target])

        backwards = Vector3(**dict(zip("xyz", (-axis).tolist(), strict=True)))
        for aim, dip in [
            ({"direction": [DOWN]}, math.pi / 2),
            ({"pitch": [1.2]}, 1.2),
            ({"direction": [Vector3(z=1.0)], "axis": [backwards]}, math.pi / 2),
        ]:
            answer = solve(**aim)
            assert answer.status == 0, answer.message
            pose = robot.link_poses([*answer.solution.position, 0])[robot.tips[0]]
            assert pose[:3, 3] == pytest.approx([0.22, 0.05, 0.05], abs=1e-6)
            assert pose[2, :3] @ axis == pytest.approx(-math.sin(dip), abs=1e-4)

        sideways = solve(direction=[Vector3(y=1.0, z=-2.0)])
        assert sideways.status and sideways.angle_errors[0] > 0.1
        assert "the nearest direction there is" in sideways.message
        for aim in [
            {"direction": [Vector3()]},
            {"direction": [Vector3(x=math.nan)]},
            {"pitch": [90.0]},
            {"axis": [DOWN]},
            {"direction": [DOWN], "pitch": [0.0]},
            {"direction": [DOWN], "orientation": [Quaternion()]},
        ]:
            assert solve(**aim).status == SolveIk.Response.INVALID_TARGET
