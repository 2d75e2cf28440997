"""The safety rules that hold for every protocol, judged by the bytes on the wire."""

import math
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from legkin_ros.control.plant import Command
from legkin_ros.errors import JobError
from legkin_ros.hardware.emulator.line import Noise
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.hardware.emulator.servo import LIMP
from legkin_ros.model.parts import Servo
from support.hardware import (
    BINARY,
    PATIENT,
    PROTOCOLS,
    TABLES,
    Wire,
    arm,
    count,
    go_to,
    load,
    running_emulator,
    truth,
    write_profile,
)
from support.noisy_bus import soak

every_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)
with_feedback = pytest.mark.parametrize("protocol", BINARY)
STILL = np.zeros(2)


def wire_goals(wire, protocol):
    """In joint angles. A Unitree's count starts within one rotor turn of wherever it was."""
    goals = wire.goals() + [entry.zero for entry in arm(protocol).profile.hardware.joints.values()]
    turn = 2 * math.pi / 6.33
    return goals + np.floor(load("pen_arm").home_q / turn) * turn * (protocol == "unitree_go")


def stopped_by(rig, seconds=1.0, observe=None):
    """The fault. Where the profile stops by going limp, the wire must show that it did."""
    bus = rig.plant.buses[0]
    wire = Wire(rig.emulator, bus.layout.protocol)
    with pytest.raises(JobError) as error:
        rig.controller.run(seconds, observe)
    assert not rig.plant.enabled
    assert bus.stop_mode != "limp" or wire.ends_in_stop()
    return str(error.value)


@every_protocol
def test_nothing_is_driven_before_enable(protocol):
    with rehearse(arm(protocol)) as rig:
        wire = Wire(rig.emulator, protocol)
        rig.controller.run(0.2)
        rig.plant.write(Command(STILL, STILL, STILL))
        if protocol in TABLES:
            assert wire.bytes and wire.writes() == []
        elif protocol == "text":
            assert wire.take() == []
        else:
            assert {frame[2:-1] for frame in wire.take()} == {(0, 0, 0, 0)}  # only damping
        assert all(shaft.drive[1:4] == LIMP[1:4] for shaft in rig.emulator.shafts.values())
        assert rig.controller.state.position == pytest.approx(truth(rig), abs=count(protocol))


@with_feedback
def test_enabling_starts_from_where_a_hand_left_the_arm(protocol):
    with rehearse(arm(protocol, stop="limp")) as rig:
        rig.controller.enable()
        rig.controller.run(0.05)
        rig.controller.stop()
        moved = truth(rig)
        for _ in range(8):
            rig.emulator.place(moved := moved + np.array([0.1, -0.1]))
            rig.controller.run(0.02)
        wire, rows = Wire(rig.emulator, protocol), []
        rig.emulator.record = rows.append
        rig.controller.enable()
        rig.controller.run(0.3)
        assert np.abs(wire_goals(wire, protocol) - moved).max() < count(protocol)
        assert np.abs(np.array(rows)[:, [1, 3]] - moved).max() < count(protocol)


@every_protocol
def test_no_goal_passes_a_position_or_speed_limit(protocol):
    robot = arm(protocol, max_following_error=10)
    with rehearse(robot) as rig:
        plant, wire = rig.plant, Wire(rig.emulator, protocol)
        plant.enable()
        for _ in range(round(2.5 / plant.period)):
            plant.clock.sleep_until(plant.clock.now() + plant.period)
            plant.read()
            plant.write(Command(np.array([1e300, -1e300]), np.array([1e9, -1e9]), STILL + 1e300))
        assert plant.enabled
        assert truth(rig) == pytest.approx([plant.limits[1][0], plant.limits[0][1]], abs=0.05)
        goals = wire_goals(wire, protocol)
    assert (goals >= robot.lower).all() and (goals <= robot.upper).all()
    if protocol != "unitree_go":  # whose goals also give way to the effort limit
        assert (
            np.abs(np.diff(goals, axis=0)) <= robot.max_speed * plant.period + count(protocol)
        ).all()


