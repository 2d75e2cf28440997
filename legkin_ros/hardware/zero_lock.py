"""What is known of Unitree motors' rotor turns, kept from one run of the driver to the next.

The records belong to the adapter, whatever path names it and whoever runs the driver.
"""

import logging
import math
import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from legkin_ros.control.faults import Fault, FaultKind
from legkin_ros.hardware.bus import Bus
from legkin_ros.hardware.port import Device
from legkin_ros.hardware.servos.driver import Reading

log = logging.getLogger(__name__)

FOLDER = Path("/var/tmp/legkin")  # the same for every user, and kept through a restart

_UNMOVED = 0.1  # rotor turns
# Power-on restarts the count within the first turn, and a joint at rest strays little from there.
_STRAY = 0.25  # rotor turns
_CONFIRM = "call confirm_rest or run `legkin home --at-rest`"


class RotorRecord(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """The file for one adapter."""

    version: Literal[1] = 1
    created: int = 0  # see `Device.created`
    lost: str = ""  # a joint whose motor lost count
    closed: bool = False  # `motors` is from the end of a run; otherwise it is from its start
    # By ID: the motor's count in rotor turns, and its joint's position at that count.
    motors: dict[int, tuple[float, float]] = Field(default_factory=dict)


class ZeroLock:
    """Keeps a robot from being enabled on a wrong rotor turn.

    Args:
        buses: those whose motors count rotor turns.
        rest_tolerance: how far from its rest position a joint is still at rest, in rad.
    """

    def __init__(self, buses: Sequence[Bus], rest_tolerance: float) -> None:
        self._buses, self._rest_tolerance = buses, rest_tolerance
        self._readings = [reading for bus in buses for reading in bus.driver.readings]
        self._devices: dict[Bus, Device] = {}
        self._last: dict[Reading, tuple[float, float]] = {}  # as in `RotorRecord.motors`
        self._was_closed = True
        self._lost, self._is_lasting = "", False

    @property
    def fault(self) -> Fault | None:
        """Set from a motor's loss of count until `confirm`."""
        if not self._lost:
            return None
        message = (
            f"{self._lost} may have lost power, and with it the count of its rotor turns; put the "
            f"robot in its rest pose, then {_CONFIRM}"
        )
        is_joint = any(reading.channel.name == self._lost for reading in self._readings)
        return Fault(FaultKind.ZERO_LOST, self._lost * is_joint, message)

    def load(self) -> None:
        """Read the record of each port that has been opened since the last call."""
        for bus in self._buses:
            device = bus.link.port.device
            if device is None or self._devices.get(bus) == device:
                continue
            self._devices[bus], record = device, _read(device)
            if self._is_lasting:  # the adapter has come back as another device
                _write(device, RotorRecord(lost=self._lost))
            self._lost = self._lost or record.lost
            self._was_closed &= record.closed or not record.motors
            for reading in bus.driver.readings:
                if reading.channel.id in record.motors:
                    self._last[reading] = record.motors[reading.channel.id]

    def resume(self) -> bool:
        """Take up the last run's rotor turns if no motor has moved since. True if it did."""
        readings, last = self._readings, self._last
        if not (last and self._was_closed and len(last) == len(readings)) or self._lost:
            return False
        if not all(r.fresh and abs(r.rotor - last[r][0]) <= _UNMOVED for r in readings):
            return False
        # Otherwise the power may have been off, and a joint moved to rest by whole turns.
        is_certain = not (self._may_have_restarted() and any(map(self._turns_off, readings)))
        if not is_certain or self._ended_at_rest():
            return False
        for reading in readings:
            turns = self._turns_off(reading)
            reading.position += turns * math.tau / reading.channel.ratio
            reading.rotor_offset -= turns
            reading.anchored = True
        self._last = {}
        return True

    def objection(self) -> Fault | None:
        """If a joint seems to be at rest, but is whole rotor turns from there by the last run."""
        if not self._last or (self._ended_at_rest() and self._may_have_restarted()):
            return None
        for reading in self._last:
            if not math.isnan(reading.rotor) and (turns := self._turns_off(reading)):
                channel = reading.channel
                where = reading.position + turns * math.tau / channel.ratio
                message = (
                    f"{channel.name} is not at rest: counting on from the last run, it is at "
                    f"{where:.3f}. Put the robot in its rest pose; if it is there, {_CONFIRM}"
                )
                return Fault(FaultKind.ZERO_LOST, channel.name, message)
        return None

    def save(self, closed: bool) -> None:
        """Record the rotor turns, if all are known: on enabling, or when the ports are `closed`."""
        if self._lost or not all(reading.anchored for reading in self._readings):
            return
        self._last = {}
        for bus, device in self._devices.items():
            motors = {r.channel.id: (r.rotor, r.position) for r in bus.driver.readings}
            _write(device, RotorRecord(closed=closed, motors=motors))

    def lock(self, joint: str, lasting: bool) -> None:
        """Note that the motor of `joint` lost count; if `lasting`, for later runs too."""
        self._lost = self._lost or joint
        self._is_lasting |= lasting
        for device in self._devices.values() if lasting else ():
            _write(device, RotorRecord(lost=self._lost))

    def confirm(self) -> None:
        """Take the user's word that the robot is at rest, and forget all else."""
        self._lost, self._is_lasting, self._last = "", False, {}
        for device in self._devices.values():
            _write(device, RotorRecord())

    def _turns_off(self, reading: Reading) -> int:
        """Rotor turns from the position nearest to rest to the one by the last run's count."""
        rotor, position = self._last[reading]
        moved = (reading.position - position) * reading.channel.ratio / math.tau
        return round(reading.rotor - rotor - moved)

    def _may_have_restarted(self) -> bool:
        return all(-_STRAY <= reading.rotor <= 1 + _STRAY for reading in self._readings)

    def _ended_at_rest(self) -> bool:
        return self._was_closed and all(
            abs(position - r.channel.rest) <= self._rest_tolerance * r.channel.unit
            for r, (_, position) in self._last.items()
        )


def _read(device: Device) -> RotorRecord:
    try:
        record = RotorRecord.model_validate_json((FOLDER / f"{device.name}.json").read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return RotorRecord()
    except (OSError, ValidationError):  # what it said is not known, so assume the worst
        return RotorRecord(lost="a motor")
    return record if record.created == device.created else RotorRecord()


def _write(device: Device, record: RotorRecord) -> None:
    record = record.model_copy(update={"created": device.created})
    try:
        with suppress(FileExistsError):
            FOLDER.mkdir()
            FOLDER.chmod(0o777)
        # A new file takes the name: that needs no right to the old one, and follows no link.
        with tempfile.NamedTemporaryFile("w", dir=FOLDER, delete=False, encoding="utf-8") as draft:
            os.fchmod(draft.fileno(), 0o644)
            draft.write(record.model_dump_json())
        os.replace(draft.name, FOLDER / f"{device.name}.json")
    except OSError as error:  # nothing may get in the way of stopping
        log.warning("%s: the next run will not know the rotor turns: %s", FOLDER, error.strerror)
