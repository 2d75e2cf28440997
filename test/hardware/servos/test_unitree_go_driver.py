import math
from dataclasses import replace

import numpy as np
import pytest

from legkin_ros.control.controller import Controller
from legkin_ros.control.plant import Command
from legkin_ros.errors import JobError
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.hardware.layout import with_hardware
from legkin_ros.hardware.plant import HardwarePlant
from legkin_ros.hardware.servos.unitree_go import frames as go
from legkin_ros.model.parts import Servo
from legkin_ros.sim.collision import CollisionChecker
from support.hardware import Wire, arm, go_to, golden, load, truth, wait, with_entry

GEAR = 6.33


def hanging(**settings):
    return with_hardware(load("quadruped", base="fixed"), **settings)


def is_damping(frame):
    return frame.mode == 1 and frame.kd > 0 and not (frame.kp or frame.torque or frame.speed)


def test_joint_values_become_the_makers_rotor_counts():
    frame = golden("unitree_output_side")[0]
    joint = frame["output"]
    robot = arm("unitree_go", rest={"shoulder": 0.9, "elbow": 1.84})
    servos = dict.fromkeys(robot.joint_names, Servo(joint["kp"], joint["kd"]))
    with rehearse(with_entry(replace(robot, servos=servos), "shoulder", id=3)) as rig:
        rig.plant.enable()
        wire = Wire(rig.emulator, "unitree_go")
        rig.plant.clock.sleep_until(rig.plant.clock.now() + 0.05)
        goals = joint["position_rad"], joint["speed_rad_s"], joint["torque_nm"]
        rig.plant.write(Command(*np.array([goals, (1.84, 0, 0)]).T))
        sent = next(each for each in wire.take() if each.id == 3)
    assert np.abs(np.subtract(sent, go.MotorCommand(**frame["fields"]))).max() <= 1


def test_after_a_stop_the_quadruped_sinks_to_rest_and_a_new_driver_raises_it_level():
    with rehearse(load("quadruped")) as rig:
        body, dynamics = rig.emulator.simulator.ground_truth, rig.emulator.simulator.dynamics
        rig.controller.enable()
        go_to(rig.controller, rig.plant.robot.home_q, 1.5)
        rig.controller.run()
        rig.plant.close()
        rig.plant.clock.sleep_until(rig.plant.clock.now() + 6.0)
        assert body().pose[2, 3] < 0.16
        ports, clock = [str(line.path) for line in rig.emulator.lines], rig.plant.clock
        with HardwarePlant(load("quadruped"), ports, clock, wait=clock.wait) as restarted:
            controller, tilts = Controller(restarted.robot, restarted, dynamics), []
            controller.enable()
            assert controller.command == pytest.approx(truth(rig), abs=0.005)
            controller.home()
            controller.run(observe=lambda _: tilts.append(abs(body().pose[2, 0])))
            assert body().pose[2, 3] == pytest.approx(0.40, abs=0.005) and max(tilts) < 0.05


def test_the_quadrupeds_rest_pose_is_one_that_a_real_robot_can_take():
    robot = load("quadruped")
    rest = [robot.profile.hardware.rest[name] for name in robot.joint_names]
    assert CollisionChecker(robot)(np.array(rest)) is None


def test_all_three_torque_terms_together_stay_within_the_effort_limit():
    robot, random = hanging(max_following_error=10, max_jump=1), np.random.default_rng(1)
    with rehearse(robot) as rig:
        plant, torques = rig.plant, []
        plant.enable()
        wire, motors = Wire(rig.emulator, "unitree_go"), rig.emulator.lines[0].chain.motors
        seen = {motor.id: go.decode_reply(motor.reply()) for motor in motors}
        for cycle in range(200):
            if cycle % 20 == 0:
                command = Command(*random.uniform(-1, 1, (3, 12)) * np.array([[5], [60], [60]]))
            plant.write(command)
            for frame in wire.take():
                error = (frame.position - seen[frame.id].position) * math.tau / 32768
                speed_error = (frame.speed - seen[frame.id].speed) * math.tau / 256
                torque = frame.torque / 256 + (frame.kp * error + frame.kd * speed_error) / 1280
                torques.append(abs(torque) * GEAR)
                assert abs(frame.torque) <= 958 and abs(frame.speed) * math.tau / 256 <= 30 * GEAR
            seen = {motor.id: go.decode_reply(motor.reply()) for motor in motors}
            plant.clock.sleep_until(plant.clock.now() + plant.period)
            plant.read()
        assert plant.enabled and len(torques) == 1200
        assert 23.5 < max(torques) <= 23.7


