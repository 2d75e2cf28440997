import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import legkin_ros as lk
from legkin_ros.control.follower import Follower
from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import transform
from legkin_ros.motion.line import CartesianLine
from legkin_ros.motion.planner import Planner
from legkin_ros.motion.route import Present
from legkin_ros.motion.targets import Outcome, RefusedError, Target
from legkin_ros.sim.collision import CollisionChecker
from support.arms import FIVE_JOINTS, robot_of
from support.moves import fixed, hinge, iiwa, load, off_line, played, poses_of, target, torso, ur5

ON_LINE = 5e-5  # m


def plan(robot, targets, start=None, duration=0.0, collides=None):
    start = robot.home_q if start is None else np.array(start, dtype=float)
    return Planner(robot, collides).move(Present.at_rest(start), targets, duration)


def refusal(*arguments, **options):
    with pytest.raises(RefusedError) as caught:
        plan(*arguments, **options)
    return caught.value.status, str(caught.value)


def checked(robot, targets, start=None, duration=0.0):
    """The follower's samples of a move, which must be straight, smooth and within the limits."""
    start = robot.home_q if start is None else np.array(start, dtype=float)
    trajectory = plan(robot, targets, start, duration).trajectory
    knots = played(robot, start, trajectory)
    for tip, goal in targets:
        chain, end = lk.Chain(robot, tip), Target(tip, goal).position
        points = chain.fk(knots[:, 0, chain.indices])[:, :3, 3]
        assert off_line(points, robot.link_poses(start)[tip][:3, 3], end) < ON_LINE
        assert robot.link_poses(knots[-1, 0])[tip][:3, 3] == pytest.approx(end, abs=3e-6)
    assert knots[0, 0] == pytest.approx(start) and np.abs(knots[[0, -1], 1:3]).max() < 1e-6
    speeds = np.abs(np.diff(knots[:, 0], axis=0)) * (len(knots) - 1) / trajectory.duration
    assert (speeds <= robot.max_speed).all()
    return knots


def with_leg(robot, *q):
    """The home pose, but for the front left leg."""
    return np.concatenate([q, robot.home_q[3:]])


@pytest.mark.parametrize("name", ["a1", "quadruped", "pen_arm", "plotter", "ur5", "iiwa"])
def test_random_lines_are_followed_or_refused(name, caplog):
    robot = {"ur5": ur5, "iiwa": iiwa}.get(name, lambda: load(name))()
    chain, taken = lk.Chain(robot, robot.tips[0]), 0
    for first, last in zip(chain.sample(16, 3), chain.sample(16, 4), strict=True):
        start, pose = robot.home_q.copy(), chain.fk((first + last) / 2)
        start[chain.indices] = first
        goal = pose if len(first) >= 6 else pose[:3, 3]
        caplog.clear()
        try:
            checked(robot, [Target(chain.tip, goal)], start, duration=0.01 * (taken % 2))
            taken += 1
        except RefusedError as error:
            assert f"% of the way, with {chain.tip} at" in str(error)
        assert not caplog.records  # the follower had nothing to slow down
    assert taken >= 6


def test_four_feet_go_in_step():
    robot = load("a1")
    home = {tip: robot.link_poses(robot.home_q)[tip][:3, 3] for tip in robot.tips}
    shifts = np.array([[0.1, 0, 0.1], [0, 0, 0.01], [0, 0.1, 0], [-0.05, 0, -0.05]])
    targets = [Target(tip, home[tip] + shift) for tip, shift in zip(home, shifts, strict=True)]
    poses = robot.link_poses(checked(robot, targets)[150, 0])
    done = [math.dist(poses[t][:3, 3], home[t]) / math.dist(goal, home[t]) for t, goal in targets]
    assert done == pytest.approx([done[0]] * 4, abs=1e-3) and 0.1 < done[0] < 0.5


def test_tips_that_share_joints_both_go_straight():
    checked(torso(), [target("left", 0.1, 0.4, 0.3), target("right", 0.35, 0.05, 0.3)])


