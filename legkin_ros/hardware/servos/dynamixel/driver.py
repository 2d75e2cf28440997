"""The X series' side of the register driver: its modes, its limits and its watchdog."""

import math
import struct
from collections.abc import Iterator

from legkin_ros.hardware.layout import Channel
from legkin_ros.hardware.servos.dynamixel import frames as dxl
from legkin_ros.hardware.servos.dynamixel.models import MODELS
from legkin_ros.hardware.servos.registers.frames import Memory, Register
from legkin_ros.hardware.servos.registers.series import ModelEntry, Series, Setting, duty_limit

_MOTION = struct.Struct("<ii")
_WATCHDOG_FIRMWARE = 38


class DynamixelSeries(Series):
    """The X series, whose bus watchdog is to trip after `watchdog` seconds of silence."""

    dialect, bauds, restart = dxl.DIALECT, dxl.BAUDS, (dxl.REBOOT, 1.0)
    id, baud, lowest, highest = dxl.ID, dxl.BAUD, dxl.MIN_POSITION, dxl.MAX_POSITION
    torque, goal, temperature, voltage = dxl.TORQUE, dxl.GOAL, dxl.TEMPERATURE, (dxl.VOLTAGE, 0.1)
    identity = dxl.MODEL
    motion = dxl.SPEED.through(dxl.POSITION)
    # These two span unused addresses, as the reads of the maker's own ROS driver do.
    health = (dxl.TORQUE.through(dxl.TEMPERATURE),)
    setup = (dxl.MODEL.through(dxl.MIN_POSITION),)

    def __init__(self, watchdog: float = 0.0) -> None:
        self._watchdog = round(watchdog / dxl.WATCHDOG_UNIT)

    def identify(self, id: int, table: Memory) -> ModelEntry | None:
        return MODELS.get(table.get(dxl.MODEL))

    def movement(self, motion: bytes, table: Memory, model: ModelEntry) -> tuple[int, float]:
        speed, count = _MOTION.unpack(motion)
        return count, speed * dxl.SPEED_UNIT

    def objections(self, table: Memory) -> Iterator[str]:
        if (mode := table.get(dxl.MODE)) not in (dxl.POSITION_MODE, *dxl.MULTI_TURN_MODES):
            yield f"is in operating mode {mode}; set register 11 to a position mode: 3, 4 or 5"
        if (firmware := table.get(dxl.FIRMWARE)) < _WATCHDOG_FIRMWARE:
            yield f"has firmware {firmware}; the bus watchdog needs {_WATCHDOG_FIRMWARE} or later"

    def settings(self, channel: Channel, table: Memory, model: ModelEntry) -> list[Setting]:
        fastest = table.get(dxl.SPEED_LIMIT)  # older firmware takes no more
        speed = max(int(min(channel.max_speed * abs(channel.ratio) / dxl.SPEED_UNIT, fastest)), 1)
        if table.get(dxl.DRIVE_MODE) & dxl.PROFILE_BY_TIME:
            speed = 0  # any duration would delay every goal by that long
        return [
            (dxl.WATCHDOG, 0),  # clears a trip, during which goals are refused
            (dxl.PROFILE_ACCELERATION, 0),
            (dxl.PROFILE_SPEED, speed),
            (dxl.WATCHDOG, self._watchdog),
        ]

    def effort_limit(
        self, channel: Channel, effort: float, table: Memory, model: ModelEntry
    ) -> Setting | None:
        if table.get(dxl.MODE) == dxl.CURRENT_POSITION_MODE and not math.isnan(model.current_unit):
            return dxl.GOAL_CURRENT, max(int(effort / abs(channel.ratio) / model.current_unit), 1)
        return duty_limit(channel, effort, dxl.GOAL_PWM, dxl.FULL_PWM)

    def on_leaving(self, register: Register, found: int) -> int:
        # Left armed, it would trip, and the next program's goals would be refused.
        return 0 if register == dxl.WATCHDOG else found

    def position(self, value: int) -> int:
        return dxl.signed(value)

    def is_multi_turn(self, table: Memory) -> bool:
        return table.get(dxl.MODE) in dxl.MULTI_TURN_MODES

    def complaint(self, error: int, table: Memory) -> str:
        if not error & dxl.ALERT:
            return f"error {error}"
        flags = table.get(dxl.HARDWARE_ERROR)
        names = ", ".join(name for bit, name in dxl.HARDWARE_ERRORS.items() if flags & bit)
        return (
            f"{names or 'a hardware error'}, which `legkin servo --reboot` or a power cycle clears"
        )

    def has_tripped(self, table: Memory) -> bool:
        return table.get(dxl.WATCHDOG) == dxl.WATCHDOG_TRIPPED

    def details(self, table: Memory) -> dict[str, int | str]:
        return {
            "firmware": table.get(dxl.FIRMWARE),
            "mode": table.get(dxl.MODE),
            "drive_mode": table.get(dxl.DRIVE_MODE),
            "homing_offset": dxl.signed(table.get(dxl.HOMING_OFFSET)),
            "position_p": table.get(dxl.POSITION_P),
            "goal_pwm": table.get(dxl.GOAL_PWM),
            "return_delay_us": 2 * table.get(dxl.REPLY_DELAY),
            "watchdog": "tripped" if self.has_tripped(table) else table.get(dxl.WATCHDOG),
        }
