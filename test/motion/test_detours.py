from functools import cache

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.control.follower import Follower
from legkin_ros.errors import LegkinError
from legkin_ros.model.scene import Floor, Scene
from legkin_ros.motion.planner import Planner
from legkin_ros.motion.route import Present
from legkin_ros.motion.targets import Outcome, RefusedError
from legkin_ros.sim.collision import CollisionChecker
from legkin_ros.sim.simulator import Simulator
from support.moves import box, load, peaks, played, target

WALL = Scene(Floor(), (box("wall", (0.2, 0.004, 0.16), (0.27, 0.07, 0.08)),))
BEHIND = [target("", 0.2, 0.16, 0.04)]


@cache
def arm(scene=WALL):
    robot = load("so101")
    return robot, Planner(robot, CollisionChecker(robot, scene)), Present.at_rest(robot.home_q)


def least_gap(robot, scene, rows):
    """Between the moving links and the scene's objects, by PyBullet's geometry."""
    import pybullet

    with Simulator(robot, "pybullet", scene=scene) as simulator:
        client, gaps = simulator.engine.client, []
        for q in rows:
            simulator.engine.place(q, robot.base_pose)
            for body in range(1, pybullet.getNumBodies(client)):
                points = pybullet.getClosestPoints(0, body, 0.05, physicsClientId=client)
                gaps += [point[8] for point in points if point[3] >= 0]
    return min(gaps)


@pytest.mark.parametrize("seed", range(3))
def test_a_wall_that_refuses_the_line_is_gone_round(seed):
    robot, planner, rest = arm()
    with pytest.raises(RefusedError, match="would hit wall"):
        planner.move(rest, BEHIND)
    move = planner.move_to(rest, BEHIND, seed=seed)
    knots = played(robot, robot.home_q, move.trajectory)
    assert robot.link_poses(knots[-1, 0])["grasp"][:3, 3] == pytest.approx(BEHIND[0].goal, abs=1e-5)
    assert least_gap(robot, WALL, knots[:, 0]) > 0
    assert max(peaks(robot, robot.home_q, move.trajectory)) <= 1.001
    assert "gripper" not in move.trajectory.joint_names and move.trajectory.duration < 5
    again = planner.move_to(rest, BEHIND, seed=seed).trajectory
    assert np.array_equal(again.positions, move.trajectory.positions)


def test_a_free_way_is_the_straight_one_and_a_duration_is_kept():
    robot, planner, rest = arm()
    goal = {"shoulder_pan": 0.7}
    straight = planner.move_joints(rest, goal).trajectory
    assert np.array_equal(planner.move_to(rest, goal).trajectory.positions, straight.positions)
    assert planner.move_to(rest, BEHIND, 7.0).trajectory.duration == pytest.approx(7.0)
    hurried = planner.move_to(rest, BEHIND, 0.01, "fastest").trajectory
    assert 0.97 < max(peaks(robot, robot.home_q, hurried)) <= 1.001


def test_a_failure_says_which():
    robot, planner, rest = arm()
    with pytest.raises(RefusedError, match=r"the goal collides: \w+ overlaps floor") as caught:
        planner.move_to(rest, [target("", 0.2, -0.1, -0.03)])
    assert caught.value.status == Outcome.COLLISION
    inside = robot.home_q.copy()
    inside[:5] = lk.Chain(robot).ik([0.25, 0.07, 0.08]).q
    with pytest.raises(RefusedError, match=r"the start collides: \w+ overlaps wall"):
        planner.move_to(Present.at_rest(inside), robot.home_q)
    with pytest.raises(RefusedError, match="cannot reach"):
        planner.move_to(rest, [target("", 0.9, 0, 0)])
    with pytest.raises(RefusedError, match=r"no free path was found in 0\.1 s") as caught:
        planner.move_to(rest, {"shoulder_pan": -1.2}, timeout=0.1)  # it may not lift the arm
    assert caught.value.status == Outcome.NO_PATH
    with pytest.raises(LegkinError, match="timeout"):
        planner.move_to(rest, BEHIND, timeout=0)


