import math
from dataclasses import replace

import numpy as np
import pytest

from legkin_ros.errors import JobError
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.hardware.emulator.servo import LIMP
from legkin_ros.hardware.servos.dynamixel import frames as dxl
from legkin_ros.hardware.servos.dynamixel1 import frames as ax
from legkin_ros.hardware.servos.feetech import frames as sts
from legkin_ros.hardware.servos.feetech_scs import frames as scs
from legkin_ros.hardware.servos.hiwonder import frames as lx
from support.hardware import TABLES, Wire, arm, go_to, memory, servo, truth, with_entry

both = pytest.mark.parametrize("protocol", ["dynamixel", "feetech"])
every_family = pytest.mark.parametrize("protocol", TABLES)


@both
def test_the_goal_and_the_speed_limit_are_set_before_torque_goes_on(protocol):
    table = TABLES[protocol]
    with rehearse(arm(protocol)) as rig:
        wire = Wire(rig.emulator, protocol)
        rig.controller.enable()
        *earlier, goal, torque = wire.writes()
    assert torque == (table.TORQUE.address, {1: 1, 2: 1})
    assert goal == (table.GOAL.address, {1: 2048 - 332, 2: 2048 + 1199})
    speed_limit = dxl.PROFILE_SPEED if table is dxl else sts.SPEED_LIMIT
    assert dict(earlier)[speed_limit.address][1] > 0


@pytest.mark.parametrize(
    ("protocol", "register", "value", "why"),
    [
        ("dynamixel", dxl.MODE, 1, "is in operating mode 1"),
        ("dynamixel", dxl.FIRMWARE, 37, "has firmware 37"),
        ("dynamixel", dxl.MAX_POSITION, 20, "takes goals from 0 to 20 only"),
        ("feetech", sts.MODE, 1, "is in operating mode 1"),
        ("feetech", sts.RESOLUTION, 2, "has an angle resolution of 2"),
        ("feetech", sts.MAX_POSITION, 0, "is set to turn without limits"),
        ("dynamixel1", ax.MAX_POSITION, 0, "is in wheel mode"),
        ("dynamixel1", ax.TORQUE_LIMIT, 0, "has a torque limit of 0"),
        ("feetech_scs", scs.MAX_POSITION, 0, "is in wheel mode"),
        ("hiwonder", lx.MODE, 1, "is in motor mode"),
    ],
)
def test_a_servo_set_up_unsafely_is_never_switched_on(protocol, register, value, why):
    with rehearse(arm(protocol)) as rig:
        memory(rig).put(register, value)
        wire = Wire(rig.emulator, protocol)
        with pytest.raises(JobError, match=rf"ID 2 \(elbow\) {why}"):
            rig.controller.enable()
        assert wire.writes() == []


def test_a_feetech_that_counts_past_one_turn_is_told_from_a_wrong_zero():
    with rehearse(arm("feetech")) as rig:
        memory(rig).put(sts.PHASE, 0x1C)
        servo(rig).horn = -4096
        with pytest.raises(JobError, match=r"elbow\) reads count -849.*bit 4 of register 18"):
            rig.controller.enable()
        servo(rig).horn = 0
        rig.controller.enable()


def test_an_sms_is_damped_without_the_value_that_only_an_sts_knows():
    with rehearse(arm("feetech", stop="damp")) as rig:
        memory(rig).put(sts.MODEL, 11272)  # an SM8512BL
        rig.controller.enable()
        wire = Wire(rig.emulator, "feetech")
        rig.plant.stop()
        assert dict(wire.writes()) == {40: {1: 2}, 42: {2: 2048 + 1199}}


@both
def test_servos_that_answer_only_reads_work_too(protocol):
    with rehearse(arm(protocol)) as rig:
        memory(rig).put(TABLES[protocol].REPLY_LEVEL, int(protocol == "dynamixel"))
        rig.controller.enable()
        assert memory(rig).get(TABLES[protocol].TORQUE) == 1


@pytest.mark.parametrize(
    ("protocol", "phase"), [("dynamixel", None), ("feetech", 12), ("feetech", 8)]
)
def test_sign_zero_gear_and_speed_units_give_the_joints_own_motion(protocol, phase):
    robot = with_entry(arm(protocol), "elbow", sign=-1, zero=0.4, gear=0.8)
    with rehearse(robot) as rig:
        if phase:
            memory(rig).put(sts.PHASE, phase)
        rig.controller.enable()
        go_to(rig.controller, [-0.51, 0.84], 1.0)
        rig.controller.run(0.6)
        state = rig.plant.read()
        assert state.position == pytest.approx(truth(rig), abs=0.002)
        assert state.velocity == pytest.approx([0.0, -1.0], abs=0.15)
        count = memory(rig).get(TABLES[protocol].POSITION)
        assert count == pytest.approx(2048 - 0.8 * (truth(rig)[1] - 0.4) * 4096 / math.tau, abs=1)