@every_protocol
@pytest.mark.parametrize("row", range(3))
def test_a_command_that_is_not_finite_stops_the_robot(protocol, row):
    with rehearse(arm(protocol)) as rig:
        start = rig.plant.enable().position
        wire = Wire(rig.emulator, protocol)
        rows = np.array([start + 0.01, STILL, STILL])
        rows[row, 1] = [math.nan, math.inf, -math.inf][row]
        rig.plant.write(Command(*rows))
        rig.plant.read()
        assert "elbow is not a finite number" in rig.plant.fault and not rig.plant.enabled
        assert all(
            np.abs(goal - start).max() < count(protocol) for goal in wire_goals(wire, protocol)
        )


@every_protocol
def test_stop_acts_at_once_and_holds_until_enable(protocol):
    with rehearse(arm(protocol, stop="hold")) as rig:
        controller = rig.controller
        controller.enable()
        go_to(controller, [0.5, 1.0], 2.0)
        controller.run(0.5)
        wire, there = Wire(rig.emulator, protocol), truth(rig)
        wire.take()
        controller.stop()
        rig.plant.write(Command(STILL, STILL, STILL))
        controller.run(0.5)
        assert len(np.unique(wire.goals(), axis=0)) == (protocol != "text")
        assert truth(rig) == pytest.approx(there, abs=0.04)
        assert all(shaft.drive.kp != 0 for shaft in rig.emulator.shafts.values())
        controller.enable()
        go_to(controller, [0.0, 1.5])
        controller.run(1.0)
        assert truth(rig) == pytest.approx([0.0, 1.5], abs=2 * count(protocol))


@with_feedback
def test_a_limp_arm_coasts_further_than_a_damped_one(protocol):
    coasted = {}
    for stop in "limp", "damp":
        with rehearse(arm(protocol, stop=stop)) as rig:
            rig.controller.enable()
            go_to(rig.controller, [1.5, 1.84], 1.5)
            rig.controller.run(0.6)
            start = truth(rig)
            rig.controller.stop()
            rig.controller.run(0.5)
            coasted[stop] = truth(rig)[0] - start[0]
            assert (rig.emulator.shafts["elbow"].drive[1:] == LIMP[1:]) == (stop == "limp")
    assert coasted["limp"] > 3 * abs(coasted["damp"])


@with_feedback
@pytest.mark.parametrize("noise", [Noise(echo=True, split=True), Noise(True, True, 0.02, 0.02)])
def test_echoes_splits_and_bad_packets_are_ridden_out(protocol, noise):
    with rehearse(arm(protocol), noise=noise) as rig:
        rows, seen, shoulder = [], [], rig.plant.readings[0]
        rig.emulator.record = rows.append
        rig.controller.enable()
        go_to(rig.controller, [0.3, 1.0], 1.5)
        rig.controller.run(2.0, lambda s: seen.append((s.time, shoulder.time, shoulder.position)))
        assert rig.plant.buses[0].link.echoes
        assert (sum(reading.lost for reading in rig.plant.readings) > 0) == (noise.drop > 0)
        assert truth(rig) == pytest.approx([0.3, 1.0], abs=2 * count(protocol))
    (stamps, times, positions), rows = np.transpose(seen), np.array(rows)
    assert (np.diff(stamps) > 0).all() and (stamps <= times).all()
    assert np.abs(positions - np.interp(times, rows[:, 0], rows[:, 1])).max() < count(protocol)


@with_feedback
@pytest.mark.parametrize(("joint", "who"), [("shoulder", "1 (shoulder)"), ("elbow", "2 (elbow)")])
def test_a_silent_servo_is_named_and_nothing_stale_is_published(protocol, joint, who):
    with rehearse(arm(protocol, stop="limp")) as rig:
        rig.controller.enable()
        rig.controller.run(0.05)
        rig.emulator.cut_power(joint)
        cut, states = rig.plant.clock.now(), []
        fault = stopped_by(rig, 0.5, states.append)
        assert fault.endswith(f"expected IDs 1, 2, but {who} did not answer")
        rig.controller.run(0.2, states.append)
        assert all(state.time <= cut for state in states)
        with pytest.raises(JobError, match=joint):
            rig.controller.enable()


@with_feedback
def test_servos_that_share_an_id_are_told_from_silent_ones(protocol):
    with rehearse(arm(protocol)) as rig:
        chain = rig.emulator.lines[0].chain
        if protocol in TABLES:
            chain.servos[1].memory.put(TABLES[protocol].ID, 1)
        else:
            chain.motors[1].id = 1
        with pytest.raises(JobError, match=r"garbled.*two servos with one ID"):
            rig.controller.enable()


