"""The makers' libraries against the emulator, which then cannot share a fault with our driver."""

import math

import dynamixel_sdk as dxl
import lewansoul_lx16a as lx
import pytest
import scservo_sdk as sts
import serial

from legkin_ros.hardware.emulator.bench import Emulator
from legkin_ros.hardware.emulator.lockstep import Lockstep
from support.hardware import arm

OK = (0, 0)  # the transfer's result, and the servo's error byte


def connect(sdk, emulator):
    class PortHandler(sdk.PortHandler):
        def writePort(self, packet):
            written = super().writePort(packet)
            emulator.serve()  # in lockstep: the reply is there before the library looks for it
            return written

    port = PortHandler(str(emulator.lines[0].path))
    assert port.openPort()
    return port


def settle(emulator):
    Lockstep(emulator).sleep_until(emulator.now() + 1.0)
    return [shaft.angle for shaft in emulator.shafts.values()]


def test_dynamixel_sdk_pings_commands_and_reads(tmp_path):
    with Emulator(arm("dynamixel"), [tmp_path / "port"]) as emulator:
        port, servo = connect(dxl, emulator), dxl.PacketHandler(2.0)
        assert servo.ping(port, 2) == (1020, *OK)
        assert servo.ping(port, 3)[1] == dxl.COMM_RX_TIMEOUT
        assert servo.broadcastPing(port) == ({1: [1020, 46], 2: [1020, 46]}, 0)
        assert servo.read4ByteTxRx(port, 1, 132) == (2048 - 332, *OK)
        assert [servo.write1ByteTxRx(port, id, 64, 1) for id in (1, 2)] == [OK, OK]
        assert servo.write1ByteTxRx(port, 1, 11, 3) == (0, 7)  # EEPROM, with torque on
        assert servo.write4ByteTxRx(port, 1, 116, 5000) == (0, 6)

        write, read = (
            dxl.GroupSyncWrite(port, servo, 116, 4),
            dxl.GroupSyncRead(port, servo, 132, 4),
        )
        for id, goal in (1, 2048), (2, 3072):
            write.addParam(id, list(goal.to_bytes(4, "little")))
            read.addParam(id)
        assert write.txPacket() == 0
        assert settle(emulator) == pytest.approx([0, math.pi / 2], abs=1e-3)
        assert read.txRxPacket() == 0
        assert [read.getData(id, 132, 4) for id in (1, 2)] == [2048, 3072]
        assert servo.read1ByteTxRx(port, 1, 146) == (35, *OK)

        assert servo.write1ByteTxRx(port, 1, 98, 5) == OK
        settle(emulator)
        assert servo.read1ByteTxRx(port, 1, 98) == (255, *OK)
        assert servo.write4ByteTxRx(port, 1, 116, 2000) == (0, 4)
        assert servo.reboot(port, 1) == OK
        assert servo.read1ByteTxRx(port, 1, 64) == (0, *OK)
        emulator.overheat("elbow")
        emulator.step()
        assert servo.read1ByteTxRx(port, 2, 70) == (4, 0, 0x80)
        port.closePort()


def test_feetech_sdk_pings_commands_and_reads(tmp_path):
    with Emulator(arm("feetech"), [tmp_path / "port"]) as emulator:
        port = connect(sts, emulator)
        servo = sts.sms_sts(port)
        assert servo.ping(2) == (777, *OK)
        assert servo.ping(3)[1] == sts.COMM_RX_TIMEOUT
        assert servo.ReadPos(1) == (2048 - 332, *OK)

        assert servo.WritePosEx(2, 1000, 500, 0) == OK
        settle(emulator)
        position, speed, *result = servo.ReadPosSpeed(2)
        assert (speed, *result) == (-500, *OK) and position == pytest.approx(3247 - 475, abs=5)

        for id, goal in (1, 2048), (2, 3072):
            servo.SyncWritePosEx(id, goal, 0, 0)
        assert servo.groupSyncWrite.txPacket() == 0
        assert settle(emulator) == pytest.approx([0, math.pi / 2], abs=1e-3)
        read = sts.GroupSyncRead(servo, 56, 4)
        assert read.addParam(1) and read.addParam(2) and read.txRxPacket() == 0
        assert [read.getData(id, 56, 2) for id in (1, 2)] == [2048, 3072]

        assert servo.write1ByteTxRx(2, 40, 128) == OK
        assert settle(emulator)[1] == pytest.approx(math.pi / 2, abs=1e-3)
        assert servo.ReadPos(2) == (2048, *OK)
        port.closePort()


