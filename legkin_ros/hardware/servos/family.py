"""What a family's folder offers to the rest of the package."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from legkin_ros.hardware.emulator.servo import Members, ServoChain
from legkin_ros.hardware.layout import BusLayout
from legkin_ros.hardware.servos.driver import Driver
from legkin_ros.hardware.servos.framing import Decoder
from legkin_ros.hardware.servos.registers.series import Series
from legkin_ros.model.profile.hardware import Hardware


@dataclass(frozen=True)
class ScanProbe:
    """How to ask an ID whether a servo has it."""

    bauds: Sequence[int]  # the likeliest first
    request: Callable[[int], bytes]  # never the same bytes as a reply, so its echo can be removed
    reply_size: int  # bytes
    decoder: Callable[[], Decoder[Any]]
    model: Callable[[Any], str | None]  # from a reply; None if it answers something else


@dataclass(frozen=True)
class ServoFamily:
    """The parts of one family.

    Attributes:
        driver: makes a bus's driver from its layout and the profile's hardware section.
        emulator: makes a bus's emulated servos from its layout and their IDs and shafts.
        probe: None if the servos never reply.
        series: what their registers mean, if they have any.
    """

    driver: Callable[[BusLayout, Hardware], Driver]
    emulator: Callable[[BusLayout, Members], ServoChain]
    probe: ScanProbe | None = None
    series: Series | None = None


def servo_family(protocol: str) -> ServoFamily:
    """The family that a profile's `protocol` names."""
    family: ServoFamily = import_module(f"{__package__}.{protocol}").FAMILY
    return family