def test_the_tip_turns_about_one_axis_in_step_with_its_travel():
    robot, start = ur5(), [0.3, -1.0, 1.5, -0.8, 1.2, 0.2]
    chain = lk.Chain(robot)
    first = chain.fk(start)
    turn, shift = np.array([0.3, -0.4, 0.5]), np.array([0.1, 0.1, -0.05])
    goal = transform(first[:3, 3] + shift)
    goal[:3, :3] = Rotation.from_rotvec(turn).as_matrix() @ first[:3, :3]
    poses = chain.fk(checked(robot, [Target("tip", goal)], start)[:, 0])
    done = (poses[:, :3, 3] - first[:3, 3]) @ shift / (shift @ shift)
    turned = Rotation.from_matrix(poses[:, :3, :3] @ first[:3, :3].T).as_rotvec()
    assert turned == pytest.approx(done[:, None] * turn, abs=1e-3)

    goal[:3, 3] = first[:3, 3]
    assert chain.fk(checked(robot, [Target("tip", goal)], start)[-1, 0]) == pytest.approx(goal)


def test_a_duration_is_kept_or_stretched_to_the_speed_limit():
    robot, foot = load("a1"), [target("FR_toe", 0.3, -0.2, -0.15)]
    assert plan(robot, foot, duration=2.0).trajectory.duration == pytest.approx(2.0)
    hurried = plan(robot, foot, duration=0.03)
    assert "not 0.03 s" in hurried.solution.message
    speeds = np.abs(played(robot, robot.home_q, hurried.trajectory)[:, 1]) / robot.max_speed
    assert 0.97 < speeds.max() <= 1
    for duration in (-1, math.nan, 1e9):
        with pytest.raises(LegkinError, match="duration"):
            plan(robot, foot, duration=duration)


def test_with_no_duration_the_tip_peaks_at_the_set_speed():
    robot = load("pen_arm")
    move = Planner(robot, speed=0.1).move(Present.at_rest(robot.home_q), [target("", 0.2, 0.3, 0)])
    points = lk.Chain(robot).fk(played(robot, robot.home_q, move.trajectory)[:, 0])[:, :3, 3]
    peak = np.linalg.norm(np.diff(points, axis=0), axis=1).max() * 399 / move.trajectory.duration
    assert peak == pytest.approx(0.1, rel=0.02)


@pytest.mark.parametrize("shift", [0.0, 1e-9, 1e-5])
@pytest.mark.parametrize("robot", [lambda: load("a1"), iiwa])
def test_a_move_to_where_the_tip_is_stays_still(robot, shift):
    robot = robot()
    here = robot.link_poses(robot.home_q)[robot.tips[0]][:3, 3]
    assert np.abs(checked(robot, [Target(robot.tips[0], here - shift)])[:, 1]).max() < 0.01


def test_a_target_out_of_reach_stops_all_the_tips():
    feet = [target("FL_toe", 0.2, 0.13, -0.25), target("FR_toe", 0.2, -0.13, -0.6)]
    status, why = refusal(load("a1"), feet)
    assert status == Outcome.UNREACHABLE and "FR_toe cannot reach (0.2, -0.13, -0.6)" in why


def test_a_line_through_the_hole_in_the_workspace_is_refused_where_it_enters():
    robot = lk.from_dh([{"a": 1.0}, {"a": 0.7}])
    start = lk.Chain(robot).ik([1.0, 0, 0], [-1, 2]).q
    status, why = refusal(robot, [target("tip", -1, 0, 0)], start)
    assert status == Outcome.UNREACHABLE and why.startswith(
        "35 % of the way, with tip at (0.3, 0, 0)"
    )


def test_a_line_that_only_the_other_elbow_could_finish_is_refused():
    robot = load("pen_arm")
    end = robot.link_poses(np.array([-2.4, -1.0]))["pen"][:3, 3]
    assert lk.Chain(robot).ik(end).ok
    status, why = refusal(robot, [Target("pen", end)], [-2.5, 1.0])
    assert status == Outcome.JOINT_LIMIT
    assert "shoulder reaches its limit of -2.967" in why and "flip" in why


