"""Servo buses as a plant, and their emulators."""

from typing import TYPE_CHECKING

from legkin_ros.exports import lazy_exports

if TYPE_CHECKING:
    from legkin_ros.hardware.emulator.bench import Emulator as Emulator
    from legkin_ros.hardware.emulator.lockstep import rehearse as rehearse
    from legkin_ros.hardware.plant import HardwarePlant as HardwarePlant

__getattr__, __all__ = lazy_exports(
    __name__,
    {
        "emulator.bench": "Emulator",
        "emulator.lockstep": "rehearse",
        "plant": "HardwarePlant",
    },
)
