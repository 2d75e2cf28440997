"""Reading and writing the registers of the servos on one bus, through lost and damaged frames."""

from collections.abc import Generator, Mapping, Sequence

from legkin_ros.errors import JobError
from legkin_ros.hardware.exchange import Answer, BusRequest, Talk
from legkin_ros.hardware.servos.registers.attached import AttachedServo
from legkin_ros.hardware.servos.registers.frames import Dialect, Register

TRIES = 3

Servos = Sequence[AttachedServo]


def read_request(dialect: Dialect, block: Register, ids: Sequence[int], sync: bool) -> BusRequest:
    """The request for `block`: a `sync` read of all `ids`, or a plain one of the only one."""
    frame = dialect.sync_read(block, ids) if sync else dialect.read(ids[0], block)
    size = block.size + dialect.status_overhead
    return BusRequest(frame, ids, size, block.size, dialect.command_of(block))


class RegisterAccess:
    """Args:
    dialect: the family's frames.
    port: its name, for messages.
    """

    def __init__(self, dialect: Dialect, port: str) -> None:
        self._dialect, self._port = dialect, port
        self._requests: dict[tuple[Register, tuple[int, ...], bool], BusRequest] = {}

    def request(self, block: Register, ids: tuple[int, ...], plain: bool = False) -> BusRequest:
        """For `block` from `ids`. Every family knows the `plain` read, which is of one servo."""
        key = block, ids, self._dialect.has_sync_read and not plain
        if key not in self._requests:
            self._requests[key] = read_request(self._dialect, *key)
        return self._requests[key]

    def gather(
        self, block: Register, servos: Servos, plain: bool = False
    ) -> Generator[BusRequest, Answer, dict[int, Answer]]:
        """The reply of each of `servos` that gives one within two tries, by ID."""
        heard: dict[int, Answer] = {}
        tries = 2
        if servos and self._dialect.has_sync_read and not plain:
            answer = yield self.request(block, tuple([servo.id for servo in servos]))
            heard = dict.fromkeys(answer.frames, answer)
            if len(heard) == len(servos):
                return heard
            # A silent servo silences all after it, so those are asked singly.
            servos, tries = [servo for servo in servos if servo.id not in heard], 1
            servos[0].reading.lose(answer)
        for servo in servos:
            for _ in range(tries):
                answer = yield self.request(block, (servo.id,), plain)
                if answer.frames:
                    heard[servo.id] = answer
                    break
                servo.reading.lose(answer)
            else:
                tries = 1  # on a dead bus, asking everyone twice only delays the stop
        return heard

    def refresh(
        self, blocks: Sequence[Register], servos: Servos
    ) -> Generator[BusRequest, Answer, Servos]:
        """Read `blocks` into the tables of `servos`, and return those that gave them all."""
        for block in blocks:
            heard = yield from self.gather(block, servos)
            servos = [servo for servo in servos if servo.id in heard]
            for servo in servos:
                servo.table.store(block.address, heard[servo.id].frames[servo.id].params)
        return servos

    def fetch(self, blocks: Sequence[Register], servos: Servos) -> Talk:
        """Like `refresh`, but tries again, and raises JobError if a servo stays silent."""
        for _ in range(TRIES):
            done = yield from self.refresh(blocks, servos)
            if not (servos := [servo for servo in servos if servo not in done]):
                return
        raise JobError(self.about(servos[0], "did not answer a read of its registers"))

    def write(
        self, register: Register, values: Mapping[AttachedServo, int], slack: int = 0
    ) -> Talk:
        """Set `register` to `values`, and read it back to within `slack` counts.

        Raises:
            JobError: if a servo does not take its value.
        """
        by_id = {servo.id: value for servo, value in values.items()}
        for _ in range(TRIES):
            yield BusRequest(self._dialect.sync_write(register, by_id))
            yield from self.fetch([register], list(values))
            wrong = [s for s, value in values.items() if abs(s.table.get(register) - value) > slack]
            if not wrong:
                return
        why = f"does not take {values[wrong[0]]} in register {register.address}"
        raise JobError(self.about(wrong[0], why))

    def about(self, servo: AttachedServo, what: str) -> str:
        """A sentence that names the port, the ID and the joint of `servo`, and ends in `what`."""
        return f"{self._port}: ID {servo.id} ({servo.channel.name}) {what}"
