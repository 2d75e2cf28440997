from dataclasses import replace

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.derive.mechanics import sample_poses
from legkin_ros.model.parts import Joint, Link, Shape, Sphere
from legkin_ros.model.transforms import transform
from legkin_ros.sim.collision import CollisionChecker
from support.faults import SOURCES, Model, sound


def ball(name, radius):
    return Link(name, collisions=(Shape(Sphere(radius)),))


def arm_with_post(xyz):
    """The pen arm with a ball for a pen, and another fixed to its base."""
    robot = sound("pen_arm")
    links = {name: replace(link, collisions=()) for name, link in robot.links.items()}
    links |= {"pen": ball("pen", 0.05), "post": ball("post", 0.1)}
    mount = Joint("mount", "fixed", robot.root, "post", transform(xyz))
    return replace(robot, links=links, joints={**robot.joints, "mount": mount})


@pytest.mark.parametrize("name", SOURCES)
def test_home_and_its_surroundings_are_free(name):
    robot = sound(name)
    collides = CollisionChecker(robot)
    for nudge in np.random.default_rng(0).uniform(-0.015, 0.015, (20, len(robot.actuated))):
        assert collides(np.clip(robot.home_q + nudge, robot.lower, robot.upper)) is None


def test_it_agrees_with_the_distance_between_two_balls():
    height = sound("pen_arm").link_poses(np.zeros(2))["pen"][2, 3]
    post = np.array([-0.3, 0.1, height])
    robot = arm_with_post(post)
    collides = CollisionChecker(robot)
    hits = 0
    for q in sample_poses(robot, 300):
        near = np.linalg.norm(robot.link_poses(q)["pen"][:3, 3] - post) < 0.15
        assert set(collides(q) or ()) == ({"pen", "post"} if near else set())
        hits += near
    assert hits > 10


def test_a_pair_that_touches_at_home_never_counts():
    robot = sound("pen_arm")
    pen = robot.link_poses(robot.home_q)["pen"][:3, 3]
    towards = np.cross([0, 0, 1], pen) / np.linalg.norm(pen[:2])
    deeper = robot.home_q + np.array([0.2, 0])
    assert CollisionChecker(arm_with_post(pen + 0.1505 * towards))(deeper) is None
    assert CollisionChecker(arm_with_post(pen + 0.153 * towards))(deeper) is not None


def test_the_first_link_can_hit_what_is_fixed_to_the_base():
    robot = sound("pen_arm")
    away = robot.home_q + np.array([2.0, 0])
    robot = arm_with_post(robot.link_poses(away)["upper_arm"][:3] @ (0.2, 0, 0, 1))
    robot = replace(robot, links={**robot.links, "upper_arm": sound("pen_arm").links["upper_arm"]})
    assert set(CollisionChecker(robot)(away)) == {"upper_arm", "post"}


def test_a_leg_through_the_trunk():
    robot = sound("quadruped")
    q = robot.home_q.copy()
    q[3:6] = 0.0, -1.5, 0.0
    assert CollisionChecker(robot)(q)[1] in ("FR_calf", "RR_hip", "RR_thigh")
    q[3:6] = -0.3, -0.3, 2.4
    assert CollisionChecker(robot)(q) in [("trunk", "FR_calf"), ("trunk", "FR_foot")]


def test_a_missing_mesh_leaves_the_rest_checked(tmp_path, caplog):
    model = Model("quadruped", tmp_path)
    model.set_mesh("RL_calf", "collision", "gone.stl")
    robot = lk.load(model.save())
    collides = CollisionChecker(robot)
    assert "'RL_calf': collision mesh 'gone.stl' was not found, so moves" in caplog.text
    q = robot.home_q.copy()
    q[3:6] = -0.3, -0.3, 2.4
    assert collides(q)[0] == "trunk"
