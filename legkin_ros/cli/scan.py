"""legkin scan"""

from dataclasses import asdict
from typing import Annotated

import typer

from legkin_ros.cli.common import JsonOption, progress, report
from legkin_ros.cli.servo_options import Protocol
from legkin_ros.errors import JobError, LegkinError


def scan(
    port: Annotated[str, typer.Option("--port", help="The serial port.")],
    protocol: Annotated[Protocol, typer.Option("--protocol", help="What the servos speak.")],
    baud: Annotated[
        list[int] | None,
        typer.Option(min=1200, max=12_000_000, help="Try only this rate; repeat it for several."),
    ] = None,
    timeout: Annotated[float, typer.Option(help="Seconds that a reply may take.")] = 0.03,
    as_json: JsonOption = False,
) -> None:
    """List the servos on a port, with their baud rates, IDs and models.

    Nothing is driven, but Unitree motors cannot be asked without going slack.

    Example: legkin scan --port /dev/ttyUSB0 --protocol dynamixel
    """
    from legkin_ros.hardware.scan import scan as scan_port

    if not 0 < timeout <= 5:
        raise LegkinError(f"--timeout must be above 0 and at most 5 seconds, not {timeout}")
    with progress("scanning") as advance:
        found = scan_port(port, protocol.value, baud or (), timeout=timeout, progress=advance)
    garbled = "garbled replies: two servos may share this ID; connect them one at a time"
    lines = [f"{each.baud:>8} baud  ID {each.id:<3}  {each.model or garbled}" for each in found]
    if found or as_json:
        report({"servos": [asdict(each) for each in found]}, "\n".join(lines), as_json)
    if not found:
        raise JobError(f"{port}: no {protocol} servo answered; check their power and the wiring")
    if not all(each.model for each in found):
        raise typer.Exit(1)