def test_lines_over_and_beside_a_singular_point_keep_their_branch():
    robot = lk.from_dh([{"a": 0.5}, {"a": 0.5}])
    start = lk.Chain(robot).ik([0.5, 0, 0], [-1, 2]).q
    wrist = lk.from_dh([{"d": 0.5, "alpha": math.pi / 2}, {"a": 0.5}, {"a": 0.5}])
    over = lk.Chain(wrist).ik([0.3, 0, 1.0]).q
    # Straight over the shoulder, the arm can lean back without turning round.
    assert checked(wrist, [target("tip", -0.3, 0, 1.0)], over)[-1, 0, 0] == pytest.approx(over[0])
    knots = checked(robot, [target("tip", -0.5, 0.04, 0)], start)
    assert (knots[:, 0, 1] > 0).all() and (knots[:, 0, 1] < math.pi).all()


def test_a_line_that_would_jump_to_another_branch_is_refused():
    robot = ur5()
    chain = lk.Chain(robot)
    for start, end in zip(chain.sample(30, 1), chain.sample(30, 2), strict=True):
        first, last = chain.fk(start), chain.fk(end)
        line = CartesianLine("tip", first, Target("tip", last)).stations(np.linspace(0, 1, 20_001))[
            0
        ]
        naive = chain.ik_path(line, start)
        if naive.ok.all() and np.abs(np.diff(naive.q, axis=0)).max() > 0.5:
            status, why = refusal(robot, [Target("tip", last)], start)
            assert status == Outcome.SINGULAR and "flip to another branch" in why
            return
    pytest.fail("no line had a jump")


def test_a_knee_may_come_to_its_margin_but_not_enter_it():
    robot = load("quadruped")

    def foot(knee):
        return [target("FL_foot", 0.1, 0.08, -0.44 * math.cos(knee / 2))]

    assert checked(robot, foot(0.051))[:, 0, 2].min() == pytest.approx(0.051)
    status, why = refusal(robot, foot(0.049))
    assert status == Outcome.SINGULAR and "FL_knee would straighten to within 0.05 rad" in why
    for knee in (0.0, 0.02):
        checked(robot, foot(0.03), with_leg(robot, 0, knee / 2, knee))
        checked(robot, [target("FL_foot", 0.2, 0.1, -0.3)], with_leg(robot, 0, knee / 2, knee))
    assert refusal(robot, foot(0.01), with_leg(robot, 0, 0.01, 0.02))[0] == Outcome.SINGULAR


def test_straight_is_found_from_the_geometry_and_a_straight_knee_bends_as_at_home():
    robot = load("quadruped")
    knee = robot.joints["FL_knee"]
    origin = knee.origin @ transform(rpy=(0, 1.0, 0))  # straight is now at -1
    turned = replace(knee, origin=origin, lower=-3.5, upper=1.5)
    down, bent = target("FL_foot", 0.1, 0.08, -0.4399), target("FL_foot", 0.1, 0.08, -0.3)
    for side in (1, -1):
        home = {**robot.home, "FL_hip_pitch": 0.5 * side, "FL_knee": side - 1.0}
        other = replace(robot, joints={**robot.joints, "FL_knee": turned}, home=home)
        assert refusal(other, [down])[0] == Outcome.SINGULAR
        assert (checked(other, [bent], with_leg(other, 0, 0, -1))[-1, 0, 2] + 1) * side > 1


def test_a_singular_start_swings_round_with_the_tip_still():
    robot = lk.from_dh([{"d": 0.5, "alpha": math.pi / 2}, {"a": 0.5}, {"a": 0.5}])
    above = [0, math.pi / 2 - 0.7, 1.4]
    knots = checked(robot, [target("tip", 0.2, 0.3, 1.0)], above)
    assert knots[-1, 0, 0] == pytest.approx(math.atan2(0.3, 0.2))
    assert np.abs(knots[:, 2]).max() < 41


def test_a_singular_start_that_cannot_swing_round_says_what_to_do():
    robot, down = ur5(), Target("tip", transform((-0.4, -0.2, 0.3), (math.pi, 0, 0)))
    checked(robot, [down])  # a table with no home is given a bent one
    status, why = refusal(robot, [down], np.zeros(6))
    assert status == Outcome.SINGULAR and "a move with no orientation" in why and "`home`" in why
    checked(robot, [down], checked(robot, [Target("tip", down.position)], np.zeros(6))[-1, 0])


