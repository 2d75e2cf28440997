"""The SCS series' side of the register driver."""

import struct
from collections.abc import Iterator

from legkin_ros.hardware.layout import Channel
from legkin_ros.hardware.servos.feetech_scs import frames as scs
from legkin_ros.hardware.servos.feetech_scs.models import MODELS
from legkin_ros.hardware.servos.registers import summed
from legkin_ros.hardware.servos.registers.frames import Memory, signed_magnitude
from legkin_ros.hardware.servos.registers.series import ModelEntry, Series, Setting

_MOTION = struct.Struct(">HH")


class FeetechScsSeries(Series):
    """The SCS series."""

    dialect, bauds = scs.DIALECT, scs.BAUDS
    errors, squeezing, damping = scs.ERRORS, scs.OVERLOAD, scs.DAMPING
    id, baud, lock, lowest, highest = scs.ID, scs.BAUD, scs.LOCK, scs.MIN_POSITION, scs.MAX_POSITION
    torque, goal, temperature, voltage = scs.TORQUE, scs.GOAL, scs.TEMPERATURE, (scs.VOLTAGE, 0.1)
    identity = summed.IDENTITY
    motion = scs.POSITION.through(scs.SPEED)
    health = (scs.TORQUE.through(scs.TEMPERATURE),)
    setup = (scs.MIN_POSITION.through(scs.MAX_TORQUE),)

    def identify(self, id: int, table: Memory) -> ModelEntry | None:
        is_scs = table.get(scs.ID) == id and table.get(scs.BYTE_ORDER) == 1
        return MODELS.get(table.get(scs.MODEL)) if is_scs else None

    def movement(self, motion: bytes, table: Memory, model: ModelEntry) -> tuple[int, float]:
        count, speed = _MOTION.unpack(motion)
        return count, signed_magnitude(speed) / model.scale

    def objections(self, table: Memory) -> Iterator[str]:
        if not table.get(scs.MAX_POSITION):
            yield "is in wheel mode; set registers 9 and 11 to its limits, 20 and 1003 when new"

    def settings(self, channel: Channel, table: Memory, model: ModelEntry) -> list[Setting]:
        speed = min(channel.max_speed * abs(channel.ratio) * model.scale, scs.TOP_SPEED)
        return [(scs.SPEED_LIMIT, max(int(speed), 1))]  # 0 means either stop or full speed

    def details(self, table: Memory) -> dict[str, int | str]:
        return {
            "firmware": "{}.{}".format(*table.block(scs.FIRMWARE)),
            "max_torque": table.get(scs.MAX_TORQUE),
            "eeprom": "locked" if table.get(scs.LOCK) else "unlocked",
        }
