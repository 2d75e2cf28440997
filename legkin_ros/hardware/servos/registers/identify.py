"""Telling what a servo is, when several families answer the same frames."""

from legkin_ros.hardware.servos.family import ScanProbe, servo_family
from legkin_ros.hardware.servos.registers.frames import Memory, StatusPacket
from legkin_ros.hardware.servos.registers.series import ModelEntry, Series
from legkin_ros.model.profile.families import FAMILIES


def model_of(series: Series, id: int, identity: bytes) -> ModelEntry | None:
    """The model in `series` of servo `id`, from the bytes of its `identity` block."""
    table = Memory(order=series.dialect.order)
    table.store(series.identity.address, identity)
    return series.identify(id, table)


def name_stranger(series: Series, id: int, identity: bytes) -> str:
    """What servo `id` is, whose `identity` block says that it is not of `series`."""
    for protocol in FAMILIES:
        other = servo_family(protocol).series
        if other and other.identity == series.identity and (model := model_of(other, id, identity)):
            return f"{model.name}, which needs the protocol {protocol}"
    return f"unknown (its table starts {identity.hex(' ').upper()})"


def describe_stranger(series: Series, id: int, identity: bytes) -> str:
    """The same, to follow a joint's name and "reports"."""
    return f"that its model is {name_stranger(series, id, identity)}; it will not be driven"


def identity_probe(series: Series, ping_size: int = 0) -> ScanProbe:
    """How a scan finds the servos of `series`: by reading their `identity` block.

    Args:
        ping_size: the bytes of data in the reply to a ping, if they begin with that block. A ping
            also finds a servo that is set to answer nothing else.
    """
    dialect, block = series.dialect, series.identity
    size = ping_size or block.size

    def name(reply: StatusPacket) -> str | None:
        if len(reply.params) != size:
            return None
        model = model_of(series, reply.id, reply.params)
        return model.name if model else name_stranger(series, reply.id, reply.params)

    bauds = sorted(series.bauds, key=lambda baud: (baud != 1_000_000, baud == 9600))
    ask = dialect.ping if ping_size else lambda id: dialect.read(id, block)
    return ScanProbe(bauds, ask, size + dialect.status_overhead, dialect.statuses, name)
