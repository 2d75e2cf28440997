"""Unitree GO-M8010-6 motors."""

from legkin_ros.hardware.servos.family import ScanProbe, ServoFamily
from legkin_ros.hardware.servos.unitree_go import frames as go
from legkin_ros.hardware.servos.unitree_go.driver import UnitreeDriver
from legkin_ros.hardware.servos.unitree_go.emulator import UnitreeChain
from legkin_ros.hardware.servos.unitree_go.models import MODEL

FAMILY = ServoFamily(
    driver=lambda bus, hardware: UnitreeDriver(
        bus.channels, hardware.damping, 1 / hardware.cycle_rate()
    ),
    emulator=lambda _, members: UnitreeChain(members),
    probe=ScanProbe(
        (go.BAUD,),
        lambda id: go.encode_command(go.MotorCommand(id)),
        go.REPLY_SIZE,
        go.replies,
        lambda _: MODEL,
    ),
)
