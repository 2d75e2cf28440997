"""Robots with no IMU, no joint feedback, slow joints, six legs or two joints a leg."""

import math
from dataclasses import astuple

import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.connection.walk_rig import simulate_walk
from legkin_ros.control.imu import Imu
from legkin_ros.jobs.walk import STANDING_TIME
from legkin_ros.walking.gait import Twist
from legkin_ros.walking.walker import PERIOD, Walker
from support.legged import planar_dog, sprawler
from support.walk_cases import HOBBY_CASES, hobby_walk, judge_hobby, load
from support.walking import standing, variant


@pytest.mark.parametrize(("kind", "twist"), HOBBY_CASES[:2], ids=str)
def test_the_hobby_dog_walks_on_emulated_servos_with_lag_and_backlash(kind, twist):
    servo = load("hobby_dog").servos["FL_knee"]
    assert (servo.lag, servo.delay, servo.feedback) == (0.05, 0.02, False)
    assert servo.backlash >= math.radians(2)
    walk = hobby_walk(kind, twist, 3.0)
    assert walk.gait.kind == kind
    row = judge_hobby("", walk)
    assert row.met, row.measured


def test_held_up_it_pauses_or_stands_and_then_walks_on_along_a_slanting_curve(caplog):
    with lk.connect(load("hobby_dog")) as dog:
        goal = dog.walk(0.08, 0.04, 0.2, seconds=5.0, wait=False)
        dog.sleep(STANDING_TIME)
        for seconds, halts in (0.3, False), (0.6, True):
            dog.sleep(0.7)
            dog.loop.wait(seconds)  # the servos go on, and the job does not
            dog.sleep(0.02)
            assert ("the trot has halted" in caplog.text) == halts
        walk = goal.wait().result
    last = walk.velocities[-round(walk.gait.period / PERIOD) :].mean(axis=0)
    assert last == pytest.approx(astuple(walk.limited), rel=0.35)
    assert np.degrees(walk.max_tilt) < 10


def test_a_stall_just_as_it_sets_off_sends_no_foot_astray():
    with standing("hobby_dog", seconds=2.0) as rig:
        legs = rig.walker.legs
        while not rig.walker.trot:
            rig.run(PERIOD, Twist(0.1))
        rig.controller.run(0.08)  # longer than the notice that the first feet get
        for _ in range(30):
            rig.run(PERIOD, Twist(0.1))
            feet = legs.fk(rig.controller.command[legs.indices]).positions
            assert np.abs(feet - legs.home_feet).max() < 0.04  # a whole stride here


def test_readings_that_only_repeat_the_command_are_never_fed_back():
    robot = load("hobby_dog")

    def goals(misreading):
        walker, rows = Walker(robot), []
        q = walker.legs.home
        for step in range(120):
            walker.sense_joints(now := step * PERIOD, q + misreading * step)
            walker.drive(now, Twist(0.2))
            if trajectory := walker.step(now, robot.home_q):
                rows.append(q := trajectory.positions[0].reshape(4, 3))
        return np.array(rows)

    true = goals(0.0)
    assert np.ptp(true, axis=0).max() > 0.3
    assert goals(0.002) == pytest.approx(true, abs=1e-3)


def test_slow_joints_give_a_slow_level_crawl_and_one_warning(tmp_path, caplog):
    with lk.connect(variant("hobby_dog", tmp_path, limits={"velocity": 1.5})) as dog:
        walk = dog.walk(0.1, seconds=7.0).result
    assert walk.gait.kind == "crawl"
    assert walk.mean_velocity[0] == pytest.approx(walk.gait.max_forward, rel=0.35)
    assert np.degrees(walk.max_tilt) < 6
    (record,) = caplog.records
    assert "speed limit of" in record.message


def test_a_narrow_robot_is_not_thrown_over_by_the_lean_of_its_first_crawling_steps():
    (walker := Walker(load("quadruped"))).set_gait(kind="crawl")
    assert np.degrees(simulate_walk(walker, Twist(0.1), 1.3, "mujoco").max_tilt) < 6


@pytest.mark.parametrize(
    ("build", "kind"),
    [
        (sprawler, "tripod"),
        (planar_dog, "trot"),
    ],
    ids=["six legs", "four legs of two joints"],
)
def test_other_legs_walk(build, kind, tmp_path):
    with lk.connect(build(tmp_path)) as robot:
        gait = robot.set_gait()
        walk = robot.walk(0.8 * gait.max_forward, seconds=2.5).result
    assert gait.kind == kind
    assert gait.max_forward > 0.03
    assert walk.mean_velocity[0] == pytest.approx(walk.asked.forward, rel=0.3)
    assert np.degrees(walk.max_tilt) < 10


def test_gait_height_and_lift_change_in_mid_walk():
    with lk.connect(load("hobby_dog")) as dog:
        goal = dog.walk(0.07, seconds=8.5, wait=False)
        dog.sleep(3.5)
        trot = dog.set_gait(height=0.11, lift=0.025)
        dog.sleep(2.0)
        dog.set_gait(kind="crawl")
        walk = goal.wait().result
    heights, down = walk.poses[:, 2], walk.footfalls.sum(axis=1)
    assert trot.kind == "trot"
    assert heights[100:140].mean() - heights[300:340].mean() == pytest.approx(0.025, abs=0.006)
    assert down[250:340].mean() + 0.3 < down[-150:].mean()
    assert walk.velocities[-150:, 0].mean() > 0.04


def test_an_imu_that_starts_late_and_is_of_no_use_brings_it_to_a_stand(caplog):
    walker = Walker(robot := load("a1"))
    for step in range(400):
        walker.sense_joints(now := step * PERIOD, walker.legs.home)
        if step == 200:
            assert walker.trot
            walker.sense_imu(Imu(now, np.full(3, math.nan), np.zeros(3)))
        walker.drive(now, Twist(0.2))
        walker.step(now, robot.home_q)
    assert not walker.trot
    assert "imu is stale" in caplog.text


def test_a_robot_whose_imu_is_never_heard_walks_open_loop_and_says_so(caplog):
    walker = Walker(robot := load("a1"))
    for step in range(200):
        walker.sense_joints(now := step * PERIOD, walker.legs.home)
        walker.drive(now, Twist(0.2))
        walker.step(now, robot.home_q)
    assert walker.trot
    assert walker.gait.open_loop_because == "it has no IMU"
    assert caplog.text.count("walks open loop") == 1
