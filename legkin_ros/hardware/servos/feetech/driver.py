"""The STS series' side of the register driver: its checks and its speed limit."""

from legkin_ros.hardware.layout import Channel
from legkin_ros.hardware.servos.feetech import frames as sts
from legkin_ros.hardware.servos.registers.frames import Register

# Above what any STS servo reaches, and within the register in either of its units.
_TOP_SPEED = 12.0  # rad/s


class FeetechSeries:
    dialect = sts.DIALECT
    torque = sts.TORQUE
    goal = sts.GOAL
    damping: int | None = sts.DAMPING
    motion = sts.POSITION.through(sts.SPEED)
    health = sts.PHASE.through(sts.TEMPERATURE)
    setup = sts.MIN_POSITION.through(sts.MODE)

    def movement(self, motion: bytes, health: bytes) -> tuple[int, float]:
        count, speed = (
            sts.signed(r.within(self.motion, motion)) for r in (sts.POSITION, sts.SPEED)
        )
        return count, speed * self._speed_unit(health)

    def temperature(self, health: bytes) -> int:
        return sts.TEMPERATURE.within(self.health, health)

    def complaint(self, error: int, health: bytes) -> str:
        names = [name for bit, name in sts.ERRORS.items() if error & bit]
        return ", ".join(names) or f"error {error}"

    def lapse(self, channel: Channel, health: bytes) -> str:
        # Goals may switch a restarted servo on again, but its speed limit is forgotten.
        speed_limit = sts.SPEED_LIMIT.within(self.health, health)
        if sts.TORQUE.within(self.health, health) != 1 or speed_limit != self._limit(
            channel, health
        ):
            return "that its torque went off, as after a brown-out"
        return ""

    def objection(self, setup: bytes) -> str:
        if (mode := sts.MODE.within(self.setup, setup)) != sts.POSITION_MODE:
            return f"is in operating mode {mode}; set register 33 to 0, position control"
        if sts.PHASE.within(self.setup, setup) & sts.MULTI_TURN:
            return "gives multi-turn readings; clear bit 4 of register 18 and keep its other bits"
        if (resolution := sts.RESOLUTION.within(self.setup, setup)) != 1:
            return f"has an angle resolution of {resolution}; set register 30 to 1"
        return ""

    def travel(self, setup: bytes) -> tuple[int, int]:
        return sts.MIN_POSITION.within(self.setup, setup), sts.MAX_POSITION.within(
            self.setup, setup
        )

    def settings(self, channel: Channel, setup: bytes, health: bytes) -> list[tuple[Register, int]]:
        return [(sts.ACCELERATION, 0), (sts.SPEED_LIMIT, self._limit(channel, health))]

    def _limit(self, channel: Channel, health: bytes) -> int:
        """At least one step: less is 0 to the servo, which means either stop or full speed."""
        speed = min(channel.max_speed * abs(channel.ratio), _TOP_SPEED)
        return max(int(speed / sts.SPEED_STEP), 1) * round(
            sts.SPEED_STEP / self._speed_unit(health)
        )

    def _speed_unit(self, health: bytes) -> float:
        return sts.speed_unit(sts.PHASE.within(self.health, health))
