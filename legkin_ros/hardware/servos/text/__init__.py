"""Hobby servos behind a microcontroller that takes lines of text."""

from legkin_ros.hardware.servos.family import ServoFamily
from legkin_ros.hardware.servos.text.driver import TextDriver
from legkin_ros.hardware.servos.text.emulator import TextChain

FAMILY = ServoFamily(
    driver=lambda bus, _: TextDriver(bus.channels), emulator=lambda _, members: TextChain(members)
)
