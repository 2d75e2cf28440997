import math
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.errors import LegkinError
from legkin_ros.model.parts import Box, Sphere
from legkin_ros.model.scene import Floor, Scene, SceneObject, load_scene
from legkin_ros.model.transforms import transform
from legkin_ros.sim.collision import CollisionChecker
from legkin_ros.sim.simulator import ENGINES, Simulator
from support.moves import box, iiwa, load

DESK = Path(__file__).parents[1] / "model/scene/version_1/desk.yaml"


def ground(simulator, x, y=0.05):
    """The height of the scene there, by the engine's own ray."""
    engine = simulator.engine
    if hasattr(engine, "client"):
        import pybullet

        return pybullet.rayTest((x, y, 3), (x, y, -3), physicsClientId=engine.client)[0][3][2]
    mujoco.mj_forward(engine.model, engine.data)
    down = np.array([x, y, 3.0]), np.array([0, 0, -1.0])
    return 3 - mujoco.mj_ray(engine.model, engine.data, *down, None, 1, -1, np.zeros(1, np.int32))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("name", "heights"),
    [
        ("slope:20", {0.55: 0, 1.6: math.tan(math.radians(20)), 5: 1.8 * 0.34202}),
        ("slope:-20", {0.55: 0, 1.6: -math.tan(math.radians(20)), 5: -1.8 * 0.34202}),
        ("step:0.1", {0.59: 0, 0.61: 0.1, 8: 0.1}),
        ("stairs:0.08", {0.59: 0, 0.61: 0.08, 0.91: 0.16, 1.79: 0.32, 5: 0.4}),
        ("stairs:-0.08", {0.59: 0, 0.61: -0.08, 1.79: -0.32, 5: -0.4}),
    ],
)
def test_ready_ground_has_its_heights_and_is_stood_on(engine, name, heights):
    robot = load("quadruped")
    with Simulator(robot, engine, scene=name) as simulator:
        found = [ground(simulator, x) for x in heights]
        assert found == pytest.approx(list(heights.values()), abs=1.5e-3)
        simulator.sleep_until(0.15)
        assert {contact.link for contact in simulator.contacts()} == set(robot.tips)


def test_rough_ground_is_uneven_up_to_its_height():
    with Simulator(load("quadruped"), scene="rough:0.06") as simulator:
        heights = [ground(simulator, x, y) for x in np.arange(0.7, 3, 0.3) for y in (-0.1, 0.1)]
    assert min(heights) >= 0 and max(heights) <= 0.06 and np.std(heights) > 0.01


@pytest.mark.parametrize("engine", ENGINES)
def test_loose_objects_fall_to_rest_and_go_back_at_a_reset(engine):
    robot, desk = load("pen_arm"), load_scene(DESK)
    wedge = replace(desk.find("wedge"), mass=0.1)
    away = [replace(o, pose=transform((2, 0, 0)) @ o.pose) for o in (*desk.objects[:4], wedge)]
    with Simulator(robot, engine, scene=Scene(Floor(-0.05), tuple(away))) as simulator:
        assert simulator.mass == pytest.approx(robot.mass)
        simulator.sleep_until(0.6)
        heights = [simulator.true_pose(item.name)[2, 3] + 0.05 for item in away]
        assert heights == pytest.approx([0.2, 0.0125, 0.03, 0.15, 0.0], abs=1.2e-3)
        assert simulator.contacts() == []
        simulator.reset()
        for item in away:
            assert simulator.true_pose(item.name) == pytest.approx(item.pose, abs=1e-6)
        with pytest.raises(LegkinError, match="did you mean 'cube'"):
            simulator.true_pose("cub")


def test_an_object_may_not_share_a_links_name():
    scene = Scene(None, (SceneObject("pen", Sphere(0.1), transform()),))
    for make in (Simulator, CollisionChecker):
        with pytest.raises(LegkinError, match="'pen' has the name of a link"):
            make(load("pen_arm"), scene=scene)


def test_the_checker_agrees_with_pybullets_distances_and_keeps_its_margin():
    import pybullet

    robot = iiwa()
    wall = SceneObject("wall", Box((0.05, 1.0, 0.6)), transform((0.5, 0, 0.6), (0, 0.2, 0.3)))
    scene = Scene(None, (wall,))
    collides, alone = CollisionChecker(robot, scene), CollisionChecker(robot)
    roomy, hits, near = collides.with_margin(0.03, []), 0, []
    with Simulator(robot, "pybullet", scene=scene) as simulator:
        for q in np.random.default_rng(0).uniform(robot.lower, robot.upper, (300, 7)):
            simulator.reset(q)
            points = pybullet.getClosestPoints(0, 1, 1.0, physicsClientId=simulator.engine.client)
            gap = min(point[8] for point in points)
            if abs(gap) > 0.003 and not alone(q):
                assert (collides(q) or " ")[-1] == ("wall" if gap < 0 else " ")
                hits += gap < 0
                near += [q] * (0 < gap < 0.025)
    assert hits > 10 and near and not any(map(roomy, near))
    assert collides.with_margin(0.03, near[:1])(near[0])


def test_a_held_object_counts_as_part_of_the_hand_and_drops_when_let_go():
    robot = load("so101")
    (gripper,), chain = robot.grippers, lk.Chain(robot)

    def over(x, y, z):
        return np.append(chain.ik([x, y, z], direction="down").q, 0.15)

    pole = box("pole", (0.02, 0.02, 0.05), (0.2, 0, 0.025), mass=0.1)
    other = box("other", (0.02, 0.02, 0.02), (0.3, 0.1, 0.01), mass=0.1)
    step = box("step", (0.05, 0.05, 0.02), (0.17, -0.1, 0.01))
    collides = CollisionChecker(robot, Scene(Floor(), (other, pole, step)))
    collides.pick_up(gripper, over(0.2, -0.1, 0.08))  # nothing is at hand there
    assert collides(over(0.21, 0, 0.045))[1] == "pole"
    assert collides(over(0.17, -0.1, 0.05)) is None
    collides.pick_up(gripper, over(0.2, 0, 0.045))
    assert collides(over(0.2, 0, 0.045)) is None
    assert collides(over(0.17, -0.1, 0.05)) == ("pole", "step")
    collides.let_go(gripper, over(0.17, -0.1, 0.08))
    rests = collides.object_pose("pole", robot.home_q)[:3, 3]
    assert rests == pytest.approx([0.17, -0.1, 0.045], abs=1e-4)


def test_a_hanging_robots_scene_is_in_its_root_links_frame():
    robot = load("quadruped", base="fixed")
    foot = robot.link_poses(robot.home_q)["FL_foot"]
    scene = Scene(None, (SceneObject("ball", Sphere(0.005), foot),))
    assert CollisionChecker(robot, scene)(robot.home_q)[1] == "ball"
    with Simulator(robot, scene=scene) as simulator:
        assert simulator.true_pose("FL_foot") == pytest.approx(foot)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("friction", [0.2, 0.4])
def test_a_robot_slides_to_rest_as_the_floors_friction_says(engine, friction):
    with Simulator(load("a1"), engine, scene=Scene(Floor(friction=friction))) as simulator:
        simulator.sleep_until(0.1)
        simulator.shove([3.0, 0, 0])
        simulator.sleep_until(0.6)
        lost = 3.0 - simulator.ground_truth().linear_velocity[0]
    assert lost == pytest.approx(friction * 9.81 * 0.5, rel=0.1)
