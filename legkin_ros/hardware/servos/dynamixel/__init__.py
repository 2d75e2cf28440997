"""Dynamixel X series, over Protocol 2.0."""

from legkin_ros.hardware.servos.dynamixel.driver import DynamixelSeries
from legkin_ros.hardware.servos.dynamixel.emulator import DynamixelServo
from legkin_ros.hardware.servos.dynamixel.frames import DIALECT
from legkin_ros.hardware.servos.family import ServoFamily
from legkin_ros.hardware.servos.registers.driver import RegisterDriver
from legkin_ros.hardware.servos.registers.emulator import RegisterChain

FAMILY = ServoFamily(
    driver=lambda bus, hardware: RegisterDriver(
        bus.channels, DynamixelSeries(hardware.watchdog), bus.port
    ),
    emulator=lambda bus, members: RegisterChain(
        DIALECT, [DynamixelServo(*m, bus.baud) for m in members]
    ),
)
