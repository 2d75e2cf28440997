import math
from dataclasses import replace

import numpy as np
import pytest

from legkin_ros.connection.walk_rig import WalkRig
from legkin_ros.control.imu import Imu
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.sim.simulator import Simulator
from legkin_ros.walking.gait import STILL, Twist
from legkin_ros.walking.walker import PERIOD
from support.walk_cases import FIGURES, falls_when_halted, load
from support.walking import feet_on_floor, standing


def speed(rig):
    return np.linalg.norm(rig.simulator.ground_truth().linear_velocity)


def set_pose(rig, *pose):
    rig.walker.pose(rig.simulator.now(), np.array(pose, dtype=float))


def feet(rig):
    return np.array(
        [rig.simulator.engine.link_pose(tip)[:3, 3] for tip in rig.walker.legs.robot.tips]
    )


def test_it_is_idle_until_asked_but_knows_where_it_is():
    with standing() as rig:
        assert not rig.walker.active
        assert not rig.controller.running
        assert rig.walker.estimate.position == pytest.approx(rig.body_pose()[:3], abs=0.003)


def test_silence_brings_it_to_a_stand_and_frees_the_joints(caplog):
    with standing("a1") as rig:
        home = rig.body_pose()
        rig.run(2.0, Twist(0.8, 0.0, 0.5))
        rig.run(0.45)
        assert speed(rig) > 0.6
        rig.run(3.5)
        assert not rig.walker.active
        assert not rig.controller.running
        assert speed(rig) < 0.01
        assert feet_on_floor(rig) == 4
        assert rig.body_pose()[2:5] == pytest.approx(home[2:5], abs=0.02)
        assert rig.controller.command == pytest.approx(rig.controller.robot.home_q, abs=0.1)
    assert not caplog.text


def test_starting_and_stopping_at_any_moment_never_jerks_a_joint(caplog):
    random = np.random.default_rng(2)
    with standing() as rig:
        commands = []
        for twist, seconds in [(Twist(0.3), 0.1), *[(STILL, None), (Twist(0.2), 0.25)] * 4]:
            for _ in range(round((seconds or random.uniform(0.4, 1.1)) / PERIOD)):
                rig.run(PERIOD, twist)
                commands.append(rig.controller.command)
                assert np.abs(rig.body_pose()[3:5]).max() < 0.06
    assert np.abs(np.diff(commands, 2, axis=0)).max() / PERIOD**2 < 700
    assert not caplog.text


def test_a_push_during_the_last_step_sets_all_four_legs_going_again():
    with standing() as rig:
        rig.run(1.0, Twist(0.2))
        while not rig.walker.trot.ending:
            rig.run(PERIOD)
        rig.run(rig.walker.gait.period / 2)
        rig.shove(0.8)
        rig.run(2.5)
        assert rig.walker.trot is None
        assert feet_on_floor(rig) == 4


def test_a_zero_command_stands_but_steps_to_catch_a_shove():
    with standing() as rig:
        rig.run(0.5, STILL)
        assert rig.walker.active
        assert rig.walker.trot is None
        rig.shove(1.0)
        rig.run(0.2, STILL)
        assert rig.walker.trot
        rig.run(3.0, STILL)
        assert rig.walker.trot is None
        assert np.abs(rig.body_pose()[3:5]).max() < 0.03


def test_the_body_takes_a_pose_over_planted_feet_and_keeps_it():
    pose = [0.03, -0.02, -0.04, 0.15, -0.1, 0.2]
    with standing("laikago") as rig:
        home, planted = rig.body_pose(), feet(rig)
        for target in (pose, [0] * 6):
            set_pose(rig, *target)
            rig.run(2.5)
            assert not rig.walker.active
            assert (rig.body_pose() - home)[:3] == pytest.approx(target[:3], abs=0.012)
            assert (rig.body_pose() - home)[3:] == pytest.approx(target[3:], abs=0.025)
            assert feet(rig) == pytest.approx(planted, abs=0.015)  # they roll
        assert rig.controller.command == pytest.approx(rig.controller.robot.home_q, abs=0.005)


