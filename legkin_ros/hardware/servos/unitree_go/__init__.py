"""Unitree GO-M8010-6 motors."""

from legkin_ros.hardware.servos.family import ServoFamily
from legkin_ros.hardware.servos.unitree_go.driver import UnitreeDriver
from legkin_ros.hardware.servos.unitree_go.emulator import UnitreeChain

FAMILY = ServoFamily(
    driver=lambda bus, hardware: UnitreeDriver(
        bus.channels, hardware.damping, 1 / hardware.cycle_rate()
    ),
    emulator=lambda _, members: UnitreeChain(members),
)