def test_a_joint_resting_past_its_limit_gets_no_goal_there_and_no_jolt():
    with rehearse(hanging()) as rig:
        q = truth(rig)
        q[2] = 2.55
        rig.emulator.place(q)
        rig.plant.enable()
        shaft = rig.emulator.shafts["FL_knee"]
        drive = shaft.drive
        assert drive.angle / GEAR <= 2.5
        assert (drive.torque + drive.kp * (drive.angle - shaft.angle)) * GEAR == pytest.approx(
            0, abs=0.03
        )


@pytest.mark.parametrize("off", [0.19, -0.19])
def test_the_rotor_turn_is_found_from_rest(off):
    with rehearse(hanging()) as rig:
        q = truth(rig) + np.tile([off, -off, -abs(off)], 4)
        rig.emulator.place(q)
        rig.emulator.cut_power()
        rig.emulator.restore_power()
        assert rig.plant.enable().position == pytest.approx(q, abs=1e-4)


def test_enable_is_refused_away_from_rest():
    with rehearse(hanging()) as rig:
        q = truth(rig)
        q[10] += 0.3
        rig.emulator.place(q)
        wire = Wire(rig.emulator, "unitree_go", bus=1)
        with pytest.raises(JobError, match=r"RR_hip_pitch is not at rest.* 0\.(29|30)\d rad"):
            rig.controller.enable()
        assert rig.plant.read() is None
        assert all(map(is_damping, wire.take()))


@pytest.mark.parametrize("gap", [0.0, 0.3])
def test_after_a_brown_out_enable_waits_for_the_user_even_across_a_restart(gap):
    robot = arm("unitree_go")
    with rehearse(robot) as rig:
        controller, emulator = rig.controller, rig.emulator
        controller.enable()
        go_to(controller, robot.home_q - [0.0, math.tau / GEAR])  # where it looks as if at rest
        controller.run(0.8)
        emulator.cut_power("elbow")
        with pytest.raises(JobError, match="elbow"):
            controller.run(gap)
            emulator.restore_power()
            controller.run(0.1)
        emulator.restore_power()
        states = []
        controller.run(0.1, states.append)
        assert not states
        with pytest.raises(JobError, match=r"elbow may have lost power.*confirm_rest"):
            controller.enable()
        rig.plant.close()
        ports, clock = [str(emulator.lines[0].path)], rig.plant.clock
        with HardwarePlant(robot, ports, clock, wait=clock.wait) as restarted:
            with pytest.raises(JobError, match="may have lost power"):
                restarted.enable()
            emulator.place(robot.home_q + 0.4)
            with pytest.raises(JobError, match="not at rest"):
                restarted.confirm_rest()
            emulator.place(robot.home_q)
            restarted.confirm_rest()
            assert restarted.enable().position == pytest.approx(robot.home_q, abs=1e-4)


@pytest.mark.parametrize(("timeout", "gap", "speed"), [(0.02, 0.07, 8.0), (1.0, 0.5, 1.5)])
def test_a_fast_joints_travel_does_not_hide_a_short_brown_out(timeout, gap, speed):
    robot = arm("unitree_go", reply_timeout=timeout, watchdog=2.5)
    with rehearse(robot) as rig:
        controller, emulator = rig.controller, rig.emulator
        controller.enable()
        go_to(controller, robot.home_q - [0.0, 3.0], 3.0 / speed)
        controller.run(1.2 / speed)
        emulator.cut_power("elbow")
        back, wire = emulator.now() + gap, Wire(emulator, "unitree_go")
        emulator.record = lambda _: emulator.now() >= back and emulator.restore_power()
        with pytest.raises(JobError, match="elbow was silent"):
            controller.run(2.0)
        assert all(map(is_damping, wire.take()[-3:]))
        emulator.place(robot.home_q)
        with pytest.raises(JobError, match="elbow may have lost power"):
            rig.plant.enable()


