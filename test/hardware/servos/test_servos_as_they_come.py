"""Servos that other software has set up, or is about to use."""

import numpy as np
import pytest

from legkin_ros.errors import JobError
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.hardware.layout import with_hardware
from legkin_ros.hardware.servos.dynamixel import frames as dxl
from legkin_ros.hardware.servos.feetech import frames as sts
from support import owned_arms
from support.hardware import (
    SCALES,
    TABLES,
    Wire,
    arm,
    count,
    cycle,
    go_to,
    memory,
    reopened,
    torques,
    truth,
    wait,
)

every_family = pytest.mark.parametrize("protocol", TABLES)


@pytest.mark.parametrize(
    ("protocol", "first_id", "set_up", "borrowed"),
    [
        ("feetech", 1, owned_arms.as_lerobot_leaves_an_so101, (41, 56)),
        ("dynamixel", 1, owned_arms.as_lerobot_leaves_a_koch, (65, 116)),
        ("dynamixel", 11, owned_arms.as_robotis_leaves_an_open_manipulator, (65, 116)),
    ],
)
def test_an_owners_arm_moves_and_is_left_as_it_was_found(protocol, first_id, set_up, borrowed):
    table, goal = TABLES[protocol], np.array([0.6, -0.2, 0.1, 0.6, -0.7, 1.1])

    def settings(servo):
        """All of its EEPROM, and its RAM without the torque, the goal and the readings."""
        found = servo.memory[: table.TORQUE.address] + servo.memory[slice(*borrowed)]
        return found if table is dxl else found[:41] + found[43:]

    with rehearse(owned_arms.so101(protocol, first_id)) as rig:
        servos = rig.emulator.lines[0].chain.servos
        set_up(servos)
        before, wire = list(map(settings, servos)), Wire(rig.emulator, protocol)
        rig.controller.enable()
        rig.plant.limit_effort(5, 0.3)
        go_to(rig.controller, goal, 0.8)
        rig.controller.run(1.3)
        assert truth(rig) == pytest.approx(goal, abs=0.03)
        rig.plant.close()
        assert min(address for address, _ in wire.writes()) == table.TORQUE.address
        wait(rig, 0.6)  # a watchdog that was left armed would trip
        assert list(map(settings, servos)) == before and torques(rig) == [1] * 6


@every_family
def test_a_servos_own_narrower_limits_are_kept_to_with_a_warning(protocol, caplog):
    table, centre = TABLES[protocol], SCALES[protocol][0]
    highest = round(0.3 / count(protocol))
    with rehearse(arm(protocol, max_following_error=10)) as rig:
        memory(rig, 0).put(table.MAX_POSITION, centre + highest)
        wire, start = Wire(rig.emulator, protocol), rig.plant.enable().position
        zero = rig.plant.readings[0].channel.zero
        assert rig.plant.limits[1][0] == pytest.approx(zero + highest * count(protocol))
        cycle(rig.plant, 0.4, [1.0, start[1]])
        assert wire.goals()[:, 0].max() == pytest.approx(highest * count(protocol))
    assert "own limits narrow shoulder" in caplog.text


def test_all_that_is_wrong_is_listed_at_once():
    with rehearse(arm("dynamixel")) as rig:
        memory(rig, 0).put(dxl.MODE, 1)
        memory(rig, 1).put(dxl.MODE, 16)
        memory(rig, 1).put(dxl.FIRMWARE, 37)
        rig.emulator.shafts["shoulder"].temperature = 70
        cycle(rig.plant, 0.1)
        with pytest.raises(JobError) as error:
            rig.plant.enable()
    for part in "shoulder is at 70", "operating mode 1;", "operating mode 16", "firmware 37":
        assert part in str(error.value)


SAME_FRAMES = "feetech", "feetech_scs", "dynamixel1"


@pytest.mark.parametrize(
    ("expected", "found"), [(a, b) for a in SAME_FRAMES for b in SAME_FRAMES if a != b]
)
def test_nothing_is_written_to_a_servo_of_another_family(expected, found):
    with rehearse(arm(found)) as rig:
        rig.plant.close()
        wire = Wire(rig.emulator, expected)
        with reopened(rig, arm(expected, stop="limp")) as plant:
            with pytest.raises(JobError, match=f"elbow reports .* needs the protocol {found};"):
                plant.enable()
            plant.relax()
            cycle(plant, 0.1)
        assert wire.bytes and wire.writes() == []


def test_a_dynamixel_with_another_control_table_is_not_driven():
    with rehearse(arm("dynamixel")) as rig:
        memory(rig).put(dxl.MODEL, 350)  # an XL-320
        wire = Wire(rig.emulator, "dynamixel")
        with pytest.raises(JobError, match="elbow reports that its model is unknown"):
            rig.plant.enable()
        assert wire.writes() == []


def test_a_second_program_takes_over_a_holding_arm_without_a_drop():
    with rehearse(owned_arms.so101()) as rig:
        rig.controller.enable()
        go_to(rig.controller, [0, 0.3, 0, 0, 0, 0.6], 0.8)  # reaching out, where it sags most
        rig.controller.run(1.3)
        before, goals = truth(rig), [memory(rig, i).get(sts.GOAL) for i in range(6)]
        rig.plant.close()
        wait(rig, 0.2)
        wire = Wire(rig.emulator, "feetech")
        with reopened(rig) as plant:
            cycle(plant, 0.1)
            assert wire.writes() == []
            plant.enable()
            written = wire.writes()
            cycle(plant, 0.4)
        assert truth(rig) == pytest.approx(before, abs=0.004)
    assert list(dict(written)[sts.GOAL.address].values()) == pytest.approx(goals, abs=1)
    assert all(all(values.values()) for at, values in written if at == sts.TORQUE.address)


@every_family
def test_a_failed_enable_leaves_each_servos_torque_as_it_was(protocol):
    with rehearse(arm(protocol, stop="hold")) as rig:
        rig.plant.enable()
        rig.plant.stop()
        assert torques(rig) == [1, 1]
        memory(rig).put(TABLES[protocol].TORQUE, 0)
        elbow, line = rig.emulator.shafts["elbow"], rig.emulator.lines[0]

        def shift_the_reading_once_it_is_on(_):
            if memory(rig).get(TABLES[protocol].TORQUE):
                elbow.angle, line.tap = elbow.angle - 1.0, None

        line.tap = shift_the_reading_once_it_is_on
        with pytest.raises(JobError, match="elbow jumped"):
            rig.plant.enable()
        assert torques(rig) == [1, 0] and not rig.plant.enabled


@pytest.mark.parametrize(("latency", "rate"), [(0.0, 250), (0.001, 125)])
def test_the_default_rate_is_one_that_the_bus_can_hold(latency, rate, caplog):
    robot = with_hardware(owned_arms.so101("unitree_go"), rate=None)
    with rehearse(robot) as rig:
        rig.plant.close()
        lockstep = rig.plant.clock

        class SlowAdapter:
            late, sleep_until = 0.0, lockstep.sleep_until

            def now(self):
                return lockstep.now() + self.late

            def wait(self, fds, timeout):
                self.late += latency
                return lockstep.wait(fds, timeout)

        rig.plant.clock = SlowAdapter()
        with reopened(rig) as plant:
            assert 1 / plant.period == pytest.approx(rate)
    assert (f"the rate is {rate} Hz" in caplog.text) == (latency > 0)
