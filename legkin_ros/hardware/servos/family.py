"""What a family's folder offers to the rest of the package."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from legkin_ros.hardware.emulator.servo import Members, ServoChain
from legkin_ros.hardware.layout import BusLayout
from legkin_ros.hardware.servos.driver import Driver
from legkin_ros.model.profile.hardware import Hardware


@dataclass(frozen=True)
class ServoFamily:
    """Attributes:
    driver: makes a bus's driver from its layout and the profile's hardware section.
    emulator: makes a bus's emulated servos from its layout and their IDs and shafts.
    """

    driver: Callable[[BusLayout, Hardware], Driver]
    emulator: Callable[[BusLayout, Members], ServoChain]


def servo_family(protocol: str) -> ServoFamily:
    """The family that a profile's `protocol` names."""
    family: ServoFamily = import_module(f"{__package__}.{protocol}").FAMILY
    return family
