"""The AX and MX series' side of the register driver."""

import struct
from collections.abc import Iterator

from legkin_ros.hardware.layout import Channel
from legkin_ros.hardware.servos.dynamixel1 import frames as ax
from legkin_ros.hardware.servos.dynamixel1.models import MODELS
from legkin_ros.hardware.servos.registers import summed
from legkin_ros.hardware.servos.registers.frames import TURN, Memory, signed_magnitude
from legkin_ros.hardware.servos.registers.series import ModelEntry, Series, Setting, duty_limit

_MOTION = struct.Struct("<HH")


class Dynamixel1Series(Series):
    """The AX and MX series, under Protocol 1.0."""

    dialect, bauds, errors = ax.DIALECT, tuple(ax.BAUDS), ax.ERRORS
    id, baud, lowest, highest = ax.ID, ax.BAUD, ax.MIN_POSITION, ax.MAX_POSITION
    torque, goal, temperature, voltage = ax.TORQUE, ax.GOAL, ax.TEMPERATURE, (ax.VOLTAGE, 0.1)
    identity = summed.IDENTITY
    motion = ax.POSITION.through(ax.SPEED)
    health = (ax.TORQUE.through(ax.TEMPERATURE),)
    setup = (ax.MIN_POSITION.through(ax.REPLY_LEVEL),)

    def identify(self, id: int, table: Memory) -> ModelEntry | None:
        return MODELS.get(table.get(ax.MODEL)) if table.get(ax.ID) == id else None

    def movement(self, motion: bytes, table: Memory, model: ModelEntry) -> tuple[int, float]:
        count, speed = _MOTION.unpack(motion)
        return count, signed_magnitude(speed, ax.SIGN_BIT) * model.speed_unit

    def objections(self, table: Memory) -> Iterator[str]:
        limits = table.get(ax.MIN_POSITION), table.get(ax.MAX_POSITION)
        if limits == (0, 0):
            yield "is in wheel mode; set register 8 to its highest goal: 1023 on AX, 4095 on MX"
        if limits == (TURN - 1, TURN - 1):
            yield "is in multi-turn mode; set register 6 to 0"
        if not table.get(ax.TORQUE_LIMIT):
            yield "has a torque limit of 0, as after a shutdown; switch its power off and on"

    def settings(self, channel: Channel, table: Memory, model: ModelEntry) -> list[Setting]:
        speed = min(channel.max_speed * abs(channel.ratio) / model.speed_unit, ax.FULL)
        return [(ax.SPEED_LIMIT, max(int(speed), 1))]

    def effort_limit(
        self, channel: Channel, effort: float, table: Memory, model: ModelEntry
    ) -> Setting | None:
        return duty_limit(channel, effort, ax.TORQUE_LIMIT, ax.FULL)

    def baud_code(self, baud: int) -> int:
        return ax.BAUDS[baud]

    def details(self, table: Memory) -> dict[str, int | str]:
        return {
            "firmware": table.get(ax.FIRMWARE),
            "torque_limit": table.get(ax.TORQUE_LIMIT),
            "return_delay_us": 2 * table.get(ax.REPLY_DELAY),
        }
