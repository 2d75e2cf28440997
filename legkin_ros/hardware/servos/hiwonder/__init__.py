"""Hiwonder (LewanSoul) LX-16A."""

from legkin_ros.hardware.servos.family import ServoFamily
from legkin_ros.hardware.servos.hiwonder.driver import HiwonderSeries
from legkin_ros.hardware.servos.hiwonder.emulator import HiwonderChain
from legkin_ros.hardware.servos.registers.driver import RegisterDriver
from legkin_ros.hardware.servos.registers.identify import identity_probe

_SERIES = HiwonderSeries()

FAMILY = ServoFamily(
    driver=lambda bus, _: RegisterDriver(bus.channels, _SERIES, bus.port),
    emulator=lambda _, members: HiwonderChain(members),
    probe=identity_probe(_SERIES),
    series=_SERIES,
)