@with_feedback
@pytest.mark.parametrize(("temperature", "why"), [(61, "is at 61 °C"), (95, "reports too hot")])
def test_overheating_stops_the_robot_by_our_limit_or_the_servos(protocol, temperature, why):
    if protocol == "hiwonder":  # which reports no errors
        why = f"is at {temperature} °C"
    with rehearse(arm(protocol, max_temperature=60, stop="limp")) as rig:
        rig.controller.enable()
        rig.emulator.shafts["elbow"].temperature = temperature
        rig.emulator.step()
        assert f"elbow {why}" in stopped_by(rig, 0.2)
        with pytest.raises(JobError, match="elbow"):
            rig.controller.enable()


@with_feedback
def test_a_blocked_joint_stops_the_robot(protocol):
    with rehearse(arm(protocol, stop="limp")) as rig:
        rig.controller.enable()
        start = truth(rig)
        rig.emulator.record = lambda _: rig.emulator.simulator.reset(start)
        go_to(rig.controller, start + np.array([0.0, -1.0]))
        assert "elbow is" in (message := stopped_by(rig)) and "from its goal" in message


@with_feedback
def test_a_jump_in_a_reading_stops_the_robot_and_is_not_published(protocol):
    with rehearse(arm(protocol, stop="limp")) as rig:
        rig.controller.enable()
        rig.controller.run(0.05)
        start, states = truth(rig), []
        rig.emulator.simulator.reset(start + np.array([0.6, 0.0]))
        rig.emulator.step()
        assert re.search(r"shoulder jumped by 0.[56]", stopped_by(rig, 0.1, states.append))
        assert all(abs(state.position[0] - start[0]) < 0.01 for state in states)


@every_protocol
@pytest.mark.parametrize("moving", [True, False])
def test_after_a_long_stall_a_moving_robot_stops_instead_of_leaping(protocol, moving):
    with rehearse(arm(protocol, stop="hold")) as rig:
        rig.controller.enable()
        if moving:
            go_to(rig.controller, truth(rig) + np.array([2.0, 0.0]), 2.0)
        rig.controller.run(0.2)
        before = truth(rig)
        rig.plant.clock.sleep_until(rig.plant.clock.now() + 0.6)
        if moving:
            assert re.search(r"stalled for 0\.6 s|watchdog tripped", stopped_by(rig))
        elif protocol != "dynamixel":  # which has its own watchdog
            rig.controller.run(0.2)
        rig.plant.clock.sleep_until(rig.plant.clock.now() + 0.3)
        assert truth(rig) == pytest.approx(before, abs=0.15)


@pytest.mark.parametrize(
    ("stall", "step", "refused"), [(0.45, 0.3, False), (0.55, 0.2, False), (0.55, 0.3, True)]
)
def test_with_no_follower_a_goal_that_ran_on_during_a_long_stall_is_refused(stall, step, refused):
    with rehearse(arm("feetech", stop="limp")) as rig:
        plant, pose = rig.plant, rig.plant.enable().position
        plant.clock.sleep_until(plant.clock.now() + stall)
        wire = Wire(rig.emulator, "feetech")
        plant.write(Command(pose + np.array([step, 0.0]), STILL, STILL))
        assert ("shoulder would have to leap" in plant.fault) == refused
        assert wire.ends_in_stop() == refused


@every_protocol
def test_an_unplugged_adapter_is_reopened_and_the_robot_stays_disabled(protocol):
    with rehearse(arm(protocol)) as rig:
        controller, line = rig.controller, rig.emulator.lines[0]
        controller.enable()
        controller.run(0.05)
        line.hang_up()
        assert f"{line.path}: the adapter was unplugged" in stopped_by(rig)
        controller.run(0.7)
        assert "no such port" in rig.plant.fault
        line.plug_in()
        wire = Wire(rig.emulator, protocol)
        controller.run(0.7)
        # Nothing is written to position servos, not even torque off: they were told to hold.
        assert len(wire.writes() if protocol in TABLES else wire.goals()) == 0
        assert not controller.enabled
        if protocol == "unitree_go":
            rig.plant.confirm_rest()
        controller.enable()
        go_to(controller, [0.0, 1.5])
        controller.run(1.0)
        assert truth(rig) == pytest.approx([0.0, 1.5], abs=2 * count(protocol))


