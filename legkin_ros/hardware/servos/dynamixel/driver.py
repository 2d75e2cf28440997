"""The X series' side of the register driver: its checks, its speed limit and its watchdog."""

import struct

from legkin_ros.hardware.layout import Channel
from legkin_ros.hardware.servos.dynamixel import frames as dxl
from legkin_ros.hardware.servos.registers.frames import Register

_MOTION = struct.Struct("<ii")
_WATCHDOG_FIRMWARE = 38


class DynamixelSeries:
    dialect = dxl.DIALECT
    torque = dxl.TORQUE
    goal = dxl.GOAL
    damping: int | None = None
    motion = dxl.SPEED.through(dxl.POSITION)
    # These two span unused addresses, as the reads of the maker's own ROS driver do.
    health = dxl.TORQUE.through(dxl.TEMPERATURE)
    setup = dxl.MODEL.through(dxl.MIN_POSITION)

    def __init__(self, watchdog: float) -> None:
        self._watchdog = round(watchdog / dxl.WATCHDOG_UNIT)

    def movement(self, motion: bytes, health: bytes) -> tuple[int, float]:
        speed, count = _MOTION.unpack(motion)
        return count, speed * dxl.SPEED_UNIT

    def temperature(self, health: bytes) -> int:
        return dxl.TEMPERATURE.within(self.health, health)

    def complaint(self, error: int, health: bytes) -> str:
        if not error & dxl.ALERT:
            return f"error {error}"
        flags = dxl.HARDWARE_ERROR.within(self.health, health)
        names = [name for bit, name in dxl.HARDWARE_ERRORS.items() if flags & bit]
        return f"{', '.join(names) or 'a hardware error'}, which only a power cycle clears"

    def lapse(self, channel: Channel, health: bytes) -> str:
        watchdog = dxl.WATCHDOG.within(self.health, health)
        if watchdog == dxl.WATCHDOG_TRIPPED:
            return "that its bus watchdog tripped: the host was silent for too long"
        if watchdog != self._watchdog or not dxl.TORQUE.within(self.health, health):
            return "that its torque went off, as after a brown-out"
        return ""

    def objection(self, setup: bytes) -> str:
        if (mode := dxl.MODE.within(self.setup, setup)) != dxl.POSITION_MODE:
            return f"is in operating mode {mode}; set register 11 to 3, position control"
        if dxl.DRIVE_MODE.within(self.setup, setup) & dxl.PROFILE_BY_TIME:
            return "has a time-based profile; clear bit 2 of register 10"
        if (firmware := dxl.FIRMWARE.within(self.setup, setup)) < _WATCHDOG_FIRMWARE:
            return f"has firmware {firmware}; the bus watchdog needs {_WATCHDOG_FIRMWARE} or later"
        return ""

    def travel(self, setup: bytes) -> tuple[int, int]:
        return dxl.MIN_POSITION.within(self.setup, setup), dxl.MAX_POSITION.within(
            self.setup, setup
        )

    def settings(self, channel: Channel, setup: bytes, health: bytes) -> list[tuple[Register, int]]:
        speed = int(channel.max_speed * abs(channel.ratio) / dxl.SPEED_UNIT)
        fastest = dxl.SPEED_LIMIT.within(self.setup, setup)  # older firmware takes no more
        return [
            (dxl.WATCHDOG, 0),  # clears a trip, during which goals are refused
            (dxl.PROFILE_ACCELERATION, 0),
            (dxl.PROFILE_SPEED, max(min(speed, fastest), 1)),
            (dxl.WATCHDOG, self._watchdog),
        ]
