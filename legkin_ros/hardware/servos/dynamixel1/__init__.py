"""Dynamixel AX and MX series, over Protocol 1.0."""

from legkin_ros.hardware.servos.dynamixel1.driver import Dynamixel1Series
from legkin_ros.hardware.servos.dynamixel1.emulator import Dynamixel1Servo
from legkin_ros.hardware.servos.dynamixel1.models import MODELS
from legkin_ros.hardware.servos.family import ServoFamily
from legkin_ros.hardware.servos.registers.driver import RegisterDriver
from legkin_ros.hardware.servos.registers.emulator import chain_of
from legkin_ros.hardware.servos.registers.identify import identity_probe

_SERIES = Dynamixel1Series()

FAMILY = ServoFamily(
    driver=lambda bus, _: RegisterDriver(bus.channels, _SERIES, bus.port),
    emulator=chain_of(_SERIES.dialect, Dynamixel1Servo, MODELS),
    probe=identity_probe(_SERIES),
    series=_SERIES,
)
