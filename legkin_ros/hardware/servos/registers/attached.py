"""One position servo on a bus, as its driver knows it."""

import math

from legkin_ros.hardware.layout import Channel
from legkin_ros.hardware.servos.driver import Reading
from legkin_ros.hardware.servos.registers.frames import TURN, Memory, Register
from legkin_ros.hardware.servos.registers.series import ModelEntry, Series

_UNKNOWN = ModelEntry("")
# rad of the shaft. A wrong guess at the stiffness then cannot ask for the servo's whole torque.
_LONGEST_LEAD = 0.1
_SHORTEST_LEAD = 2  # counts; within its dead band a servo does not move at all


class AttachedServo:
    """Turns counts into the joint's positions and back, by the servo's model and its own limits.

    Args:
        channel: the joint that it drives.
        series: its family.
    """

    def __init__(self, channel: Channel, series: Series) -> None:
        self.channel, self.reading, self._series = channel, Reading(channel), series
        self.id, self.index, self.zero = channel.id, channel.index, channel.zero
        self.ratio = channel.ratio
        self.table = Memory(order=series.dialect.order)
        self.model = _UNKNOWN
        self.is_multi_turn = False
        self.scale = 1.0  # counts in one unit of the joint's position
        self.origin = 0  # the count at the joint's `zero`
        # Counts from `origin`: the goals that the servo takes, and those within the joint's limits.
        self.least = self.most = self.low = self.high = 0
        self.goal = math.nan  # the position last asked for
        self.effort: float | None = None  # the bound that was asked for
        self.lead: float | None = None  # the most from the reading to the goal, to bound the effort
        self.ignored = 0  # flags of the error byte that are no fault just now
        self.found: dict[Register, int] = {}  # what each register held before it was first written
        self.written: dict[Register, int] = {}

    @property
    def is_known(self) -> bool:
        """Whether it has been identified as one of the family, so that it may be written to."""
        return self.model is not _UNKNOWN

    def forget(self) -> None:
        """Take it for unknown again."""
        self.model = _UNKNOWN

    def adopt(self, model: ModelEntry) -> None:
        """Work out the conversion for `model`, from a `table` that has just been read."""
        channel, series, table = self.channel, self._series, self.table
        self.model, self.scale = model, channel.ratio * model.scale
        self.is_multi_turn = series.is_multi_turn(table)
        self.origin = model.centre
        self.least = table.get(series.lowest) - model.centre
        self.most = min(table.get(series.highest), model.top) - model.centre
        low, high = channel.count_limits(model.scale, TURN)
        self.low, self.high = max(low, self.least), min(high, self.most)
        lower, upper = sorted(self.zero + end / self.scale for end in (self.least, self.most))
        self.reading.lower, self.reading.upper = (
            max(channel.lower, lower),
            min(channel.upper, upper),
        )
        self.reading.temperature = table.get(series.temperature)

    def find_turn(self, count: int) -> None:
        """Take the turn that puts `count` nearest to the joint's range.

        Power-on folds a multi-turn reading into one turn before the homing offset is added.
        """
        middle = self.model.centre + (self.low + self.high) / 2
        self.origin = self.model.centre + TURN * round((count - middle) / TURN)

    def position(self, count: int) -> float:
        """The joint's position at `count`."""
        return self.zero + (count - self.origin) / self.scale

    def count(self, position: float) -> int:
        """The goal for the joint's `position`, as the register takes it."""
        count = round((position - self.zero) * self.scale)
        # Rounding must not carry a goal over a limit, but a joint that was switched on beyond one
        # is held where it is, as far as its servo allows.
        inside = self.channel.lower <= position <= self.channel.upper
        low, high = (self.low, self.high) if inside else (self.least, self.most)
        return (
            self.origin + (low if count < low else high if count > high else count)
        ) & 0xFFFFFFFF

    def lead_for(self, effort: float) -> float:
        """How far from its goal the joint must be held for its servo to push with `effort`."""
        channel = self.channel
        lead = min(effort / channel.servo.kp, _LONGEST_LEAD / abs(channel.ratio))
        return max(lead, _SHORTEST_LEAD / abs(self.scale))

    def held_at(self) -> float:
        """The position that it is holding, by its `table`; NaN if it holds none."""
        series, table = self._series, self.table
        if table.get(series.torque) != 1 or series.has_tripped(table):
            return math.nan
        return self.position(series.position(table.get(series.goal)))

    def lapse(self) -> str:
        """Why a servo that was switched on no longer follows its goals, by its `table`."""
        series, table = self._series, self.table
        if series.has_tripped(table):
            return "that its bus watchdog tripped: the host was silent for too long"
        # Goals may switch a restarted servo on again, but its settings are forgotten.
        kept = all(table.get(register) == value for register, value in self.written.items())
        if not kept or table.get(series.torque) != 1:
            return "that its torque went off, as after a brown-out"
        return ""

    def objections(self) -> list[str]:
        """Every reason not to switch it on."""
        found = list(self._series.objections(self.table))
        if not found and self.low > self.high:
            least, most = (self.model.centre + end for end in (self.least, self.most))
            found.append(
                f"takes goals from {least} to {most} only, none of which is within the joint's "
                "limits; check the joint's zero, and the servo's limits with `legkin servo`"
            )
        return found
