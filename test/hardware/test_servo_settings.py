from contextlib import contextmanager

import pytest

from legkin_ros.errors import JobError, LegkinError
from legkin_ros.hardware.emulator.bench import Emulator
from legkin_ros.hardware.emulator.line import Noise
from legkin_ros.hardware.emulator.lockstep import Lockstep
from legkin_ros.hardware.layout import with_hardware
from legkin_ros.hardware.servo_settings import open_settings, series_of
from legkin_ros.hardware.servos.dynamixel import frames as dxl
from legkin_ros.model.profile.families import FAMILIES
from support.hardware import SCALES, TABLES, Wire, arm

every_family = pytest.mark.parametrize("protocol", TABLES)


@contextmanager
def bench(tmp_path, protocol, speaking=None, noise=None):
    """An editor and its emulator, whose servos hear only at their own rate."""
    baud = FAMILIES[protocol].baud
    buses = {"bus1": {"protocol": protocol, "port": "unused", "baud": baud}}
    robot, port = with_hardware(arm(protocol), buses=buses), tmp_path / "port"
    with Emulator(robot, [port], noise=noise) as emulator:
        clock = Lockstep(emulator)
        options = {"clock": clock, "wait": clock.wait}
        with open_settings(str(port), speaking or protocol, baud, **options) as editor:
            yield editor, emulator


@every_family
def test_settings_are_read_without_a_write(tmp_path, protocol):
    with bench(tmp_path, protocol) as (editor, emulator):
        wire, (centre, step) = Wire(emulator, protocol), SCALES[protocol]
        found = editor.read(2)
        assert found.position == centre + round(emulator.shafts["elbow"].angle / step)
        assert (found.torque, found.temperature_c, found.errors) == (False, 35, "")
        assert found.limits[0] < found.position < found.limits[1] and 5 < found.voltage_v < 13
        assert wire.writes() == []
        assert found.details == series_of(protocol).details(
            emulator.lines[0].chain.servos[1].memory
        )


@every_family
@pytest.mark.parametrize("noise", [Noise(), Noise(True, True, 0.03, 0.03)])
def test_a_new_id_and_rate_outlast_a_power_cycle_and_nothing_else_changes(
    tmp_path, protocol, noise
):
    table, baud = TABLES[protocol], 115200 if protocol == "hiwonder" else 57600
    with bench(tmp_path, protocol, noise=noise) as (editor, emulator):
        other, servo = emulator.lines[0].chain.servos
        before = bytes(other.memory), bytes(servo.memory)
        editor.set_id(2, 9)
        editor.set_baud(9, baud)
        assert not hasattr(table, "LOCK") or servo.memory.get(table.LOCK) == 1
        emulator.cut_power()
        emulator.restore_power()
        assert (editor.read(9).id, editor.read(9).baud) == (9, baud)
        eeprom = table.TEMPERATURE.address if protocol == "hiwonder" else table.TORQUE.address
        changed = [at for at in range(eeprom) if servo.memory[at] != before[1][at]]
        assert changed == [table.ID.address, table.ID.address + 1][: 1 + (protocol != "hiwonder")]
        assert other.memory[:eeprom] == before[0][:eeprom]


@every_family
def test_an_id_in_use_or_a_servo_that_holds_is_refused(tmp_path, protocol):
    with bench(tmp_path, protocol) as (editor, emulator):
        wire = Wire(emulator, protocol)
        with pytest.raises(JobError, match="ID 1 is in use"):
            editor.set_id(2, 1)
        with pytest.raises(LegkinError, match="IDs run from 0"):
            editor.set_id(2, 254)
        with pytest.raises(LegkinError, match=r"115200.* baud, not at 1234"):
            editor.set_baud(2, 1234)
        emulator.lines[0].chain.servos[1].memory.put(TABLES[protocol].TORQUE, 1)
        with pytest.raises(JobError, match="ID 2 has its torque on"):
            editor.set_id(2, 3)
        assert wire.writes() == []


def test_a_servo_of_another_family_is_left_alone(tmp_path):
    with bench(tmp_path, "dynamixel1", speaking="feetech") as (editor, emulator):
        wire = Wire(emulator, "feetech")
        for change in lambda: editor.set_id(2, 3), lambda: editor.reboot(2):
            with pytest.raises(JobError, match="AX-12A, which needs the protocol dynamixel1"):
                change()
        assert wire.writes() == []


def test_a_reboot_clears_a_shutdown(tmp_path):
    with bench(tmp_path, "dynamixel") as (editor, emulator):
        emulator.lines[0].chain.servos[1].memory.put(dxl.HARDWARE_ERROR, 32)
        assert editor.read(2).errors.startswith("overload")
        editor.reboot(2)
        assert editor.read(2).errors == ""
