"""Dynamixel X series, over Protocol 2.0."""

from legkin_ros.hardware.servos.dynamixel.driver import DynamixelSeries
from legkin_ros.hardware.servos.dynamixel.emulator import DynamixelServo
from legkin_ros.hardware.servos.dynamixel.models import MODELS
from legkin_ros.hardware.servos.family import ServoFamily
from legkin_ros.hardware.servos.registers.driver import RegisterDriver
from legkin_ros.hardware.servos.registers.emulator import chain_of
from legkin_ros.hardware.servos.registers.identify import identity_probe

_SERIES = DynamixelSeries()

FAMILY = ServoFamily(
    driver=lambda bus, hardware: RegisterDriver(
        bus.channels, DynamixelSeries(hardware.watchdog), bus.port
    ),
    emulator=chain_of(_SERIES.dialect, DynamixelServo, MODELS),
    probe=identity_probe(_SERIES, ping_size=3),
    series=_SERIES,
)