@both
def test_a_reading_far_outside_the_limits_is_refused(protocol):
    robot = with_entry(arm(protocol), "elbow", gear=0.5)
    with rehearse(with_entry(robot, "elbow", zero=1.5), emulated=robot) as rig:
        with pytest.raises(JobError, match=r"elbow reads 3\.34\d, outside its limits"):
            rig.controller.enable()
        assert rig.emulator.shafts["elbow"].drive == LIMP


@both
def test_a_joint_a_little_past_its_limit_is_eased_in(protocol):
    robot = with_entry(arm(protocol), "elbow", gear=0.5)
    with rehearse(with_entry(robot, "elbow", zero=1.2), emulated=robot) as rig:
        wire = Wire(rig.emulator, protocol)
        rig.controller.enable()
        rig.controller.run(0.6)
        elbow = 1.2 + wire.goals()[:, 1] / 0.5
    assert elbow[0] == pytest.approx(3.04, abs=0.005) and elbow[-1] <= robot.upper[1]
    assert (np.diff(elbow) <= 0).all() and (np.diff(elbow) > -0.005).all()


@pytest.mark.parametrize("protocol", [name for name in TABLES if name != "hiwonder"])
def test_a_restart_between_two_cycles_is_noticed(protocol):
    with rehearse(arm(protocol)) as rig:
        rig.controller.enable()
        rig.controller.run(0.05)
        rig.emulator.cut_power("elbow")
        rig.emulator.restore_power()
        with pytest.raises(JobError, match=r"elbow reports .*brown-out"):
            rig.controller.run(0.1)


def test_the_watchdog_stops_a_dynamixel_when_the_host_stalls_and_enable_clears_it():
    with rehearse(arm("dynamixel", watchdog=0.1)) as rig:
        rig.controller.enable()
        assert memory(rig).get(dxl.WATCHDOG) == 5
        rig.plant.clock.sleep_until(rig.plant.clock.now() + 0.15)
        with pytest.raises(JobError, match="watchdog tripped"):
            rig.controller.run(0.05)
        rig.controller.run(0.02)
        rig.controller.enable()
        go_to(rig.controller, [0.0, 1.5])
        rig.controller.run(1.0)
        assert truth(rig) == pytest.approx([0.0, 1.5], abs=0.003)


def test_an_overload_flag_does_not_keep_any_feetech_from_being_switched_off():
    with rehearse(arm("feetech", stop="limp")) as rig:
        rig.controller.enable()
        memory(rig, 0).put(sts.STATUS, 0x20)
        with pytest.raises(JobError, match="shoulder reports overload"):
            rig.controller.run(0.05)
        rig.plant.close()
        rig.emulator.serve()
        assert [memory(rig, index).get(sts.TORQUE) for index in (0, 1)] == [0, 0]


def test_a_dynamixel_turned_past_the_seam_while_slack_is_refused():
    with rehearse(with_entry(arm("dynamixel"), "elbow", zero=0.1)) as rig:
        rig.emulator.shafts["elbow"].angle += math.tau
        with pytest.raises(JobError, match="outside its limits"):
            rig.plant.enable()


def test_a_dynamixels_profile_speed_stays_within_its_own_velocity_limit():
    with rehearse(arm("dynamixel")) as rig:
        memory(rig).put(dxl.SPEED_LIMIT, 50)
        rig.controller.enable()
        shoulder, elbow = (memory(rig, index).get(dxl.PROFILE_SPEED) for index in (0, 1))
    assert (shoulder, elbow) == (416, 50)  # the shoulder's 10 rad/s, in 0.229 rev/min


@pytest.mark.parametrize(("phase", "count"), [(12, 50), (8, 1)])
def test_a_slow_feetech_gets_no_speed_limit_that_it_would_take_for_none(phase, count):
    robot = arm("feetech")
    slow = replace(robot.joints["elbow"], velocity=0.05)
    with rehearse(replace(robot, joints=robot.joints | {"elbow": slow})) as rig:
        memory(rig).put(sts.PHASE, phase)
        wire = Wire(rig.emulator, "feetech")
        rig.controller.enable()
        assert dict(wire.writes())[sts.SPEED_LIMIT.address][2] == count


@every_family
def test_a_stop_gets_through_though_replies_to_an_interrupted_read_drown_its_start(protocol):
    with rehearse(arm(protocol, stop="limp")) as rig:
        rig.controller.enable()
        line = rig.emulator.lines[0]
        line.baud = servo(rig, 0).baud = servo(rig, 1).baud = 1  # deaf until the host pauses
        rig.emulator.record = lambda _: setattr(line, "baud", None)
        rig.plant.close()
        rig.emulator.serve()
        assert [memory(rig, index).get(TABLES[protocol].TORQUE) for index in (0, 1)] == [0, 0]
