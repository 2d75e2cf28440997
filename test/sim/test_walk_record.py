"""Verdicts on made-up walks, whose paths are known."""

from dataclasses import replace

import numpy as np
import pytest

from legkin_ros.motion.legs import Legs
from legkin_ros.sim.walk_record import Walk
from legkin_ros.walking.gait import Twist
from legkin_ros.walking.gait_choice import gait_for
from support.walk_cases import load

T = np.arange(1001) * 0.01


def walk_of(x, y=0 * T, yaw=0 * T):
    poses = np.column_stack([x, y, 0 * T + 0.3, 0 * T, 0 * T, yaw])
    planned, nothing = np.tile([0.5, 0.0, 0.0], (len(T), 1)), np.empty(0)
    gait, twist = gait_for(Legs(load("a1"))), Twist(0.5)
    return Walk(twist, twist, 1.0, False, T, poses, nothing, nothing, nothing, gait, planned)


@pytest.mark.parametrize(
    ("path", "verdict"),
    [
        ((0.45 * T, 0.03 * T), ""),
        ((0.1 * T,), "stalled: it made 20% of its planned speed"),
        ((0.5 * np.minimum(T, 6.0),), "stalled: it made 0% of its planned speed in its last 3 s"),
        ((-0.2 * T,), "went the wrong way: it made -40% of its planned speed"),
        ((0.5 * T, 0.2 * T), "strayed: it ended 2.00 m from its planned path"),
        (
            (0.5 * T, 0 * T, np.maximum(T - 9, 0) * 1.2),
            "strayed: it ended 69° off its planned heading",
        ),
    ],
)
def test_the_verdict(path, verdict):
    assert walk_of(*path).failure == verdict


@pytest.mark.parametrize(
    ("path", "remark"),
    [
        ((0.45 * T, 0.03 * T), ""),
        ((0.325 * T,), "it made 65% of its planned speed"),
        ((0.5 * T, -0.12 * T), "it drifted off its course at 0.12 m/s to the right"),
        ((0.1 * T,), ""),  # that is a failure
    ],
)
def test_a_walk_that_misses_its_speed_says_so(path, remark):
    assert walk_of(*path).remark == remark


def test_a_slow_crawl_that_goes_nowhere_has_stalled_once_a_whole_period_shows_it():
    def crawl(period):
        walk = walk_of(0 * T)
        gait = replace(walk.gait, kind="crawl", period=period, open_loop_because="it is slow")
        return replace(walk, gait=gait, planned=walk.planned / 50)

    assert crawl(6.0).failure == "stalled: it made 0% of its planned speed"
    assert crawl(15.0).failure == ""
    assert "too short" in crawl(15.0).remark


def test_the_sway_of_each_step_does_not_show_in_the_mean_speed():
    walk = walk_of(0.5 * T + 0.05 * np.sin(T * 2 * np.pi / 0.35))
    assert walk.mean_velocity[0] == pytest.approx(0.5, abs=0.002)


def test_nor_does_the_lean_of_a_crawl_whose_period_is_most_of_the_walk():
    walk = walk_of(0.03 * T, 0.06 * np.sin(T * 2 * np.pi / 7))
    walk = replace(walk, gait=replace(walk.gait, period=7.0), settling=5.0)
    assert walk.mean_velocity[:2] == pytest.approx([0.03, 0], abs=0.001)
