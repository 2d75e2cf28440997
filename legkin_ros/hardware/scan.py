"""Finds the servos on a port: their baud rates, IDs and models. Moves nothing."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from legkin_ros.control.clock import Clock, SteadyClock
from legkin_ros.errors import LegkinError
from legkin_ros.hardware.port import Port, PortError, Wait, wait_readable
from legkin_ros.hardware.servos.dynamixel import frames as dynamixel
from legkin_ros.hardware.servos.feetech import frames as feetech
from legkin_ros.hardware.servos.framing import Decoder
from legkin_ros.hardware.servos.registers.frames import StatusPacket
from legkin_ros.hardware.servos.unitree_go import frames as unitree_go
from legkin_ros.model.profile.hardware import FAMILIES, ProtocolName

_TURNAROUND = 0.0015  # s; a servo starts its reply well within this
_BATCH = 32  # IDs asked one after another before waiting out the adapter's own delay


@dataclass(frozen=True)
class Found:
    baud: int
    id: int
    model: str | None  # None if only garbled replies came, as when two servos share the ID


@dataclass(frozen=True)
class _Probe:
    bauds: Sequence[int]
    request: Callable[[int], bytes]  # never the same bytes as a reply, so its echo can be removed
    reply_size: int
    decoder: Callable[[], Decoder[Any]]
    model: Callable[[Any], str | None]


def _model_in(names: dict[int, str], size: int) -> Callable[[StatusPacket], str | None]:
    def model(status: StatusPacket) -> str | None:
        number = int.from_bytes(status.params[:2], "little")
        return names.get(number, f"model {number}") if len(status.params) == size else None

    return model


_PROBES = {
    "unitree_go": _Probe(
        (FAMILIES["unitree_go"].baud,),
        lambda id: unitree_go.encode_command(unitree_go.MotorCommand(id)),
        unitree_go.REPLY_SIZE,
        unitree_go.replies,
        lambda _: "GO-M8010-6",
    ),
    "dynamixel": _Probe(
        sorted(dynamixel.BAUDS, key=lambda baud: (baud != 1_000_000, baud == 9600)),
        dynamixel.DIALECT.ping,
        14,
        dynamixel.DIALECT.statuses,
        _model_in(dynamixel.MODELS, 3),
    ),
    "feetech": _Probe(
        feetech.BAUDS,
        lambda id: feetech.DIALECT.read(id, feetech.MODEL.through(feetech.ID)),
        9,
        feetech.DIALECT.statuses,
        _model_in(feetech.MODELS, 3),
    ),
}


def scan(
    path: str,
    protocol: ProtocolName,
    bauds: Sequence[int] = (),
    *,
    timeout: float = 0.03,
    clock: Clock | None = None,
    wait: Wait = wait_readable,
    progress: Callable[[float], None] = lambda _: None,
) -> list[Found]:
    """Ask every ID at these rates, by default at all that the servos have.

    Raises:
        LegkinError: if the port cannot be used, or the protocol has no replies.
    """
    if protocol not in _PROBES:
        raise LegkinError(f"the {protocol} protocol has no replies, so there is nothing to scan")
    probe = _PROBES[protocol]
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
            found[baud] = sweep.run(FAMILIES[protocol].ids)
    first = next(iter(found))
    if len(found) > 2 and all(servos == found[first] for servos in found.values()):
        found = {first: found[first]}  # a virtual port, which ignores the rate
    return [Found(baud, *each) for baud, servos in found.items() for each in sorted(servos.items())]


@dataclass(frozen=True)
class _Sweep:
    port: Port
    probe: _Probe
    timeout: float
    clock: Clock
    wait: Wait

    def run(self, ids: range) -> dict[int, str | None]:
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
