"""Each kind of fault gets its own reaction, under every `stop`, and only past its threshold."""

from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

from legkin_ros.control.faults import FaultKind
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.hardware.servos.dynamixel import frames as dxl
from legkin_ros.hardware.servos.feetech import frames as sts
from support import owned_arms
from support.hardware import (
    BINARY,
    TABLES,
    Wire,
    arm,
    cycle,
    drives,
    memory,
    torques,
    truth,
    wait,
    with_entry,
)

with_feedback = pytest.mark.parametrize("protocol", BINARY)
every_stop = pytest.mark.parametrize("stop", ["hold", "damp", "limp"])


def last_torques(wire, protocol):
    """The last value that the wire carried to each servo's torque register."""
    sent = {}
    for address, values in wire.writes():
        if address == TABLES[protocol].TORQUE.address:
            sent |= values
    return sent


@with_feedback
@every_stop
def test_a_hot_servo_is_relaxed_and_the_others_get_their_stop(protocol, stop):
    robot = with_entry(arm(protocol, stop=stop, max_temperature=60), "elbow", max_temperature=50)
    with rehearse(robot) as rig:
        plant, shafts = rig.plant, rig.emulator.shafts
        pose = plant.enable().position
        shafts["shoulder"].temperature, shafts["elbow"].temperature = 59, 49
        cycle(plant, 0.2, pose)
        assert plant.enabled
        wire, shafts["elbow"].temperature = Wire(rig.emulator, protocol), 50
        cycle(plant, 0.2, pose)
        assert (plant.active_fault.kind, plant.active_fault.joint) == ("overheated", "elbow")
        with pytest.raises(JobError, match="elbow is at 50 °C"):
            plant.enable()
        plant.stop()
        plant.close()
        if protocol == "unitree_go":
            assert wire.ends_in_stop() and drives(rig) == ["damp", "damp"]
            return
        sent = last_torques(wire, protocol)
        assert sent[2] == 0 and (sent.get(1) == 0) == (stop == "limp")
        assert drives(rig)[1] == "limp" and (drives(rig)[0] == "limp") == (stop == "limp")


@pytest.mark.parametrize("protocol", TABLES)
def test_a_servo_that_heats_up_while_it_holds_a_stopped_robot_is_relaxed_until_enabled(protocol):
    with rehearse(arm(protocol, stop="hold")) as rig:
        plant, elbow = rig.plant, rig.emulator.shafts["elbow"]
        plant.enable()
        plant.stop()
        for elbow.temperature, expected in (64, [1, 1]), (65, [1, 0]), (40, [1, 0]):
            cycle(plant, 0.2)
            assert torques(rig) == expected
        plant.enable()
        assert torques(rig) == [1, 1]


@every_stop
@pytest.mark.parametrize(
    ("flag", "kind"),
    [(0x20, FaultKind.OVERLOADED), (0x08, FaultKind.OVERLOADED), (0x01, FaultKind.SERVO_ERROR)],
)
def test_only_a_fault_that_holding_makes_worse_takes_the_torque_off(stop, flag, kind):
    with rehearse(arm("feetech", stop=stop)) as rig:
        pose, wire = rig.plant.enable().position, Wire(rig.emulator, "feetech")
        memory(rig).put(sts.STATUS, flag)
        cycle(rig.plant, 0.05, pose)
        assert rig.plant.active_fault.kind is kind
        assert drives(rig) == [stop, "limp" if kind is FaultKind.OVERLOADED else stop]
        is_off = last_torques(wire, "feetech").get(2) == 0
        assert is_off == (stop == "limp" or kind is FaultKind.OVERLOADED)


@with_feedback
@every_stop
def test_relax_takes_the_torque_off_and_readings_go_on(protocol, stop):
    with rehearse(arm(protocol, stop=stop)) as rig:
        plant = rig.plant
        pose, wire = plant.enable().position, Wire(rig.emulator, protocol)
        plant.relax()
        plant.stop()
        cycle(plant, 0.05, pose)
        assert drives(rig) == ["limp", "limp"]
        if protocol in TABLES:
            assert {address for address, _ in wire.writes()} == {TABLES[protocol].TORQUE.address}
        else:
            assert not any(any(frame[2:]) for frame in wire.take())
        rig.emulator.place(pose - 0.1)
        assert plant.read().position == pytest.approx(pose - 0.1, abs=0.006)
        plant.enable()
        assert drives(rig) == ["hold", "hold"]


