import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.control.follower import Follower
from legkin_ros.errors import LegkinError
from legkin_ros.model.scene import Floor, Scene
from legkin_ros.motion.planner import Planner
from legkin_ros.motion.route import Present
from legkin_ros.motion.targets import Target, angles_between
from legkin_ros.sim.collision import CollisionChecker
from support.moves import load, off_line, ur5


def streamed(robot, plan, seconds, start=None, period=0.05):
    """The follower's knots at 200 Hz while `plan(present, time)` is sent, and for 1 s after."""
    follower, knots = Follower(robot, robot.home_q if start is None else np.array(start)), []
    for k in range(round((seconds + 1) * 200)):
        now = k / 200
        follower.advance(now)
        if now < seconds and k % round(period * 200) == 0:
            follower.submit(plan(Present(*follower.sample(now)[:2]), now), now, "", None)
        knots.append(follower.sample(now))
    return np.array(knots)


def jogged(robot, velocity, seconds, scene=None, start=None, **options):
    planner, reasons = Planner(robot, CollisionChecker(robot, scene) if scene else None), []

    def plan(present, _):
        trajectory, reason = planner.jog(present, velocity, **options)
        reasons.append(reason)
        return trajectory

    knots, chain = streamed(robot, plan, seconds, start), lk.Chain(robot)
    assert np.abs(knots[:, 2]).max() <= 10.01 and not knots[-1, 1].any()
    return knots[:, 0], chain.fk(knots[:, 0, chain.indices]), reasons[-1]


def test_one_jog_lasts_a_fifth_of_a_second_and_holds_the_orientation():
    _, poses, reason = jogged(ur5(), [0.05, 0, -0.1], 0.01, start=[0.3, -1, 1.5, -0.8, 1.2, 0.2])
    assert poses[-1, :3, 3] - poses[0, :3, 3] == pytest.approx([0.01, 0, -0.02], abs=3e-4)
    assert angles_between(poses[0], poses[-1]) < 1e-3 and not reason


def test_a_jog_along_the_tools_own_axes():
    start = [0.3, -1, 1.5, -0.8, 1.2, 0.2]
    _, poses, _ = jogged(ur5(), [0, 0, 0.05, 0, 0, 0.5], 0.85, start=start, frame="tip")
    change = np.linalg.inv(poses[0]) @ poses[-1]
    assert change[:3, 3] == pytest.approx([0, 0, 0.05], abs=1e-3)
    assert np.arctan2(change[1, 0], change[0, 0]) == pytest.approx(0.5, abs=0.01)


def test_a_jog_stops_short_of_the_floor_and_can_back_away():
    robot, scene = load("so101"), Scene(Floor())
    q, poses, reason = jogged(robot, [0, 0, -0.2], 1.5, scene)
    collides = CollisionChecker(robot, scene)
    assert reason.endswith("is near floor") and not any(map(collides, q))
    assert not collides.nearest(q[-1], 0.0045) and collides.nearest(q[-1], 0.008)
    assert np.abs(poses[:, :2, 3] - poses[0, :2, 3]).max() < 2e-3
    _, back, reason = jogged(robot, [0, 0, 0.1], 0.2, scene, q[-1])
    assert back[-1, 2, 3] - back[0, 2, 3] > 0.03 and not reason


def test_a_jog_stops_short_of_a_limit_and_of_a_singularity():
    robot = load("so101")
    q, _, reason = jogged(robot, [0, 0, 0, 0, 0, 3], 3.0, frame="grasp")
    assert reason == "wrist_roll is near its limit"
    assert 0.019 < min(robot.upper[4] - q[-1, 4], q[-1, 4] - robot.lower[4]) < 0.03
    arm = lk.from_dh([{"a": 0.5}, {"a": 0.5}])
    q, _, reason = jogged(arm, [0.3, 0, 0], 1.5, start=[-0.5, 1.0])
    assert "singularity" in reason and 0.05 < q[:, 1].min() < 0.2
    assert jogged(arm, [-0.1, 0, 0], 0.3, start=q[-1])[0][-1, 1] > 0.3


def test_a_bad_velocity_is_refused():
    robot = load("so101")
    for velocity in ([1, 2], [0, 0, np.nan], "up"):
        with pytest.raises(LegkinError, match="3 or 6 finite numbers"):
            Planner(robot).jog(Present.at_rest(robot.home_q), velocity)


def test_streamed_targets_are_chased_within_an_acceleration_limit():
    robot = load("so101")
    planner, chain = Planner(robot), lk.Chain(robot)
    first, second = np.array([0.15, 0.15, 0.1]), np.array([0.2, -0.1, 0.15])

    def plan(present, now):
        return planner.chase(present, [Target("", first if now < 0.25 else second)], 0.05)

    knots = streamed(robot, plan, 1.0)
    points = chain.fk(knots[:, 0, chain.indices])[:, :3, 3]
    assert 9 < np.abs(knots[:, 2]).max() <= 10.01 and np.abs(knots[:, 1]).max() <= 2.501
    assert off_line(points[:50], points[0], first) < 3e-3
    assert points[-1] == pytest.approx(second, abs=1e-5)