def test_a_move_that_starts_in_the_floor_may_rise_but_not_dip_first():
    robot, planner, _ = arm(Scene(Floor()))
    q = np.append(lk.Chain(robot).ik([0.25, 0, 0.005], direction="down").q, 0.6)
    assert least_gap(robot, Scene(Floor()), [q]) < 0
    touching, up, down = Present.at_rest(q), target("", 0.25, 0, 0.02), target("", 0.25, 0, -0.003)
    assert planner.move(touching, [up]).solution.errors[0] < 1e-5
    with pytest.raises(RefusedError, match="floor already, and this move does not lead straight"):
        planner.move_through(touching, [down, up], blend=0)


def test_the_way_home_goes_round_the_wall_at_homings_pace():
    robot, planner, rest = arm()
    there = played(robot, robot.home_q, planner.move_to(rest, BEHIND).trajectory)[-1, 0]
    assert least_gap(robot, WALL, np.linspace(there, robot.home_q, 50)) < 0
    trajectory, warning = planner.home(Present.at_rest(there))
    knots = played(robot, there, trajectory)
    assert not warning
    assert knots[-1, 0] == pytest.approx(robot.home_q) and np.abs(knots[:, 1]).max() <= 1.0
    assert least_gap(robot, WALL, knots[:, 0]) > 0


@pytest.mark.parametrize(
    ("touched", "q"),
    [
        ("wall", [0.2, 0.137, 0.137, 0.859, 0.465, 0.376]),
        ("floor", [0.723, 0.364, 1.064, -0.996, -0.965, 1.118]),
    ],
)
def test_home_backs_off_what_it_touches_and_does_not_go_through_it(touched, q):
    scene = Scene(Floor(), (box("wall", (0.14, 0.01, 0.08), (0.24, -0.04, 0.04)),))
    (robot, planner, _), q = arm(scene), np.array(q)
    assert planner.collides(q)[1] == touched
    at_first = least_gap(robot, scene, [q])
    assert least_gap(robot, scene, np.linspace(q, robot.home_q, 50)) < at_first - 0.005
    trajectory, warning = planner.home(Present.at_rest(q))
    knots = played(robot, q, trajectory)[:, 0]
    assert not warning and knots[-1] == pytest.approx(robot.home_q)
    assert least_gap(robot, scene, knots) > at_first - 1e-4


def test_home_frees_an_arm_that_was_driven_onto_the_table():
    scene = Scene(Floor(), (box("wall", (0.14, 0.01, 0.08), (0.24, -0.04, 0.04)),))
    robot, planner, _ = arm(scene)
    stopped = np.array([0.67, 0.25, 0.14, 1.25, 0.0, 0.6])
    command = Present.at_rest(np.add(stopped, [0, 1.05, 0, 0, 0, 0]))
    with pytest.raises(RefusedError, match="no way out"):
        planner.home(command)
    trajectory, warning = planner.home(command, measured=stopped)
    knots = played(robot, command.position, trajectory)[:, 0]
    back = int(np.abs(knots - stopped).max(axis=1).argmin())
    assert np.abs(knots[:back] - stopped)[:, [0, 2, 3, 4, 5]].max() < 1e-6
    assert least_gap(robot, scene, knots[back:]) > 0
    assert not warning and knots[-1] == pytest.approx(robot.home_q)


def test_homing_into_the_scene_is_refused_and_a_kept_joint_is_left_out():
    robot, planner, _ = arm()
    away = np.add(robot.home_q, [1.2, 0, 0, 0, 0, -0.3])
    tip = robot.link_poses(robot.home_q)["gripper_frame_link"][:3, 3]
    blocked = arm(Scene(None, (box("mug", (0.04, 0.04, 0.04), tip),)))[1]
    with pytest.raises(RefusedError, match=r"of the way home, \w+ would hit mug, and the goal col"):
        blocked.home(Present.at_rest(away))
    trajectory, _ = planner.home(Present.at_rest(away), kept=[5])
    assert played(robot, away, trajectory)[-1, 0] == pytest.approx([*robot.home_q[:5], away[5]])