def test_poses_out_of_reach_go_part_of_the_way_and_say_so(caplog):
    with standing("quadruped") as rig:
        for pose in [
            (0, 1e300, 0, 0, 0, 0),
            (0, 0, 0, 3, 0, 0),
            (0, 0, -1, 0, 0, 0),
        ]:
            set_pose(rig, *pose)
            rig.run(2.5)
            assert feet_on_floor(rig) == 4
        assert 0.15 < rig.body_pose()[2] < 0.25
        rig.run(2.5, Twist(0.3))
        assert speed(rig) > 0.2
    assert "out of reach" in caplog.text


def test_it_puts_down_a_foot_that_was_left_in_the_air():
    with standing() as rig:
        names = rig.walker.legs.joint_names[:3]
        rig.controller.submit(Trajectory(names, np.array([0.5]), np.array([[0.0, 1.1, -2.1]])))
        rig.run(1.0)
        rig.run(2.5, Twist(0.4))
        assert speed(rig) == pytest.approx(0.4, abs=0.1)


def test_it_lies_down_from_a_trot_and_walks_only_once_stood_up(caplog):
    with standing("quadruped") as rig:
        tall = rig.body_pose()[2]
        rig.run(1.0, Twist(0.4))
        rig.walker.lie_down()
        falling = []
        for _ in range(55):
            rig.run(0.1, Twist(0.4))
            falling.append(-rig.simulator.ground_truth().linear_velocity[2])
        assert rig.body_pose()[2] < 0.45 * tall
        assert max(falling) < 0.3
        assert not rig.walker.active
        assert "call stand_up" in caplog.text
        rig.walker.stand_up()
        rig.run(3.3)
        assert rig.body_pose()[2] == pytest.approx(tall, abs=0.005)
        rig.run(1.0, Twist(0.4))
        assert speed(rig) > 0.25


@pytest.mark.parametrize(
    ("sense", "topic"), [("sense_imu", "imu"), ("sense_joints", "joint_states")]
)
def test_a_stale_sensor_brings_it_to_a_stand_and_is_named(sense, topic, caplog, monkeypatch):
    with standing() as rig:
        rig.run(1.5, Twist(1.0))
        with monkeypatch.context() as patch:
            patch.setattr(rig.walker, sense, lambda *_: None)
            rig.run(3.0, Twist(1.0))
            assert not rig.walker.active
            assert speed(rig) < 0.01
            assert feet_on_floor(rig) == 4
            assert caplog.text.count(f"{topic} is stale") == 1
            with pytest.raises(JobError, match=f"{topic} is stale"):
                rig.walker.lie_down()
        rig.run(2.0, Twist(0.5))
        assert speed(rig) == pytest.approx(0.5, abs=0.1)


def test_a_fall_stops_it_until_it_is_upright_and_the_commands_have_paused(caplog):
    with standing("quadruped") as rig:
        rig.run(1.0, Twist(0.5))
        rig.shove(3.0)
        rig.run(2.0, Twist(0.5))
        assert "has fallen" in caplog.text
        assert not rig.controller.running
        with pytest.raises(JobError, match="fallen"):
            rig.walker.stand_up()
        rig.simulator.reset()
        rig.controller.follower.hold(rig.controller.robot.home_q)
        rig.controller.home()
        rig.run(2.0, Twist(0.5))
        assert not rig.walker.active
        assert rig.walker.estimate.rotation[2, 2] > 0.999
        rig.run(PERIOD, STILL)
        rig.run(1.5, Twist(0.5))
        assert speed(rig) == pytest.approx(0.5, abs=0.1)


def test_it_waits_for_busy_joints_and_starts_afresh_when_time_goes_back(caplog):
    with standing(seconds=2.0) as rig:
        walker = rig.walker
        walker.drive(2.0, Twist(0.5))
        assert walker.step(2.0, "a move is running") is None
        assert "not walking: a move is running" in caplog.text
        rig.run(1.0, Twist(0.5))
        assert walker.trot
    with Simulator(load("a1")) as simulator:
        rig = WalkRig(walker, simulator)
        rig.run(0.5)
        assert not walker.active
        assert walker.estimate.position[:2] == pytest.approx(rig.body_pose()[:2], abs=0.005)


