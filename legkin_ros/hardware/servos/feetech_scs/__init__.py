"""Feetech SCS series."""

from legkin_ros.hardware.servos.family import ServoFamily
from legkin_ros.hardware.servos.feetech_scs.driver import FeetechScsSeries
from legkin_ros.hardware.servos.feetech_scs.emulator import FeetechScsServo
from legkin_ros.hardware.servos.feetech_scs.models import MODELS
from legkin_ros.hardware.servos.registers.driver import RegisterDriver
from legkin_ros.hardware.servos.registers.emulator import chain_of
from legkin_ros.hardware.servos.registers.identify import identity_probe

_SERIES = FeetechScsSeries()

FAMILY = ServoFamily(
    driver=lambda bus, _: RegisterDriver(bus.channels, _SERIES, bus.port),
    emulator=chain_of(_SERIES.dialect, FeetechScsServo, MODELS),
    probe=identity_probe(_SERIES),
    series=_SERIES,
)
