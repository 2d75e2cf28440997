"""Hiwonder's side of the register driver. These servos report no speed and no errors."""

from collections.abc import Iterator

from legkin_ros.hardware.servos.hiwonder import frames as lx
from legkin_ros.hardware.servos.hiwonder.models import LX_16A
from legkin_ros.hardware.servos.registers.frames import Memory
from legkin_ros.hardware.servos.registers.series import ModelEntry, Series


class HiwonderSeries(Series):
    """The LX-16A, through the made-up table of `frames`."""

    dialect, bauds = lx.DIALECT, (lx.BAUD,)
    id, lowest, highest = lx.ID, lx.MIN_POSITION, lx.MAX_POSITION
    torque, goal, temperature, voltage = lx.TORQUE, lx.GOAL, lx.TEMPERATURE, (lx.VOLTAGE, 0.001)
    identity = lx.ID
    motion = lx.POSITION
    health = lx.TORQUE, lx.TEMPERATURE
    setup = lx.LIMITS, lx.MODE_AND_SPEED, lx.GOAL, lx.OFFSET, lx.VOLTAGE

    def identify(self, id: int, table: Memory) -> ModelEntry | None:
        return LX_16A if table.get(lx.ID) == id else None

    def movement(self, motion: bytes, table: Memory, model: ModelEntry) -> tuple[int, None]:
        return int.from_bytes(motion, "little", signed=True), None

    def objections(self, table: Memory) -> Iterator[str]:
        if table.get(lx.MODE):
            yield "is in motor mode; put it in servo mode with the maker's tool"

    def position(self, value: int) -> int:
        return value & 0xFFFF

    def details(self, table: Memory) -> dict[str, int | str]:
        offset = int.from_bytes(table.block(lx.OFFSET), signed=True)
        return {"mode": "motor" if table.get(lx.MODE) else "servo", "homing_offset": offset}
