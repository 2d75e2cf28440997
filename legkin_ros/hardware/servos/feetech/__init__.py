"""Feetech STS series."""

from legkin_ros.hardware.servos.family import ServoFamily
from legkin_ros.hardware.servos.feetech.driver import FeetechSeries
from legkin_ros.hardware.servos.feetech.emulator import FeetechServo
from legkin_ros.hardware.servos.feetech.models import MODELS
from legkin_ros.hardware.servos.registers.driver import RegisterDriver
from legkin_ros.hardware.servos.registers.emulator import chain_of
from legkin_ros.hardware.servos.registers.identify import identity_probe

_SERIES = FeetechSeries()

FAMILY = ServoFamily(
    driver=lambda bus, _: RegisterDriver(bus.channels, _SERIES, bus.port),
    emulator=chain_of(_SERIES.dialect, FeetechServo, MODELS),
    probe=identity_probe(_SERIES),
    series=_SERIES,
)
