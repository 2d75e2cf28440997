"""The profile's `hardware` section: the buses and the servo table."""

from typing import Literal

from legkin_ros.model.section import Positive, Section


class BusSettings(Section):
    protocol: Literal["unitree_go", "dynamixel", "feetech", "text"]
    port: str
    baud: int | None = None


class ServoEntry(Section):
    bus: str
    id: int
    sign: Literal[-1, 1] = 1
    zero: float = 0.0
    gear: Positive = 1.0


class Hardware(Section):
    buses: dict[str, BusSettings]
    joints: dict[str, ServoEntry]
