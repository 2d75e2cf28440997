"""What one family's table of registers means. Each family of position servos has a `Series`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from legkin_ros.hardware.layout import Channel
from legkin_ros.hardware.servos.registers.frames import CENTRE, TURN, Dialect, Memory, Register

Setting = tuple[Register, int]


class ModelEntry(NamedTuple):
    """A row of a family's table of models: what a driver must know to speak to one."""

    name: str
    scale: float = TURN / math.tau  # position counts in a rad
    centre: int = CENTRE  # the count that is called the servo's zero
    top: int = TURN - 1  # the highest count
    speed_unit: float = math.nan  # rad/s in a count of speed, where that differs between models
    current_unit: float = math.nan  # N·m at stall for a count of current, where that is known
    damps: bool = True  # whether it knows its series' `damping`


class Series(ABC):
    """The meaning of one family's registers, for the driver that all such families share.

    In every method, `table` holds what has been read from one servo, `model` is that servo's row in
    the table of models, and `channel` is the joint that it drives.
    """

    dialect: Dialect
    errors: Mapping[int, str] = {}  # the flags of a reply's error byte that describe the servo
    squeezing = 0  # those of them that a firm grip raises, while the servo goes on working
    bauds: Sequence[int]  # that the servos can be set to
    damping: int | None = None  # the value of `torque` that damps, if there is one
    restart: tuple[int, float] | None = None  # the instruction, and the seconds that it takes

    id: Register
    baud: Register | None = None
    lock: Register | None = None  # EEPROM keeps a change only while this is 0
    lowest: Register  # the limits of the goal
    highest: Register
    torque: Register
    goal: Register
    temperature: Register
    voltage: tuple[Register, float]  # and the volts in a count

    identity: Register  # read before anything is written
    setup: Sequence[Register]  # read with it, and again before switching on
    health: Sequence[Register]  # read from each servo in turn
    motion: Register  # read from every servo in every cycle

    @abstractmethod
    def identify(self, id: int, table: Memory) -> ModelEntry | None:
        """The model of servo `id`, by its `identity`; None if it is not of this family."""

    @abstractmethod
    def movement(self, motion: bytes, table: Memory, model: ModelEntry) -> tuple[int, float | None]:
        """From the `motion` block: the position in counts, and the speed in rad/s if given."""

    @abstractmethod
    def objections(self, table: Memory) -> Iterable[str]:
        """Every reason why a servo that is set up like this must not be switched on."""

    def settings(self, channel: Channel, table: Memory, model: ModelEntry) -> Sequence[Setting]:
        """What to write to RAM before switching on: for each servo the same registers, in order."""
        return ()

    def effort_limit(
        self, channel: Channel, effort: float, table: Memory, model: ModelEntry
    ) -> Setting | None:
        """The setting in RAM that bounds the joint's `effort` (N·m or N); None if there is none."""
        return None

    def on_leaving(self, register: Register, found: int) -> int:
        """What the next program should find in a `register` that held `found` at the start."""
        return found

    def position(self, value: int) -> int:
        """The count that an unsigned `value` of `goal` stands for."""
        return value

    def is_multi_turn(self, table: Memory) -> bool:
        """Whether readings and goals run on past a turn, so that they may be whole turns off."""
        return False

    def complaint(self, error: int, table: Memory) -> str:
        """What a reply's `error` byte says is wrong with the servo."""
        return ", ".join(name for bit, name in self.errors.items() if error & bit)

    def has_tripped(self, table: Memory) -> bool:
        """Whether the servo stopped itself because the host was silent."""
        return False

    def baud_code(self, baud: int) -> int:
        """The value of the `baud` register for one of `bauds`."""
        return self.bauds.index(baud)

    def details(self, table: Memory) -> dict[str, int | str]:
        """The family's own settings, by name, for a person to read."""
        return {}


def duty_limit(channel: Channel, effort: float, register: Register, full: int) -> Setting | None:
    """The setting of a `register` that caps the motor's duty, and with it the torque at a stall.

    Args:
        channel: the joint, which must know its servo's stall torque.
        effort: in N·m or N, at the joint.
        full: the register's value for the whole of the stall torque.
    """
    if math.isinf(channel.stall_effort):
        return None
    return register, max(int(full * min(effort / channel.stall_effort, 1.0)), 1)
