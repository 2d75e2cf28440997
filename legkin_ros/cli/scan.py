"""legkin scan"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from legkin_ros.cli.common import JsonOption, progress, report
from legkin_ros.cli.servo_options import Protocol
from legkin_ros.errors import JobError, LegkinError

if TYPE_CHECKING:
    from legkin_ros.hardware.scan import Found

SHARED_ID = "garbled replies: two servos may share this ID; connect them one at a time"

BaudsOption = Annotated[
    list[int] | None,
    typer.Option(min=1200, max=12_000_000, help="Try only this rate; repeat it for several."),
]
TimeoutOption = Annotated[float, typer.Option(help="Seconds that a reply may take.")]


def scan(
    port: Annotated[str, typer.Option("--port", help="The serial port.")],
    protocol: Annotated[Protocol, typer.Option("--protocol", help="What the servos speak.")],
    baud: BaudsOption = None,
    timeout: TimeoutOption = 0.03,
    as_json: JsonOption = False,
) -> None:
    """List the servos on a port, with their baud rates, IDs and models.

    Nothing is driven, but Unitree motors cannot be asked without going slack.

    Example: legkin scan --port /dev/ttyUSB0 --protocol dynamixel
    """
    found = find_servos(port, protocol.value, baud, timeout)
    lines = [f"{each.baud:>8} baud  ID {each.id:<3}  {each.model or SHARED_ID}" for each in found]
    if found or as_json:
        report({"servos": [asdict(each) for each in found]}, "\n".join(lines), as_json)
    if not found:
        raise JobError(f"{port}: no {protocol} servo answered; check their power and the wiring")
    if not all(each.model for each in found):
        raise typer.Exit(1)


def find_servos(
    port: str, protocol: str, bauds: Sequence[int] | None, timeout: float, ids: Sequence[int] = ()
) -> "list[Found]":
    """Scan with a progress bar. The arguments are those of `hardware.scan.scan`."""
    from legkin_ros.hardware.scan import scan as scan_port

    if not 0 < timeout <= 5:
        raise LegkinError(f"--timeout must be above 0 and at most 5 seconds, not {timeout}")
    with progress("scanning") as advance:
        return scan_port(port, protocol, bauds or (), timeout=timeout, progress=advance, ids=ids)
