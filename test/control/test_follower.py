import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.interpolate import BPoly

import legkin_ros as lk
from legkin_ros.control.follower import MAX_WAITING, Follower
from legkin_ros.control.track import FADE_TIME
from legkin_ros.errors import JobError
from legkin_ros.motion.trajectory import Trajectory

ARM = lk.load("pen_arm")
BOTH = ARM.joint_names


def trajectory(names, times, *arrays, **more):
    return Trajectory(tuple(names), *(np.array(a, dtype=float) for a in (times, *arrays)), **more)


def play(follower, times):
    knots = []
    for time in times:
        follower.advance(time)
        knots.append(follower.sample(time))
    return np.array(knots)


@pytest.fixture
def follower():
    return Follower(ARM, np.zeros(2))


@pytest.mark.parametrize("derivatives", [1, 2, 3])
def test_it_interpolates_as_scipy_does_from_the_present_command(follower, derivatives):
    knots = np.random.default_rng(derivatives).uniform(-0.3, 0.3, (5, derivatives, 2))
    knots[0] = 0
    times = np.array([0.0, 0.7, 1.5, 2.0, 3.1])
    follower.submit(trajectory(BOTH, times[1:], *knots[1:].swapaxes(0, 1)), 10.0, "", None)
    moments = np.linspace(0.01, 3.09, 50)
    played = play(follower, 10 + moments)
    curve = BPoly.from_derivatives(times, knots)
    for order in range(3):
        assert played[:, order] == pytest.approx(curve(moments, order), abs=1e-9)


def test_it_holds_the_last_point_and_lets_the_effort_fade(follower):
    one = trajectory(BOTH, [1.0], [[0.5, 0.2]], [[0.1, 0.0]], efforts=np.array([[2.0, 0.0]]))
    follower.submit(one, 0.0, "", None)
    half, over = play(follower, [1 + FADE_TIME / 2, 1 + FADE_TIME])
    assert half[:, 0] == pytest.approx([0.5, 0, 0, 1.0])
    assert over[:, 0] == pytest.approx([0.5, 0, 0, 0]) and follower.idle


def test_joints_that_a_new_trajectory_leaves_out_carry_on(follower):
    follower.submit(trajectory(BOTH, [2.0], [[1.0, 1.0]]), 0.0, "first", None)
    follower.submit(trajectory(["elbow"], [1.0], [[0.0]]), 1.0, "second", None)
    assert play(follower, [1.0, 1.5, 3.0])[:, 0] == pytest.approx(
        np.array([[0.5, 0.5], [0.75, 0.25], [1.0, 0.0]])
    )
    assert follower.tags == ["first", "second"]


def test_a_stream_of_single_points_at_200_hz_is_followed(follower):
    for time in np.arange(400) * 0.005:
        goal = np.sin(time + 0.005) * np.ones((1, 2))
        follower.submit(trajectory(BOTH, [0.005], goal), time, "", None)
        assert follower.sample(time)[0] == pytest.approx(np.sin(time), abs=1e-9)


def test_a_late_trajectory_skips_its_past_and_a_waiting_one_gives_way(follower):
    follower.submit(trajectory(["elbow"], [1.0], [[-1.0]]), 0.0, "", 5.0)
    follower.submit(trajectory(["elbow"], [1.0, 2.0], [[2.0], [0.5]]), 1.5, "", 0.0)
    assert play(follower, [1.75, 9.0])[:, 0, 1] == pytest.approx([0.25, 0.5])


def test_too_fast_is_slowed_on_the_same_path_and_logged(follower, caplog):
    limit = ARM.max_speed[0]
    follower.submit(trajectory(BOTH, [0.0, 0.001], [[1.0, 0.0], [2.0, 0.5]]), 0.0, "", None)
    played = play(follower, np.array([0.5, 1.5, 2.0]) / limit)[:, 0]
    assert played == pytest.approx(np.array([[0.5, 0.0], [1.5, 0.25], [2.0, 0.5]]))
    assert "approach to the first point slowed" in caplog.text
    assert "to keep shoulder within its speed limit" in caplog.text


def test_a_curve_that_swings_past_a_limit_is_refused(follower):
    swing = trajectory(["elbow"], [1.0, 3.0], [[2.9], [2.9]], [[2.0], [-2.0]])
    with pytest.raises(JobError, match="the curve between points takes elbow"):
        follower.submit(swing, 0.0, "", None)
    assert follower.idle


def test_stamps_cannot_pile_up_or_lie_days_ahead(follower):
    one = trajectory(["elbow"], [1.0], [[1.0]])
    with pytest.raises(JobError, match="on this robot's clock"):
        follower.submit(one, 0.0, "", 1.8e9)
    for start in range(MAX_WAITING):
        follower.submit(one, 0.0, "", 1.0 + start)
    with pytest.raises(JobError, match="already waiting"):
        follower.submit(one, 0.0, "", 5000.0)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**32))
def test_whatever_comes_the_command_never_jumps_or_leaves_the_limits(seed):
    random, follower = np.random.default_rng(seed), Follower(ARM, np.zeros(2))
    step, commands = 0.002, []
    for tick in range(300):
        if random.random() < 0.1:
            names = [name for name in BOTH if random.random() < 0.7]
            shape = (random.integers(1, 4), len(names))
            arrays = [random.normal(0, size, shape) for size in (1.5, 3, 100)]
            times = np.cumsum(random.exponential(0.05, shape[0]))
            start = tick * step + random.normal(0, 0.03) if random.random() < 0.5 else None
            offered = trajectory(names, times, *arrays[: random.integers(1, 4)])
            before = play(follower, [tick * step])[0, 0]
            try:
                follower.submit(offered, tick * step, "", start)
            except JobError:
                continue
            finally:
                assert follower.sample(tick * step)[0] == pytest.approx(before, abs=1e-9)
                commands.append(play(follower, [tick * step])[0, 0])
        else:
            commands.append(play(follower, [tick * step])[0, 0])
    assert (np.abs(np.diff(commands, axis=0)) <= 1.02 * ARM.max_speed * step).all()
    assert (np.array(commands) >= ARM.lower).all() and (np.array(commands) <= ARM.upper).all()