def test_one_lost_frame_does_not_stop_a_fast_joint():
    with rehearse(arm("unitree_go")) as rig:
        controller, line = rig.controller, rig.emulator.lines[0]
        controller.enable()
        go_to(controller, [2.5, 1.84], 0.35)
        controller.run(0.2)
        assert rig.plant.readings[0].speed > 7
        line.muted = True
        rig.emulator.record = lambda _: setattr(line, "muted", False)
        controller.run(0.5)
        assert rig.plant.readings[0].lost == 1 and truth(rig)[0] == pytest.approx(2.5, abs=0.01)


@pytest.mark.parametrize("stop", ["hold", "limp"])
def test_a_fault_on_one_bus_damps_both_whatever_stop_means(stop):
    with rehearse(hanging(stop=stop)) as rig:
        rig.controller.enable()
        rig.controller.stop()
        rig.emulator.lines[1].chain.motors[0].error = 5
        rig.controller.run(0.02)
        assert rig.plant.fault == "RL_hip_roll reports error 5"
        wires = [Wire(rig.emulator, "unitree_go", bus) for bus in (0, 1)]
        rig.controller.run(0.02)
        frames = [frame for wire in wires for frame in wire.take()]
        assert {frame.id for frame in frames} == set(range(1, 13))
        assert all(map(is_damping, frames))


def test_motors_whose_replies_never_arrive_keep_getting_the_stop():
    with rehearse(arm("unitree_go")) as rig:
        rig.controller.enable()
        rig.emulator.lines[0].muted = True
        with pytest.raises(JobError, match="did not answer"):
            rig.controller.run(0.5)
        wire = Wire(rig.emulator, "unitree_go")
        rig.controller.run(0.5)
        frames = wire.take()
        assert len(frames) > 10 and all(map(is_damping, frames))


def test_a_new_driver_damps_a_robot_left_standing_before_its_first_reading():
    robot = load("quadruped")
    with rehearse(robot) as rig:
        rig.controller.enable()
        rig.controller.home()
        rig.controller.run()
        for bus in rig.plant.buses:  # as when its process is killed
            bus.link.port.close()
        wire, clock = Wire(rig.emulator, "unitree_go"), rig.plant.clock
        ports = [str(line.path) for line in rig.emulator.lines]
        with HardwarePlant(robot, ports, clock, wait=clock.wait) as restarted:
            frames = wire.take()
            assert frames[0].id == go.BROADCAST and all(map(is_damping, frames))
            wait(rig, 0.16)  # as long as a node takes to start
            restarted.read()
            assert is_damping(wire.take()[-1])
            assert rig.emulator.simulator.ground_truth().pose[2, 3] > 0.33


def test_a_crouch_one_rotor_turn_from_rest_does_not_pass_for_it_after_a_restart():
    robot = load("quadruped")
    with rehearse(robot) as rig:
        rig.controller.enable()
        go_to(rig.controller, [0.0, 0.76, 2.5 - math.tau / GEAR] * 4, 1.0)
        rig.controller.run(1.3)
        for bus in rig.plant.buses:
            bus.link.port.close()
        ports, clock = [str(line.path) for line in rig.emulator.lines], rig.plant.clock
        with HardwarePlant(robot, ports, clock, wait=clock.wait) as restarted:
            while restarted.read() is None:
                assert "not at rest" in restarted.fault and clock.now() < 10
                clock.sleep_until(clock.now() + restarted.period)
            assert restarted.enable().position == pytest.approx(truth(rig), abs=1e-3)
