"""Finds the servos on a port: their baud rates, IDs and models. Moves nothing."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from legkin_ros.control.clock import Clock, SteadyClock
from legkin_ros.errors import LegkinError
from legkin_ros.hardware.port import Port, PortError, Wait, wait_readable
from legkin_ros.hardware.servos.family import ScanProbe, servo_family
from legkin_ros.model.profile.families import FAMILIES
from legkin_ros.model.profile.hardware import ProtocolName

_TURNAROUND = 0.0015  # s; a servo starts its reply well within this
_BATCH = 32  # IDs asked one after another before waiting out the adapter's own delay


@dataclass(frozen=True)
class Found:
    """An ID that answered at a baud rate."""

    baud: int
    id: int
    model: str | None  # None if only garbled replies came, as when two servos share the ID


def scan(
    path: str,
    protocol: ProtocolName,
    bauds: Sequence[int] = (),
    *,
    timeout: float = 0.03,
    clock: Clock | None = None,
    wait: Wait = wait_readable,
    progress: Callable[[float], None] = lambda _: None,
    ids: Sequence[int] = (),
) -> list[Found]:
    """Ask every ID on a port whether a servo has it.

    Args:
        path: of the port.
        protocol: what the servos speak.
        bauds: the rates to try; by default all that the servos have.
        timeout: seconds that a reply may take.
        clock, wait: as for `HardwarePlant`.
        progress: is given the share that is done, from 0 to 1.
        ids: ask only these.

    Raises:
        LegkinError: if the port cannot be used, or the protocol has no replies.
    """
    probe = servo_family(protocol).probe
    if probe is None:
        raise LegkinError(f"the {protocol} protocol has no replies, so there is nothing to scan")
    rates = list(dict.fromkeys(bauds or probe.bauds))
    found: dict[int, dict[int, str | None]] = {}
    for done, baud in enumerate(rates):
        progress(done / len(rates))
        with closing(Port(path, baud)) as port:
            try:
                port.open()
            except PortError:
                if not found:
                    raise
                continue  # it opened at another rate, so the adapter lacks this one
            sweep = _Sweep(port, probe, timeout, clock or SteadyClock(), wait)
            found[baud] = sweep.run(ids or FAMILIES[protocol].ids)
    first = next(iter(found))
    if len(found) > 2 and all(servos == found[first] for servos in found.values()):
        found = {first: found[first]}  # a virtual port, which ignores the rate
    return [Found(baud, *each) for baud, servos in found.items() for each in sorted(servos.items())]


@dataclass(frozen=True)
class _Sweep:
    port: Port
    probe: ScanProbe
    timeout: float
    clock: Clock
    wait: Wait

    def run(self, ids: Sequence[int]) -> dict[int, str | None]:
        found: dict[int, str | None] = {}
        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            models, garbled = self._ask(batch)
            found |= models
            for id in batch if garbled else ():
                # Noise rarely strikes twice; two servos with one ID collide every time.
                for _ in range(3):
                    if id not in found:
                        models, garbled = self._ask([id])
                        found |= models
                    if id in found or not garbled:
                        break
                else:
                    found[id] = None
        return found

    def _ask(self, ids: Sequence[int]) -> tuple[dict[int, str], bool]:
        """The models that answered, and whether any bytes made no sense."""
        port, probe = self.port, self.probe
        requests, heard = [probe.request(id) for id in ids], b""
        for request in requests:
            port.send(request)
            pause = _TURNAROUND + port.wire_time(len(request) + probe.reply_size)
            heard += port.gather(pause, self.clock, self.wait)
        heard += port.gather(self.timeout, self.clock, self.wait)
        for request in requests:
            heard = heard.replace(request, b"")
        decoder = probe.decoder()
        replies = decoder.feed(heard) + decoder.finish()
        models = {reply.id: model for reply in replies if (model := probe.model(reply))}
        return models, decoder.skipped > 0
