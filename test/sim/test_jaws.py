from dataclasses import replace

import numpy as np
import trimesh

from legkin_ros.model.parts import Mesh, Shape
from legkin_ros.model.scene import Scene
from legkin_ros.sim.collision import CollisionChecker
from support.moves import box, load


def test_a_jaw_that_is_one_mesh_leaves_its_gap_open(tmp_path):
    robot = load("so101")
    palm = robot.links["gripper_link"]
    blocks = [trimesh.creation.box(s.geometry.size, np.array(s.origin)) for s in palm.collisions]
    trimesh.util.concatenate(blocks).export(tmp_path / "palm.stl")
    whole = replace(palm, collisions=(Shape(Mesh("palm.stl", tmp_path / "palm.stl")),))
    robot = replace(robot, links={**robot.links, palm.name: whole})
    pose = robot.link_poses(robot.home_q)[palm.name]

    def hits(robot, x):
        scene = Scene(None, (box("crumb", (0.002,) * 3, pose[:3] @ (x, 0, -0.075, 1)),))
        return CollisionChecker(robot, scene)(robot.home_q)

    assert hits(replace(robot, grippers=()), -0.004) == (palm.name, "crumb")
    assert hits(robot, -0.004) is None and hits(robot, -0.014) == (palm.name, "crumb")


def test_jaws_may_close_on_each_other():
    robot = load("so101")
    assert CollisionChecker(robot)(np.append(robot.home_q[:5], robot.gripper.closed)) is None
