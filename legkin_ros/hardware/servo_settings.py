"""One position servo's own settings: showing them, and changing the few that set up a bus.

Nothing else in the package writes to a servo's EEPROM.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from legkin_ros.control.clock import Clock, SteadyClock
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.hardware.exchange import Answer, BusLink, BusRequest, Talk, transact
from legkin_ros.hardware.port import Port, PortError, Wait, wait_readable
from legkin_ros.hardware.servos.family import servo_family
from legkin_ros.hardware.servos.registers.access import TRIES, read_request
from legkin_ros.hardware.servos.registers.frames import (
    Instruction,
    Memory,
    Register,
    StatusPacket,
)
from legkin_ros.hardware.servos.registers.identify import model_of, name_stranger
from legkin_ros.hardware.servos.registers.series import Series
from legkin_ros.hardware.signals import deferred_signals
from legkin_ros.model.profile.families import FAMILIES

_SAVING = 0.05  # s left to a servo to store a value in its EEPROM, and to reply


@dataclass(frozen=True)
class StoredSettings:
    """What one servo says of itself. Positions and limits are in its own counts."""

    id: int
    baud: int
    model: str
    position: int
    limits: tuple[int, int]
    torque: bool  # whether it is switched on
    temperature_c: int
    voltage_v: float
    errors: str
    details: dict[str, int | str]  # what only its family has


def series_of(protocol: str) -> Series:
    """The registers of the family `protocol`. Raises LegkinError if its servos have none."""
    series = servo_family(protocol).series
    if series is None:
        raise LegkinError(f"{protocol} servos have no settings that can be read or changed")
    return series


class SettingsEditor:
    """Reads and changes the servos on one open `link`; see `open_settings`.

    Each method identifies its servo first, and raises JobError if that or the change fails.
    """

    def __init__(self, link: BusLink, protocol: str, clock: Clock, wait: Wait) -> None:
        self._link, self._clock, self._wait = link, clock, wait
        self._protocol, self._series = protocol, series_of(protocol)

    def read(self, id: int) -> StoredSettings:
        """The settings of the servo that has this `id`. Writes nothing."""
        series = self._series
        identity = self._fetch(id, series.identity).params
        model = model_of(series, id, identity)
        if model is None:
            raise self._error(id, f"is of another model: {name_stranger(series, id, identity)}")
        table = Memory(order=series.dialect.order)
        table.store(series.identity.address, identity)
        for block in (*series.setup, *series.health):
            table.store(block.address, self._fetch(id, block).params)
        motion, (voltage, volts) = self._fetch(id, series.motion), series.voltage
        return StoredSettings(
            id=id,
            baud=self._link.port.baud,
            model=model.name,
            position=series.movement(motion.params, table, model)[0],
            limits=(table.get(series.lowest), table.get(series.highest)),
            torque=table.get(series.torque) == 1,
            temperature_c=table.get(series.temperature),
            voltage_v=round(table.get(voltage) * volts, 2),
            errors=series.complaint(motion.error, table) if motion.error else "",
            details=series.details(table),
        )

    def set_id(self, id: int, new_id: int) -> None:
        """Give the servo that has `id` the `new_id`, which no other on the bus may have."""
        check_changes(self._protocol, new_id=new_id)
        self._require_slack(id)
        if new_id == id:
            return
        request = read_request(self._series.dialect, self._series.identity, (new_id,), False)
        if any((answer := self._ask(request)).frames or answer.garbled for _ in range(TRIES)):
            raise self._error(new_id, "is in use; give that servo another one first")
        with deferred_signals():
            self._set_lock(id, 0)
            for _ in range(TRIES):
                self._send(self._series.dialect.write(id, self._series.id, new_id))
                if self._try(new_id, self._series.identity):
                    self._set_lock(new_id, 1)
                    return
            self._set_lock(id, 1)
        raise self._error(id, f"did not take the ID {new_id}")

    def set_baud(self, id: int, baud: int) -> None:
        """Set the servo that has `id` to `baud` bits a second. The port follows it there."""
        check_changes(self._protocol, new_baud=baud)
        series, before = self._series, self._link.port.baud
        self._require_slack(id)
        if baud == before or series.baud is None:
            return
        with deferred_signals():
            self._reopen(baud)  # a rate that the adapter lacks would put the servo out of reach
            self._reopen(before)
            self._set_lock(id, 0)
            for _ in range(TRIES):
                self._send(series.dialect.write(id, series.baud, series.baud_code(baud)))
                self._reopen(baud)
                stored = self._try(id, series.baud)
                if stored and stored.params[0] == series.baud_code(baud):
                    self._set_lock(id, 1)
                    return
                self._reopen(before)
            self._set_lock(id, 1)
        raise self._error(id, f"did not take the rate of {baud} baud")

    def reboot(self, id: int) -> None:
        """Restart the servo that has `id`, which clears its errors and takes its torque off."""
        check_changes(self._protocol, reboot=True)
        series = self._series
        assert series.restart
        instruction, seconds = series.restart
        self.read(id)
        self._send(series.dialect.write(id, series.torque, 0))
        self._send(series.dialect.encode_instruction(Instruction(id, instruction)))
        self._clock.sleep_until(self._clock.now() + seconds)

    def _require_slack(self, id: int) -> None:
        if self.read(id).torque:
            raise self._error(id, "has its torque on; support the robot, and run `legkin relax`")

    def _set_lock(self, id: int, value: int) -> None:
        """A servo that is still locked would take a change, and forget it at power-off."""
        lock = self._series.lock
        if lock is None:
            return
        for _ in range(TRIES):
            self._send(self._series.dialect.write(id, lock, value))
            if self._fetch(id, lock).params[0] == value:
                return
        raise self._error(id, f"did not {'lock' if value else 'unlock'} its EEPROM")

    def _reopen(self, baud: int) -> None:
        port = self._link.port
        port.close()
        port.baud = baud
        port.open()

    def _send(self, frame: bytes) -> None:
        """Whether a reply comes, and from which ID or at which rate, differs between servos."""
        self._ask(BusRequest(frame))
        self._link.port.gather(_SAVING, self._clock, self._wait)

    def _fetch(self, id: int, block: Register) -> StatusPacket:
        if status := self._try(id, block):
            return status
        raise self._error(id, f"did not answer at {self._link.port.baud} baud")

    def _try(self, id: int, block: Register) -> StatusPacket | None:
        request = read_request(self._series.dialect, block, (id,), False)
        replies = (self._ask(request).frames.get(id) for _ in range(TRIES))
        return next(filter(None, replies), None)

    def _ask(self, request: BusRequest) -> Answer:
        answers: list[Answer] = []

        def talk() -> Talk:
            answers.append((yield request))

        transact([(self._link, talk())], self._clock, self._wait)
        if self._link.error:
            raise PortError(self._link.error)
        return answers[0]

    def _error(self, id: int, what: str) -> JobError:
        return JobError(f"{self._link.port.path}: ID {id} {what}")


def check_changes(
    protocol: str, *, new_id: int | None = None, new_baud: int | None = None, reboot: bool = False
) -> None:
    """Raise LegkinError unless `protocol` servos can take that ID, that baud rate, or a restart."""
    series, ids = series_of(protocol), FAMILIES[protocol].ids
    if new_id is not None and new_id not in ids:
        raise LegkinError(f"{protocol} IDs run from {ids[0]} to {ids[-1]}, so none is {new_id}")
    if new_baud is not None and new_baud not in series.bauds:
        rates = ", ".join(map(str, sorted(series.bauds)))
        raise LegkinError(f"{protocol} servos run at {rates} baud, not at {new_baud}")
    if reboot and not series.restart:
        raise LegkinError(f"{protocol} servos cannot be rebooted; switch their power off and on")


@contextmanager
def open_settings(
    path: str,
    protocol: str,
    baud: int,
    ids: Sequence[int] = (),
    *,
    timeout: float = 0.03,
    clock: Clock | None = None,
    wait: Wait = wait_readable,
) -> Iterator[SettingsEditor]:
    """Open a port to read or change the settings of its servos.

    Args:
        path: of the port.
        protocol: what the servos speak.
        baud: their present rate, in bits a second.
        ids: those that are known to be in use; the test for an echo avoids them.
        timeout: seconds that a reply may take.
        clock, wait: as for `HardwarePlant`.
    """
    series, clock = series_of(protocol), clock or SteadyClock()
    unused = max(set(range(253)) - set(ids), default=0)
    with closing(Port(path, baud)) as port:
        link = BusLink(port, series.dialect.statuses(), timeout)
        link.open(series.dialect.read(unused, series.identity), clock, wait)
        yield SettingsEditor(link, protocol, clock, wait)