def test_five_joints_reach_a_pose_by_pitch_and_roll_where_they_cannot_turn_about_one_axis():
    robot = lk.from_dh(FIVE_JOINTS, degrees=True)
    chain, start = lk.Chain(robot), [0.0, 1.0, -1.5, 0.5, 0.0]  # pointing down
    for end in ([0.8, 0.9, -1.2, 0.3, 0.4], [0.8, 0.9, -1.2, 1.3, 0.4], [-0.5, 0.5, -1, -0.5, 1]):
        knots = checked(robot, [Target("tip", chain.fk(end))], start)
        assert knots[-1, 0] == pytest.approx(end, abs=1e-4)


@pytest.mark.parametrize("name", ["so101", "ur5", "iiwa"])
def test_a_line_ends_pointing_as_asked_and_stays_so_on_the_next(name):
    robot = {"ur5": ur5, "iiwa": iiwa}.get(name, lambda: load(name))()
    tip, size = robot.tips[0], {"so101": 1.0, "ur5": -2.0, "iiwa": 2.5}[name]
    first, second = np.array([[0.2, 0.05, 0.06], [0.22, -0.06, 0.03]]) * [size, size, abs(size)]
    start = {"iiwa": [0, 0.5, 0, -1.2, 0, 0.8, 0]}.get(name)
    there = checked(robot, [Target.of(first, tip, "down")], start)[-1, 0]
    rows = checked(robot, [Target.of(second, tip, [0, 0, -2])], there)[::20, 0]
    pointing = poses_of(robot, tip, rows)[:, :3, 2]
    assert np.abs(pointing - [0, 0, -1]).max() < 1e-3


def test_an_arm_that_points_only_in_its_plane_takes_a_pitch_or_a_direction_that_it_can_meet():
    robot = load("so101")
    level = poses_of(
        robot, "grasp", checked(robot, [Target.of([0.3, 0.1, 0.15], "grasp", pitch=0)])[:, 0]
    )
    assert level[-1, 2, 2] == pytest.approx(0, abs=1e-5) and level[0, 2, 2] < -0.5
    rolled = robot.link_poses(np.array([0.5, 0.2, 0.1, 0.4, 0.8, 0]))["grasp"]
    end = checked(robot, [Target.of(rolled[:3, 3], "grasp", rolled[:3, 2])])[-1, 0]
    assert robot.link_poses(end)["grasp"] == pytest.approx(rolled, abs=1e-3)
    _, why = refusal(robot, [Target.of([0.25, 0, 0.1], "grasp", "+y")])
    assert "the nearest direction there is (" in why and "at a pitch of" in why
    with pytest.raises(LegkinError, match="only one of"):
        Target.of(np.eye(4), direction="down")


def test_an_arm_that_is_planar_only_to_its_files_rounding_moves():
    joints = [
        hinge("shoulder", "base", "arm", (0, 0, 0), (0, 0, 1)),
        fixed("arm", "bracket", (0.3, 0, 0), (1.5708, 0, 0)),
        hinge("elbow", "bracket", "forearm", (0, 0, 0), (0, 0, 1), rpy=(1.5708, 0, 0)),
        fixed("forearm", "tip", (0.25, 0, 0)),
    ]
    checked(robot_of(joints), [target("tip", 0.1, 0.4, 0)], [1.0, 1.6])


def test_a_move_during_a_move_brakes_and_then_goes_straight():
    robot = load("a1")
    planner, follower, leg = (
        Planner(robot),
        Follower(robot, robot.home_q),
        lk.Chain(robot, "FR_toe"),
    )
    first = planner.move(Present.at_rest(robot.home_q), [target("FR_toe", 0.3, -0.2, -0.15)], 0.5)
    follower.submit(first.trajectory, 0.0, "", None)
    before = follower.sample(0.25)
    second = planner.move(Present(*before[:2]), [target("FR_toe", 0.1, -0.1, -0.3)], 1.0)
    follower.submit(second.trajectory, 0.25, "", None)
    assert second.trajectory.duration == pytest.approx(1.0) and np.abs(before[1]).max() > 1
    assert follower.sample(0.25)[:2] == pytest.approx(before[:2])
    knots = np.array([follower.sample(t) for t in np.linspace(0.35, 1.25, 100)])
    points = leg.fk(knots[:, 0, leg.indices])[:, :3, 3]
    assert np.abs(knots[0, 1]).max() < 1e-6
    assert off_line(points, points[0], [0.1, -0.1, -0.3]) < ON_LINE