def test_dynamixel_sdk_drives_protocol_1_servos(tmp_path):
    with Emulator(arm("dynamixel1"), [tmp_path / "port"]) as emulator:
        port, servo = connect(dxl, emulator), dxl.PacketHandler(1.0)
        assert servo.ping(port, 2) == (12, *OK)
        assert servo.ping(port, 3)[1] == dxl.COMM_RX_TIMEOUT
        assert servo.write2ByteTxRx(port, 1, 30, 1024) == (0, 2)  # past the angle limit
        assert [servo.write1ByteTxRx(port, id, 24, 1) for id in (1, 2)] == [OK, OK]
        write = dxl.GroupSyncWrite(port, servo, 30, 2)
        for id, goal in (1, 512), (2, 819):
            write.addParam(id, list(goal.to_bytes(2, "little")))
        assert write.txPacket() == 0
        assert settle(emulator) == pytest.approx([0, math.pi / 2], abs=1e-3)
        assert servo.read2ByteTxRx(port, 2, 36) == (819, *OK)
        emulator.overheat("elbow")
        emulator.step()
        assert servo.read2ByteTxRx(port, 2, 34) == (0, 0, 4)  # a shutdown zeroes the torque limit
        port.closePort()


def test_feetech_sdk_drives_scs_servos(tmp_path):
    with Emulator(arm("feetech_scs"), [tmp_path / "port"]) as emulator:
        port = connect(sts, emulator)
        servo = sts.scscl(port)
        assert servo.ping(2) == (1284, *OK)
        assert servo.ping(3)[1] == sts.COMM_RX_TIMEOUT
        start = servo.ReadPos(2)[0]
        assert servo.WritePos(2, 100, 0, 200) == OK
        settle(emulator)
        position, speed, *result = servo.ReadPosSpeed(2)
        assert (speed, *result) == (-200, *OK) and position == pytest.approx(start - 190, abs=3)
        for id, goal in (1, 512), (2, 819):
            servo.SyncWritePos(id, goal, 0, 1000)
        assert servo.groupSyncWrite.txPacket() == 0
        assert settle(emulator) == pytest.approx([0, math.pi / 2], abs=1e-3)
        assert servo.ReadPos(2) == (819, *OK)
        port.closePort()


def test_lewansoul_lx16a_drives_hiwonder_servos(tmp_path):
    class Serial(serial.Serial):
        def write(self, data):
            super().write(data)
            emulator.serve()

    with (
        Emulator(arm("hiwonder"), [tmp_path / "port"]) as emulator,
        Serial(str(tmp_path / "port"), 115200, timeout=1) as port,
    ):
        bus = lx.ServoController(port)
        assert (bus.get_servo_id(2), bus.get_position_limits(2)) == (2, (0, 1000))
        assert (bus.get_voltage(1), bus.get_temperature(1), bus.get_mode(1)) == (7400, 35, 0)
        assert not bus.is_motor_on(1)
        bus.move_prepare(1, 500, 200)
        bus.move_prepare(2, 875, 200)
        bus.move_start()
        assert settle(emulator) == pytest.approx([0, math.pi / 2], abs=1e-3)
        bus.set_servo_id(2, 7)
        assert bus.get_position(7) == 875 and bus.is_motor_on(7)
        bus.motor_off(7)
        assert not bus.is_motor_on(7)
