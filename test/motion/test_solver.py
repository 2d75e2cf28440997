import math

import numpy as np
import pytest

from legkin_ros.errors import LegkinError
from legkin_ros.motion.solver import Solver
from legkin_ros.motion.targets import Outcome, Target, pose_from
from support.moves import load, target, torso


def reached(solver, solution):
    robot = solver.robot
    return robot.link_poses(solver.with_joints(robot.home_q, solution.joint_names, solution.q))


def test_several_feet_are_solved_and_one_that_fails_is_named():
    solver = Solver(load("a1"))
    feet = [target("RL_toe", -0.2, 0.15, -0.2), target("FR_toe", 0.1684, -0.1320, -0.2923)]
    solution = solver.solve(feet, solver.robot.home_q)
    assert solution.status == Outcome.OK and solution.joint_names[3] == "FR_hip_joint"
    assert solution.q[3:] == pytest.approx([0, 0.8, -1.5], abs=1e-3)
    assert reached(solver, solution)["RL_toe"][:3, 3] == pytest.approx(feet[0].goal)

    solution = solver.solve([feet[0], target("FR_toe", 0.183, -0.132, -0.38)], solver.robot.home_q)
    assert solution.status == Outcome.JOINT_LIMIT and "FR_lower_joint" in solution.message
    assert solution.errors == pytest.approx([0, 0.021], abs=1e-3)


def test_tips_that_share_joints_are_solved_together():
    solver = Solver(robot := torso())
    for q in np.random.default_rng(1).uniform(-2, 2, (20, 5)):
        poses = robot.link_poses(q)
        targets = [Target("left", poses["left"]), Target("right", poses["right"][:3, 3])]
        solution = solver.solve(targets, robot.home_q)
        assert solution.status == Outcome.OK and len(solution.q) == 5
        assert reached(solver, solution)["left"] == pytest.approx(poses["left"], abs=1e-5)
        assert reached(solver, solution)["right"][:3, 3] == pytest.approx(targets[1].goal, abs=1e-6)


def test_targets_that_exclude_each_other_fail_with_their_true_errors():
    solver = Solver(robot := torso())
    targets = [target("left", 0.52, 0.05, 0.3), target("right", 0.52, -0.05, 0.3)]
    assert all(solver.solve([each], robot.home_q).status == Outcome.OK for each in targets)
    solution = solver.solve(targets, robot.home_q)
    assert solution.status == Outcome.NOT_CONVERGED and "share joints" in solution.message
    poses = reached(solver, solution)
    assert solution.errors == pytest.approx([math.dist(poses[t][:3, 3], p) for t, p in targets])

    far = solver.solve([targets[0], target("right", 2, 0, 0.3)], robot.home_q)
    assert far.status == Outcome.UNREACHABLE and far.message.startswith("right cannot reach")


def test_a_frame_fixed_to_the_base_serves_both_ways():
    solver = Solver(robot := torso())
    turn = (0, 0, 0.707, 0.707)
    given = [target("left", 0.05, -0.2, 0), Target("right", pose_from((0.05, -0.2, 0), turn))]
    point, pose = solver.in_base("camera", given)
    assert point.goal == pytest.approx([0.3, 0.25, 0.3]) and pose.position == pytest.approx(
        point.goal
    )
    assert pose.goal[:3, 0] == pytest.approx([-1, 0, 0])
    solution = solver.solve([point], robot.home_q)
    q = solver.with_joints(robot.home_q, solution.joint_names, solution.q)
    assert solver.poses(["left"], q, "camera")[0][:3, 3] == pytest.approx([0.05, -0.2, 0], abs=1e-6)


@pytest.mark.parametrize(
    ("frame", "targets", "why"),
    [
        ("", [], "no target"),
        ("", [target("FR_foot", 0, 0, 0)], "did you mean 'FR_toe'"),
        ("", [target("", 0, 0, 0)], "name one"),
        ("", [target("FR_toe", 0.2, -0.1, -0.2)] * 2, "named twice"),
        ("", [target("imu_link", 0, 0, 0)], "fixed to the base"),
        ("", [target("FR_toe", math.nan, 0, 0)], "must be finite"),
        ("trunk", [target("FR_toe", 1e308, 1e308, 0)], "must be finite"),
        ("FR_hip", [target("FR_toe", 0, 0, 0)], "moves with FR_hip_joint"),
        ("odom", [target("FR_toe", 0, 0, 0)], "no link 'odom'"),
    ],
)
def test_a_bad_request_is_told_why(frame, targets, why):
    solver = Solver(load("a1"))
    with pytest.raises(LegkinError, match=why):
        solver.solve(solver.in_base(frame, targets), solver.robot.home_q)


def test_the_only_tip_is_the_same_tip_under_either_name():
    solver = Solver(load("pen_arm"))
    with pytest.raises(LegkinError, match="'pen' is named twice"):
        solver.solve([target("", 0.3, 0, 0), target("pen", 0.3, 0.1, 0)], solver.robot.home_q)


@pytest.mark.parametrize("quaternion", [(0, 0, 0, 0), (1, 0, 0, 1), (math.nan, 0, 0, 1)])
def test_a_quaternion_far_from_unit_length_is_not_guessed_at(quaternion):
    with pytest.raises(LegkinError, match="needs length 1"):
        pose_from((0, 0, 0), quaternion)


@pytest.mark.parametrize(
    ("names", "positions", "why"),
    [
        (["elbow"], [], "1 joint names came with 0"),
        (["elbow", "elbow"], [1.0, 2.0], "twice"),
        (["knee"], [1.0], "no actuated joint"),
        (["elbow"], [math.inf], "finite"),
        (["elbow"], [1e300], "within"),
    ],
)
def test_bad_joints_are_told_why(names, positions, why):
    with pytest.raises(LegkinError, match=why):
        Solver(load("pen_arm")).with_joints(np.zeros(2), names, positions)
