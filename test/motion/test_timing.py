from dataclasses import replace

import numpy as np
import pytest

from legkin_ros.control.follower import Follower
from legkin_ros.motion.curve import JointCurve
from legkin_ros.motion.planner import Planner
from legkin_ros.motion.rest import homing
from legkin_ros.motion.route import Present
from legkin_ros.motion.timing import MotionLimits, SpeedProfile, TimeOptimal
from support.moves import load, peaks, played, target


def sluggish(name, acceleration):
    robot = load(name)
    joints = {n: replace(j, acceleration=acceleration) for n, j in robot.joints.items()}
    return replace(robot, joints=joints)


@pytest.mark.parametrize(("distance", "seconds"), [(3.0, 3 / 2 + 2 / 4), (0.25, 2 * 0.25)])
def test_the_fastest_straight_move_is_a_trapezoid_or_a_triangle(distance, seconds):
    limits = MotionLimits(np.array([2.0, 9.0]), np.array([4.0, 9.0]))
    curve = JointCurve(np.array([[0.0, 0.0], [distance, 0.1]]), np.ones(2))
    assert TimeOptimal(curve, limits).least_time(limits) == pytest.approx(seconds, rel=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_the_fastest_pace_on_a_curve_is_toppras(seed):
    toppra = pytest.importorskip("toppra", reason="it has wheels for Linux on x86-64 only")
    random = np.random.default_rng(seed)
    way = toppra.SplineInterpolator(np.linspace(0, 1, 5), random.uniform(-1, 1, (5, 6)))
    limits = MotionLimits(random.uniform(1, 3, 6), random.uniform(4, 12, 6))
    constraints = [
        toppra.constraint.JointVelocityConstraint(limits.speed),
        toppra.constraint.JointAccelerationConstraint(limits.acceleration),
    ]
    peer = toppra.algorithm.TOPPRA(constraints, way, gridpoints=np.linspace(0, 1, 2001))
    curve = JointCurve(way(np.linspace(0, 1, 20_001)), np.ones(6))
    ours = TimeOptimal(curve, limits).least_time(limits)
    assert ours == pytest.approx(peer.compute_trajectory().duration, rel=0.02)


@pytest.mark.parametrize("pace", ["smooth", "fastest"])
@pytest.mark.parametrize("duration", [0.0, 0.01])
def test_a_stated_acceleration_limit_binds_every_move(pace, duration):
    robot = sluggish("pen_arm", 0.5)
    planner, rest = Planner(robot), Present.at_rest(robot.home_q)
    line = planner.move(rest, [target("", 0.2, 0.3, 0)], duration, pace).trajectory
    for trajectory in (
        line,
        planner.move_joints(rest, robot.home_q - 0.4, duration, pace).trajectory,
    ):
        speed, acceleration = peaks(robot, robot.home_q, trajectory)
        assert speed <= 1 and 0.95 < acceleration <= 1.001


def test_the_fastest_line_saves_a_third_of_the_time_at_the_same_peak_speed():
    robot = load("pen_arm")
    planner, rest, goal = Planner(robot), Present.at_rest(robot.home_q), [target("", 0.2, 0.3, 0)]
    smooth, fastest = (planner.move(rest, goal, 0, p).trajectory for p in ("smooth", "fastest"))
    assert fastest.duration < 0.67 * smooth.duration
    knots = played(robot, robot.home_q, fastest)
    points = planner.solver.chain("pen").fk(knots[:, 0])[:, :3, 3]
    peak = np.linalg.norm(np.diff(points, axis=0), axis=1).max() * 399 / fastest.duration
    assert peak == pytest.approx(0.25, rel=0.01)


def test_braking_and_homing_keep_an_acceleration_limit():
    robot = sluggish("pen_arm", 0.8)
    follower, start = Follower(robot, robot.home_q), Present.at_rest(robot.home_q)
    away = Planner(robot).move_joints(start, robot.home_q - 1.0, 4.0).trajectory
    follower.submit(away, 0.0, "", None)
    home = homing(robot, *follower.sample(2.0)[:2])
    follower.submit(home, 2.0, "", None)
    knots = np.array([follower.sample(2.0 + t) for t in np.linspace(0, home.duration, 2000)])
    assert 0.75 < np.abs(knots[:, 2]).max() <= 0.801
    assert knots[-1, 0] == pytest.approx(robot.home_q)


def test_a_profile_slows_for_its_corners():
    profile = SpeedProfile.quickest(np.ones(2), np.ones(2), np.full(2, 2.0), np.zeros(1))
    assert profile.times == pytest.approx([0, 1.5, 3.0])
    assert profile.locate(np.array([0.5, 2.25]))[1] == pytest.approx([0.25, 0.5])
