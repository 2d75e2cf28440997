"""Feetech STS series."""

from legkin_ros.hardware.servos.family import ServoFamily
from legkin_ros.hardware.servos.feetech.driver import FeetechSeries
from legkin_ros.hardware.servos.feetech.emulator import FeetechServo
from legkin_ros.hardware.servos.feetech.frames import DIALECT
from legkin_ros.hardware.servos.registers.driver import RegisterDriver
from legkin_ros.hardware.servos.registers.emulator import RegisterChain

FAMILY = ServoFamily(
    driver=lambda bus, hardware: RegisterDriver(bus.channels, FeetechSeries(), bus.port),
    emulator=lambda bus, members: RegisterChain(
        DIALECT, [FeetechServo(*m, bus.baud) for m in members]
    ),
)