@every_protocol
def test_an_adapter_that_is_back_by_the_next_cycle_still_stops_the_robot(protocol):
    with rehearse(arm(protocol)) as rig:
        pose, line = rig.plant.enable().position, rig.emulator.lines[0]
        rig.plant.clock.sleep_until(rig.plant.clock.now() + 0.4)
        rig.plant.write(Command(pose, STILL, STILL))
        rig.plant.clock.sleep_until(rig.plant.clock.now() + 0.2)
        line.hang_up()
        rig.plant.write(Command(pose, STILL, STILL))
        line.plug_in()
        rig.plant.read()
        assert "unplugged" in rig.plant.fault and not rig.plant.enabled


@with_feedback
def test_an_exception_sends_the_stop_and_frees_the_port(protocol):
    descriptors = len(os.listdir("/proc/self/fd"))
    with rehearse(arm(protocol, stop="limp")) as rig:
        with pytest.raises(ZeroDivisionError), rig.plant:
            rig.controller.enable()
            go_to(rig.controller, [0.5, 1.0])
            rig.controller.run(0.2)
            wire = Wire(rig.emulator, protocol)
            raise ZeroDivisionError
        assert wire.ends_in_stop()
    assert len(os.listdir("/proc/self/fd")) == descriptors


def test_a_second_signal_does_not_cut_the_stop_short():
    with rehearse(arm("unitree_go")) as rig:
        rig.controller.enable()
        wire, line = Wire(rig.emulator, "unitree_go"), rig.emulator.lines[0]
        record = line.tap
        line.tap = lambda data: (record(data), signal.raise_signal(signal.SIGINT))
        with suppress(KeyboardInterrupt):
            rig.plant.close()
        line.tap = record
        assert [frame.id for frame in wire.take()] == [15, 1, 2]


def test_a_program_that_never_closes_its_plant_still_sends_the_stop(tmp_path):
    robot = arm("unitree_go", stop="hold")
    script = """if True:
        import sys
        import legkin_ros as lk
        from legkin_ros.hardware.plant import HardwarePlant
        HardwarePlant(lk.load(sys.argv[1]), sys.argv[2:]).enable()
        sys.exit(7)
    """
    profile = write_profile(tmp_path / "arm.yaml", robot, **PATIENT)
    with running_emulator(robot, tmp_path) as emulator:
        wire = Wire(emulator, "unitree_go")
        assert subprocess.call([sys.executable, "-c", script, profile, tmp_path / "port"]) == 7
    assert wire.ends_in_stop()


@with_feedback
def test_an_enable_that_fails_half_way_leaves_no_servo_on(protocol):
    with rehearse(arm(protocol)) as rig:
        wire, line = Wire(rig.emulator, protocol), rig.emulator.lines[0]
        record, shoulder = line.tap, rig.emulator.shafts["shoulder"]

        def cut_once_the_shoulder_is_on(data):
            record(data)
            line.chain.tick(rig.emulator.now())
            if shoulder.drive != LIMP:
                rig.emulator.cut_power("elbow")

        line.tap = cut_once_the_shoulder_is_on
        with pytest.raises(JobError, match="elbow"):
            rig.controller.enable()
        assert wire.ends_in_stop() and not rig.plant.enabled


def test_the_follower_is_told_only_what_is_known_of_the_servos():
    inputs = {}
    for protocol in PROTOCOLS:
        robot = arm(protocol)
        unknown = dict.fromkeys(robot.joint_names, Servo(400, 20))
        with rehearse(replace(robot, servos=unknown)) as rig:
            inputs[protocol] = rig.plant.servos[0].input, rig.plant.has_feedback
            assert rig.plant.unmeasured == "shoulder, elbow" * (protocol != "unitree_go")
    assert inputs == {
        "unitree_go": ("impedance", True),
        "dynamixel": ("black_box", True),
        "feetech": ("black_box", True),
        "dynamixel1": ("black_box", True),
        "feetech_scs": ("black_box", True),
        "hiwonder": ("black_box", True),
        "text": ("black_box", False),
    }


@with_feedback
def test_flipped_bits_and_lost_bytes_give_no_wrong_value_and_stop_nothing(protocol):
    tally = soak(protocol, 1500, Noise(corrupt=0.01, drop=0.01))
    assert (tally.cycles, tally.wrong) == (1500, 0) and tally.damaged > 90
