import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.clearance import paper_bars_homing, with_paper
from legkin_ros.drawing.request import Request, plan_drawing
from legkin_ros.errors import JobError
from legkin_ros.model.parts import Box
from legkin_ros.model.scene import Scene, SceneObject
from legkin_ros.model.transforms import transform
from legkin_ros.sim.collision import CollisionChecker
from support.drawing import own_arm


def checker(robot, size, xyz):
    scene = Scene(objects=(SceneObject("mug", Box(size), transform(xyz)),))
    return CollisionChecker(robot, with_paper(PenArm(robot), scene))


def poses(plan, end):
    return plan.joints(np.linspace(0, end, 600))


def test_a_drawing_through_an_obstacle_is_refused_with_the_place(tmp_path):
    robot = lk.load(own_arm(tmp_path))
    collides = checker(robot, (0.02, 0.02, 0.1), (0.33, 0.0, 0.05))
    with pytest.raises(JobError, match=r"point \(0\.3300, -0\.02\d+\), link4 would hit mug"):
        plan_drawing(robot, Request("square"), collides=collides)


def test_the_way_in_goes_round_an_obstacle(tmp_path):
    robot = lk.load(own_arm(tmp_path))
    start = robot.home_q + np.array([-2.0, 0, 0, 0, 0])
    collides = checker(robot, (0.04, 0.3, 0.2), (0.05, -0.25, 0.1))
    careless = plan_drawing(robot, Request("square"), start)
    assert any(map(collides, poses(careless, careless.begin)))
    plan = plan_drawing(robot, Request("square"), start, collides=collides)
    assert not any(map(collides, poses(plan, plan.total_time)))


def test_a_pen_that_was_left_in_the_paper_rises_straight_out(tmp_path):
    robot = lk.load(own_arm(tmp_path))
    start = PenArm(robot).solve(np.array([(0.3, 0.05, -0.002)]), robot.home_q)[0]
    plan = plan_drawing(robot, Request("square"), start)
    pen = lk.Chain(robot).fk(poses(plan, plan.begin - 0.5))[:, :3, 3]
    assert np.abs(pen[pen[:, 2] < 0.0035, :2] - (0.3, 0.05)).max() < 2e-5


def test_an_arm_that_reaches_past_its_wall_does_not_go_home_through_it(tmp_path):
    robot = lk.load(own_arm(tmp_path, "six", "wall"))
    past = np.array([0.3, 1.6, -1.4, 0, 0, 0])
    pen = lk.Chain(robot).fk(np.linspace(past, robot.home_q, 500))[:, :3, 3]
    _, y, z = pen[np.argmax(pen[:, 0] < 0.4)]
    assert pen[0, 0] > 0.5 and abs(y) < 0.085 and abs(z - 0.16) < 0.085
    arm = PenArm(robot)
    collides = CollisionChecker(robot, with_paper(arm, Scene()))
    assert paper_bars_homing(arm, past, None) and paper_bars_homing(arm, past, collides)
    assert not paper_bars_homing(arm, robot.home_q - 0.5, collides)
