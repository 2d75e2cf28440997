"""The makers' libraries against the emulator, which then cannot share a fault with our driver."""

import math

import dynamixel_sdk as dxl
import pytest
import scservo_sdk as sts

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
    return emulator.simulator.read().position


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