def test_braking_may_not_straighten_a_knee_either():
    robot = load("quadruped")
    present = Present(with_leg(robot, 0, 0.05, 0.1), np.eye(12)[2] * -1.5)
    foot = [target("FL_foot", 0.1, 0.08, -0.3)]
    with pytest.raises(RefusedError, match="braking now would straighten FL_knee"):
        Planner(robot).move(present, foot)
    with pytest.raises(RefusedError, match="braking now would straighten FL_knee"):
        Planner(robot).brake(present, plan(robot, foot).route)


def test_a_collision_on_the_way_names_the_pair_unless_the_check_is_off():
    robot = load("quadruped")
    collides, across = CollisionChecker(robot), [target("FR_foot", 0.1, 0.12, -0.38)]
    status, why = refusal(robot, across, collides=collides)
    assert status == Outcome.COLLISION and "FL_" in why and "would hit FR_" in why
    plan(robot, across)
    plan(robot, [target("FR_foot", 0.15, -0.12, -0.3)], collides=collides)


def test_a_limb_that_is_under_way_is_checked_where_it_will_be():
    robot = load("quadruped")
    planner, rest = Planner(robot, CollisionChecker(robot)), Present.at_rest(robot.home_q)
    slow = planner.move(rest, [target("FL_foot", 0.2, 0.0, -0.33)], 3.0).trajectory
    same_place = [target("FR_foot", 0.2, 0.0, -0.33)]
    planner.move(rest, same_place, 0.5)
    with pytest.raises(RefusedError, match="would hit"):
        planner.move(replace(rest, running=[(slow, 0.0)]), same_place, 0.5)


def test_a_quick_limb_is_checked_as_finely_beside_a_slow_one():
    robot, seen = load("a1"), []
    quick = plan(robot, [target("FL_toe", 0.3, 0.2, -0.15)], duration=0.5).trajectory
    present = replace(Present.at_rest(robot.home_q), running=[(quick, 0.0)])
    Planner(robot, seen.append).move(present, [target("FR_toe", 0.2, -0.13, -0.25)], 60.0)
    assert np.abs(np.diff(seen, axis=0)).max() < 0.0101
    assert seen[-1][3:6] == pytest.approx(quick.positions[-1])


def test_a_move_may_leave_a_collision_but_not_push_through_it():
    robot = load("quadruped")
    collides, leg = CollisionChecker(robot), lk.Chain(robot, "FL_foot")
    start = with_leg(robot, *leg.ik([0.1, -0.045, -0.38]).q)
    assert collides(start)
    plan(robot, [target("FL_foot", 0.1, 0.08, -0.38)], start, collides=collides)
    through = [target("FL_foot", 0.1, -0.16, -0.36)]
    assert refusal(robot, through, start, collides=collides)[0] == Outcome.COLLISION


def streamed(robot, tip, place, seconds):
    """Targets at 200 Hz to a follower that reports at 50 Hz. Returns the tip's path."""
    planner, follower, chain = Planner(robot), Follower(robot, robot.home_q), lk.Chain(robot, tip)
    points = []
    for k in range(round(seconds * 200)):
        now = k / 200
        follower.advance(now)
        if k % 4 == 0:
            position, velocity = follower.sample(now)[:2]
        present = Present(position, velocity, age=k % 4 / 200)
        follower.submit(planner.chase(present, [Target(tip, place(now))], 0.02), now, "", None)
        points.append(chain.fk(follower.sample(now)[0, chain.indices])[:3, 3])
    return np.array(points)


