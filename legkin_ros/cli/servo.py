"""legkin servo"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from legkin_ros.cli.common import JsonOption, report
from legkin_ros.cli.scan import SHARED_ID, BaudsOption, TimeoutOption, find_servos
from legkin_ros.cli.servo_options import Protocol
from legkin_ros.errors import JobError, LegkinError

if TYPE_CHECKING:
    from legkin_ros.hardware.scan import Found
    from legkin_ros.hardware.servo_settings import StoredSettings


def servo(
    port: Annotated[str, typer.Option("--port", help="The serial port.")],
    protocol: Annotated[Protocol, typer.Option("--protocol", help="What the servos speak.")],
    id: Annotated[int | None, typer.Option("--id", help="Only the servo with this ID.")] = None,
    baud: BaudsOption = None,
    new_id: Annotated[int | None, typer.Option("--set-id", help="Give it this ID.")] = None,
    new_baud: Annotated[int | None, typer.Option("--set-baud", help="Give it this rate.")] = None,
    reboot: Annotated[
        bool, typer.Option("--reboot", help="Restart it, which clears its errors and its torque.")
    ] = False,
    timeout: TimeoutOption = 0.03,
    as_json: JsonOption = False,
) -> None:
    """Show the servos' own settings; or set one servo's ID or baud rate, or reboot it.

    A change needs --id, unless only one servo is connected.

    Example: legkin servo --port /dev/ttyACM0 --protocol feetech --id 1 --set-id 4
    """
    from legkin_ros.hardware.servo_settings import check_changes, open_settings

    check_changes(protocol.value, new_id=id)
    check_changes(protocol.value, new_id=new_id, new_baud=new_baud, reboot=reboot)
    found = find_servos(port, protocol.value, baud, timeout, () if id is None else (id,))
    if not found:
        who = f"no {protocol} servo" if id is None else f"no {protocol} servo with ID {id}"
        raise JobError(f"{port}: {who} answered; check the power and the wiring")
    if shared := [each.id for each in found if not each.model]:
        raise JobError(f"{port}: ID {shared[0]} gave {SHARED_ID}")
    if len(found) > 1 and (reboot or new_id is not None or new_baud is not None):
        raise LegkinError(f"{port}: {_several(found)}")
    shown = []
    for each in found:
        with open_settings(port, protocol.value, each.baud, [each.id], timeout=timeout) as editor:
            if reboot:
                editor.reboot(each.id)
            if new_id is not None:
                editor.set_id(each.id, new_id)
            present = each.id if new_id is None else new_id
            if new_baud is not None:
                editor.set_baud(present, new_baud)
            shown.append(editor.read(present))
    report({"servos": list(map(asdict, shown))}, "\n".join(map(_describe, shown)), as_json)


def _several(found: "list[Found]") -> str:
    servos = ", ".join(f"ID {each.id} at {each.baud} baud" for each in found)
    return f"several servos answered ({servos}); choose one with --id and --baud"


def _describe(servo: "StoredSettings") -> str:
    lines = [
        f"ID {servo.id}: {servo.model} at {servo.baud} baud",
        f"  position {servo.position}, limits {servo.limits[0]} to {servo.limits[1]}, "
        f"torque {'on' if servo.torque else 'off'}, {servo.temperature_c} °C, {servo.voltage_v} V",
        "  " + ", ".join(f"{name} {value}" for name, value in servo.details.items()),
    ]
    return "\n".join([*lines, f"  reports {servo.errors}"] if servo.errors else lines)