@every_stop
@pytest.mark.parametrize("protocol", ["unitree_go", "feetech"])
@pytest.mark.parametrize(
    ("key", "kind"), [("max_following_error", "following_error"), ("max_jump", "bad_reading")]
)
def test_a_joint_has_thresholds_of_its_own(protocol, stop, key, kind):
    with rehearse(with_entry(arm(protocol, stop=stop), "elbow", **{key: 0.1})) as rig:
        plant, pose, faults = rig.plant, rig.plant.enable().position, []

        def displace(by):
            """Jam the joints that far from their goals, at once or a little in each cycle."""
            for there in np.linspace(truth(rig), pose - by, 2 if key == "max_jump" else 9)[1:]:
                rig.emulator.record = lambda _, there=there: rig.emulator.simulator.reset(there)
                rig.emulator.place(there)
                plant.read()
            for _ in range(round(0.25 / plant.period) if key == "max_following_error" else 0):
                cycle(plant, 0 if plant.active_fault else plant.period, pose)
            faults.extend(filter(None, [plant.active_fault]))

        displace(np.array([0.2, 0.09]))
        assert plant.enabled
        displace(np.array([0.2, 0.11 if key == "max_following_error" else 0.2]))
        is_unitree = protocol == "unitree_go"
        kind = "zero_lost" if is_unitree and key == "max_jump" else kind
        assert (faults[0].kind, faults[0].joint) == (kind, "elbow") and not plant.enabled
        assert drives(rig) == ["damp" if is_unitree else stop] * 2


@contextmanager
def gripping(protocol, effort, set_up=None):
    """An SO-101 that has closed its jaw on something rigid, with that bound on its effort."""
    robot = owned_arms.so101(protocol)
    blocked = robot.joints | {"gripper": replace(robot.joints["gripper"], lower=0.55)}
    with rehearse(robot, emulated=replace(robot, joints=blocked)) as rig:
        if set_up:
            set_up(rig.emulator.lines[0].chain.servos)
        pose = rig.plant.enable().position
        rig.plant.limit_effort(5, effort)
        cycle(rig.plant, 0.7, [*pose[:5], -0.15])
        yield rig


def pressing(rig):
    return -rig.emulator.simulator.read().effort[5]


@with_feedback
def test_a_bounded_gripper_presses_that_hard_and_meets_no_fault(protocol):
    with gripping(protocol, 0.4) as rig:
        assert 0.3 < pressing(rig) < 0.48 and rig.plant.enabled
        rig.plant.close()
        wait(rig, 0.2)
        assert 0.2 * (protocol != "unitree_go") - 0.01 < pressing(rig) < 0.48


def test_without_a_bound_the_same_grip_is_a_fault():
    with gripping("feetech", None) as rig:
        assert not rig.plant.enabled


def test_a_current_controlled_gripper_is_bounded_by_its_current_and_never_past_its_own():
    with gripping("dynamixel", 0.4, owned_arms.as_robotis_leaves_an_open_manipulator) as rig:
        assert pressing(rig) == pytest.approx(0.4, abs=0.01)
        for effort, current in (0.48, 100), (3.0, 200), (None, 200):
            rig.plant.limit_effort(5, effort)
            assert memory(rig, 5).get(dxl.GOAL_CURRENT) == pytest.approx(current, abs=1)


def test_the_overload_flag_that_lerobots_settings_raise_in_a_grip_is_no_fault():
    def set_up(servos):
        owned_arms.as_lerobot_leaves_an_so101(servos)
        servos[5].memory.put(sts.OVERLOAD_TIME, 10)  # 0.1 s in place of 2

    with gripping("feetech", 0.9, set_up) as rig:
        assert memory(rig, 5).get(sts.STATUS) == sts.OVERLOAD and rig.plant.enabled


@pytest.mark.parametrize(("joint", "effort"), [(2, 1.0), (-1, 1.0), (0, 0.0), (0, float("nan"))])
def test_a_bad_bound_is_refused(joint, effort):
    with rehearse(arm("feetech")) as rig, pytest.raises(LegkinError):
        rig.plant.limit_effort(joint, effort)
