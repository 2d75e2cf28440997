"""lerobot's calibration of an arm, from its JSON file or from the servos in which it is stored."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictInt, ValidationError, model_validator

from legkin_ros.control.clock import Clock
from legkin_ros.errors import LegkinError
from legkin_ros.hardware.layout import hardware_of, lay_out
from legkin_ros.hardware.port import Wait, wait_readable
from legkin_ros.hardware.servo_settings import open_settings
from legkin_ros.hardware.servos.registers.frames import TURN
from legkin_ros.model.files import MAX_YAML_BYTES, read_bytes
from legkin_ros.model.robot import Robot
from legkin_ros.model.section import Section
from legkin_ros.model.yaml_sections import describe

AGAIN = "run lerobot-calibrate again"

_Count = Annotated[StrictInt, Field(ge=0, lt=TURN)]


class MotorCalibration(Section):
    """One servo's entry, in counts. The servo itself applies the offset, to the range too."""

    id: StrictInt
    drive_mode: Literal[0, 1]
    homing_offset: StrictInt
    range_min: _Count
    range_max: _Count

    @model_validator(mode="after")
    def _was_swept(self) -> Self:
        if self.range_min >= self.range_max:
            raise ValueError(f"range_min, {self.range_min}, must be below range_max")
        return self

    @property
    def is_whole_turn(self) -> bool:
        """Whether the joint was not swept, which is also how a new servo is set."""
        return (self.range_min, self.range_max) == (0, TURN - 1)


def read_lerobot_file(path: Path) -> dict[str, MotorCalibration]:
    """The entries of the file at `path`, by lerobot's names for the joints.

    Raises:
        LegkinError: with the cause, if the file is damaged or of the older format.
    """
    values = _parse(path)
    if isinstance(values, dict) and {"motor_names", "calib_mode"} & values.keys():
        raise LegkinError(
            f"{path}: is in the format of lerobot before June 2025, whose zeros are not stored "
            "in the servos; calibrate with a later lerobot, or run `legkin calibrate joints`"
        )
    if not (isinstance(values, dict) and values):
        raise LegkinError(
            f"{path}: is not a lerobot calibration, which has an entry for each joint"
        )
    motors = {}
    for name, entry in values.items():
        try:
            motors[name] = MotorCalibration.model_validate(entry)
        except ValidationError as error:
            cause = describe(error, MotorCalibration).removeprefix("the file: ")
            raise LegkinError(f"{path}: {name}: {cause}") from None
    if twice := _repeated([motor.id for motor in motors.values()]):
        raise LegkinError(f"{path}: two joints have the ID {twice[0]}; {AGAIN}")
    return motors


def read_lerobot_servos(
    robot: Robot, ports: Sequence[str] = (), clock: Clock | None = None, wait: Wait = wait_readable
) -> dict[str, MotorCalibration]:
    """What lerobot left in the servos of `robot`, by joint. Writes nothing.

    `ports`, `clock` and `wait` are as for `HardwarePlant`.
    """
    motors, timeout = {}, hardware_of(robot).reply_timeout
    for bus in lay_out(robot, ports):
        ids = [channel.id for channel in bus.channels]
        with open_settings(
            bus.port, bus.protocol, bus.baud, ids, timeout=timeout, clock=clock, wait=wait
        ) as editor:
            for channel in bus.channels:
                found = editor.read(channel.id)
                lowest, highest = found.limits
                if not 0 <= lowest < highest < TURN:
                    raise LegkinError(
                        f"{bus.port}: ID {found.id} ({channel.name}) has the limits {lowest} to "
                        f"{highest}, which are not from a sweep; {AGAIN}"
                    )
                motors[channel.name] = MotorCalibration(
                    id=found.id,
                    drive_mode=0,  # a Feetech does not store it, and a Dynamixel applies it
                    homing_offset=int(found.details["homing_offset"]),
                    range_min=lowest,
                    range_max=highest,
                )
    return motors


def lerobot_files() -> list[Path]:
    """The calibrations of follower arms that lerobot has saved for this user."""
    get = os.environ.get
    hub = get("HF_HOME") or Path(get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    home = get("HF_LEROBOT_HOME") or Path(hub, "lerobot")
    folder = get("HF_LEROBOT_CALIBRATION") or Path(home, "calibration")
    return sorted(Path(os.path.expanduser(folder)).glob("robots/*/*.json"))


def _parse(path: Path) -> Any:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if twice := _repeated([key for key, _ in pairs]):
            raise LegkinError(f"{path}: {twice[0]!r} is given twice; remove one")
        return dict(pairs)

    data = read_bytes(path, MAX_YAML_BYTES)
    if not data.strip(b"\0 \t\r\n"):
        raise LegkinError(f"{path}: is empty; {AGAIN}")
    try:
        return json.loads(data, object_pairs_hook=mapping)
    except json.JSONDecodeError as error:
        is_cut = error.msg.startswith("Unterminated") or not error.doc[error.pos :].strip()
        cause = "is cut short" if is_cut else f"is not JSON: {error.msg}"
        raise LegkinError(f"{path}: line {error.lineno}: {cause}") from None
    except (ValueError, RecursionError):
        raise LegkinError(f"{path}: is not JSON text; is it the right file?") from None


def _repeated(items: list[Any]) -> list[Any]:
    return [item for item, count in Counter(items).items() if count > 1]
