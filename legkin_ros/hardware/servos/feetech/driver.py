"""The STS series' side of the register driver: its checks and its limits."""

import struct
from collections.abc import Iterator

from legkin_ros.hardware.layout import Channel
from legkin_ros.hardware.servos.feetech import frames as sts
from legkin_ros.hardware.servos.feetech.models import MODELS, SERIES
from legkin_ros.hardware.servos.registers import summed
from legkin_ros.hardware.servos.registers.frames import TURN, Memory, signed_magnitude
from legkin_ros.hardware.servos.registers.series import ModelEntry, Series, Setting, duty_limit

_MOTION = struct.Struct("<HH")
# Above what any STS servo reaches, and within the register in either of its units.
_TOP_SPEED = 12.0  # rad/s


class FeetechSeries(Series):
    """The STS and SMS series."""

    dialect, bauds, restart = sts.DIALECT, sts.BAUDS, (sts.REBOOT, 2.0)
    errors, squeezing, damping = sts.ERRORS, sts.OVERLOAD, sts.DAMPING
    id, baud, lock, lowest, highest = sts.ID, sts.BAUD, sts.LOCK, sts.MIN_POSITION, sts.MAX_POSITION
    torque, goal, temperature, voltage = sts.TORQUE, sts.GOAL, sts.TEMPERATURE, (sts.VOLTAGE, 0.1)
    identity = summed.IDENTITY
    motion = sts.POSITION.through(sts.SPEED)
    health = (sts.PHASE.through(sts.TEMPERATURE),)
    setup = (sts.MIN_POSITION.through(sts.MAX_TORQUE),)

    def identify(self, id: int, table: Memory) -> ModelEntry | None:
        number = table.get(sts.MODEL)
        series = SERIES.get(number & 0xFF)
        if table.get(sts.ID) != id or table.get(sts.BYTE_ORDER) or not series:
            return None
        return MODELS.get(number, ModelEntry(f"{series} model {number}", damps=series == "STS"))

    def movement(self, motion: bytes, table: Memory, model: ModelEntry) -> tuple[int, float]:
        count, speed = _MOTION.unpack(motion)
        unit = sts.speed_unit(table[sts.PHASE.address])
        return signed_magnitude(count), signed_magnitude(speed) * unit

    def objections(self, table: Memory) -> Iterator[str]:
        if (mode := table.get(sts.MODE)) != sts.POSITION_MODE:
            yield f"is in operating mode {mode}; set register 33 to 0, position control"
        elif not table.get(sts.MAX_POSITION):
            yield "is set to turn without limits; set register 11 to 4095"
        if (resolution := table.get(sts.RESOLUTION)) != 1:
            yield f"has an angle resolution of {resolution}; set register 30 to 1"
        count = signed_magnitude(table.get(sts.POSITION))
        if table.get(sts.PHASE) & sts.MULTI_TURN and not 0 <= count < TURN:
            yield (
                f"reads count {count}, outside one turn; clear bit 4 of register 18, as lerobot "
                "0.6 and later do when they connect"
            )

    def settings(self, channel: Channel, table: Memory, model: ModelEntry) -> list[Setting]:
        speed = min(channel.max_speed * abs(channel.ratio), _TOP_SPEED)
        # At least one step: less is 0 to the servo, which means either stop or full speed.
        steps = max(int(speed / sts.SPEED_STEP), 1)
        counts = round(sts.SPEED_STEP / sts.speed_unit(table.get(sts.PHASE)))
        return [(sts.ACCELERATION, 0), (sts.SPEED_LIMIT, steps * counts)]

    def effort_limit(
        self, channel: Channel, effort: float, table: Memory, model: ModelEntry
    ) -> Setting | None:
        return duty_limit(channel, effort, sts.TORQUE_LIMIT, sts.FULL_TORQUE)

    def position(self, value: int) -> int:
        return signed_magnitude(value)

    def complaint(self, error: int, table: Memory) -> str:
        return super().complaint(error, table) or f"error {error}"

    def details(self, table: Memory) -> dict[str, int | str]:
        return {
            "firmware": "{}.{}".format(*table.block(sts.FIRMWARE)),
            "mode": table.get(sts.MODE),
            "phase": table.get(sts.PHASE),
            "homing_offset": signed_magnitude(table.get(sts.OFFSET), 11),
            "position_p": table.get(sts.POSITION_P),
            "torque_limit": table.get(sts.TORQUE_LIMIT),
            "eeprom": "locked" if table.get(sts.LOCK) else "unlocked",
        }