def test_numbers_that_are_not_finite_move_nothing():
    with standing() as rig:
        walker, now = rig.walker, rig.simulator.now()
        with pytest.raises(LegkinError, match="finite"):
            walker.drive(now, Twist(math.nan))
        with pytest.raises(LegkinError, match="finite"):
            set_pose(rig, 0, 0, math.inf, 0, 0, 0)
        walker.sense_imu(Imu(now, np.full(3, math.nan), np.zeros(3)))
        walker.sense_joints(now, np.full((4, 3), math.nan))
        rig.run(0.1)
        assert not walker.active
        assert np.isfinite(walker.estimate.position).all()


def test_one_reading_stamped_on_another_clock_does_no_harm():
    with standing() as rig:
        rig.walker.sense_imu(replace(rig.simulator.imu(), time=1.8e9))
        rig.walker.sense_joints(1.8e9, rig.walker.legs.home)
        rig.run(1.0, Twist(0.3))
        assert speed(rig) == pytest.approx(0.3, abs=0.1)


def test_an_accelerometer_in_g_is_refused(caplog, monkeypatch):
    with standing(seconds=0.0) as rig:
        read = rig.simulator.imu
        monkeypatch.setattr(
            rig.simulator, "imu", lambda: Imu((imu := read()).time, imu.gyro, imu.accel / 9.81)
        )
        rig.run(1.0)
        rig.run(0.2, Twist(0.5))
        assert not rig.walker.active
    assert "check its units" in caplog.text


@pytest.mark.parametrize("offset", [-0.1, 0.5])
def test_an_imu_whose_stamps_are_always_off_counts_as_stale(offset, caplog, monkeypatch):
    with standing(seconds=0.0) as rig:
        sense = rig.walker.sense_imu
        monkeypatch.setattr(
            rig.walker, "sense_imu", lambda imu: sense(replace(imu, time=imu.time + offset))
        )
        rig.run(1.0, Twist(0.5))
        assert not rig.walker.active
    assert "imu is stale" in caplog.text


def test_with_late_readings_it_takes_low_steps_and_says_so(caplog, monkeypatch):
    with standing("quadruped", seconds=0.3) as rig:
        sense, queue = rig.walker.sense_joints, []

        def late(*reading):
            queue.append(reading)
            if len(queue) > 2:
                sense(*queue.pop(0))

        monkeypatch.setattr(rig.walker, "sense_joints", late)
        rig.delay = 3
        rig.run(0.5)
        for _ in range(25):
            rig.run(0.1, Twist(0.3))
            assert np.abs(rig.body_pose()[3:5]).max() < 0.06
        assert speed(rig) == pytest.approx(0.3, abs=0.1)
    assert "too late to feel for the ground" in caplog.text


def test_held_up_in_mid_stride_it_halts_on_its_feet_and_then_goes_on(caplog):
    with standing("quadruped") as rig:
        rig.delay = 0
        rig.run(1.2, Twist(0.5))
        rig.controller.run(0.7)
        assert feet_on_floor(rig) >= 3
        assert np.abs(rig.body_pose()[3:5]).max() < 0.15
        rig.run(1.8, Twist(0.5))
        start = rig.body_pose()
        rig.run(1.0, Twist(0.5))
        assert math.dist(rig.body_pose()[:2], start[:2]) == pytest.approx(0.5, abs=0.1)
    assert "the trot has halted" in caplog.text


def test_it_catches_a_push_while_idle_and_goes_idle_again():
    with standing(seconds=1.2) as rig:
        assert not rig.walker.active
        rig.shove(1.0)
        rig.run(0.2)
        assert rig.walker.trot
        rig.run(3.5)
        assert not rig.walker.active
        assert feet_on_floor(rig) == 4
        assert np.abs(rig.body_pose()[3:5]).max() < 0.05


@pytest.mark.parametrize("robot", ["a1", "quadruped"])
def test_a_halt_from_top_speed_leaves_it_on_its_feet(robot):
    assert not falls_when_halted(robot, Twist(FIGURES[robot][0]), moment=0.25)