def test_a_jog_keeps_its_velocity_and_stops_short_of_the_floor():
    robot, planner, present = arm(Scene(Floor()))
    chain, heights, reason = lk.Chain(robot), [], ""
    follower = Follower(robot, present.position)
    for now in np.arange(0, 2.5, 0.1):
        knot = follower.sample(now)
        trajectory, reason = planner.jog(Present(knot[0], knot[1]), [0, 0, -0.08])
        follower.submit(trajectory, now, "move:jog", None)
        heights.append(chain.fk(knot[0, :5])[:3, 3])
    steps = np.diff(heights, axis=0)
    assert steps[3:6] == pytest.approx(np.tile([0, 0, -0.008], (3, 1)), abs=2e-4)
    assert reason.endswith("is near floor") and np.abs(steps[-1]).max() < 1e-3
    assert 0.002 < least_gap(robot, Scene(Floor()), [knot[0]]) < 0.01


@pytest.mark.parametrize(
    ("velocity", "why"), [([0.2, 0, 0], "edge of its reach"), ([0, 0, 0, 0, 0, 2], "its limit")]
)
def test_a_jog_stops_short_of_the_edge_of_reach_and_of_limits(velocity, why):
    robot, planner, present = arm(None)
    for _ in range(25):
        trajectory, reason = planner.jog(present, velocity, frame="grasp" * (len(velocity) > 3))
        assert max(peaks(robot, present.position, trajectory)) <= 1.02
        present = Present.at_rest(np.append(trajectory.positions[-1], robot.home_q[5]))
        if reason:
            break
    assert why in reason


@pytest.mark.parametrize("blend", [0.0, 0.02])
def test_waypoints_are_passed_within_the_blend(blend):
    robot, planner, rest = arm(None)
    corners = np.array([[0.2, -0.05, 0.15], [0.2, 0.05, 0.15], [0.2, 0.05, 0.05], [0.2, 0.05, 0.1]])
    move = planner.move_through(rest, [target("", *xyz) for xyz in corners], blend=blend)
    chain, knots = lk.Chain(robot), played(robot, robot.home_q, move.trajectory, 2000)
    points = chain.fk(knots[:, 0, chain.indices])[:, :3, 3]
    speeds = np.linalg.norm(np.gradient(points, axis=0), axis=1) * 1999 / move.trajectory.duration
    gaps = np.linalg.norm(points[:, None] - corners, axis=2)
    assert gaps[:, :3].min(axis=0).max() < 0.6 * blend + 1e-5 and gaps[-1, -1] < 1e-5
    assert (speeds[gaps[:, 1].argmin()] > 0.05) == (blend > 0) and speeds.max() < 0.2525
    on_side = slice(*gaps[:, :2].argmin(axis=0))
    straight = points[on_side][np.abs(points[on_side, 1]) < 0.05 - blend]
    assert np.abs(straight[:, [0, 2]] - [0.2, 0.15]).max() < 1e-4
    assert max(peaks(robot, robot.home_q, move.trajectory)) <= 1.001


def test_a_waypoint_that_cannot_be_reached_is_named():
    _, planner, rest = arm()
    near = target("", 0.2, -0.05, 0.15)
    with pytest.raises(RefusedError, match="waypoint 3: grasp cannot reach"):
        planner.move_through(rest, [near, near, target("", 1, 0, 0)])
    assert planner.move_through(rest, [near, near]).solution.errors[0] < 1e-5
    with pytest.raises(RefusedError, match="would hit wall"):
        planner.move_through(rest, [near, *BEHIND])