def test_a_stream_is_followed_closely():
    def circle(t):
        return np.array([0.183 + 0.04 * np.sin(6 * t), -0.132, -0.24 - 0.04 * np.cos(6 * t)])

    points = streamed(load("a1"), "FR_toe", circle, 1.0)
    late = [circle(k / 200 - 0.02) for k in range(200)]
    assert np.linalg.norm(points - late, axis=1)[20:].max() < 5e-4


def test_a_far_streamed_target_is_chased_on_a_line_at_an_even_speed():
    end = np.array([0.1, 0.4, 0.0])
    robot = load("pen_arm")
    points = streamed(robot, "pen", lambda _: end, 0.8)
    speeds = np.linalg.norm(np.diff(points, axis=0), axis=1) * 200
    assert off_line(points, points[0], end) < 3e-3 and points[-1] == pytest.approx(end, abs=1e-6)
    assert speeds.max() < 1.05 and speeds[20:60].min() > 0.9


def test_a_stream_is_under_the_same_rules():
    robot = load("quadruped")
    planner, rest = Planner(robot, CollisionChecker(robot)), Present.at_rest(robot.home_q)
    cases = {(-0.08, -0.5): "cannot reach", (-0.08, -0.4399): "straighten", (0.12, -0.38): "hit"}
    for (y, z), why in cases.items():
        with pytest.raises(RefusedError, match=why):
            planner.chase(rest, [target("FR_foot", 0.1, y, z)], 0.02)
    with pytest.raises(RefusedError, match="s old"):
        planner.chase(replace(rest, age=0.2), [target("FR_foot", 0.1, -0.08, -0.3)], 0.02)


def test_joints_go_straight_in_joint_space_and_only_those_named():
    robot = load("a1")
    planner, rest = Planner(robot), Present.at_rest(robot.home_q)
    named = {"FR_upper_joint": 1.2, "FR_hip_joint": -0.3}
    trajectory = planner.move_joints(rest, named, 1.5).trajectory
    assert trajectory.joint_names == ("FR_upper_joint", "FR_hip_joint")
    q, goal = played(robot, robot.home_q, trajectory)[:, 0], robot.home_q.copy()
    goal[[robot.index(name) for name in trajectory.joint_names]] = 1.2, -0.3
    assert off_line(q, robot.home_q, goal) < 1e-9 and q[-1] == pytest.approx(goal)
    assert trajectory.duration == pytest.approx(1.5)
    for pace in ("smooth", "fastest"):
        still = planner.move_joints(rest, robot.home_q, pace=pace).trajectory
        assert np.abs(played(robot, robot.home_q, still)[:, 0] - robot.home_q).max() < 1e-12


def test_a_joint_goal_is_eased_inside_a_limit_or_refused():
    robot = load("pen_arm")
    planner, rest = Planner(robot), Present.at_rest(robot.home_q)
    near = planner.move_joints(rest, {"elbow": robot.upper[1] + 0.001}).trajectory
    assert near.positions[-1, 0] == robot.upper[1]
    with pytest.raises(RefusedError, match="elbow cannot go to 9; its limits are"):
        planner.move_joints(rest, {"elbow": 9})
    bad = {"for 2 joints": [0.1], "finite": [0, math.nan], "elbow'?": {"elbw": 0}, "numbers": "ab"}
    for why, goal in bad.items():
        with pytest.raises(LegkinError, match=why):
            planner.move_joints(rest, goal)


def test_joint_moves_and_the_way_home_are_checked_for_collisions():
    robot = load("quadruped")
    planner, rest = Planner(robot, CollisionChecker(robot)), Present.at_rest(robot.home_q)
    beyond = with_leg(robot, *lk.Chain(robot, "FL_foot").ik([0.1, -0.2, -0.33]).q)
    with pytest.raises(RefusedError, match=r"% of the way, FL_\w+ would hit FR_"):
        planner.move_joints(rest, beyond)
    assert planner.home(rest)[1] == ""

    walled = Planner(robot, lambda q: ("FL_calf", "trunk") if 0.2 < q[0] < 0.3 else None)
    assert "would hit trunk" in walled.home(Present.at_rest(with_leg(robot, 0.5, 0.5, 1)))[1]
    assert not walled.home(Present.at_rest(with_leg(robot, 0.25, 0.5, 1)))[1]
