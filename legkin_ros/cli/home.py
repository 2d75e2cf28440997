"""legkin home"""

from typing import Annotated

import typer

from legkin_ros.cli.common import (
    BaseOption,
    JsonOption,
    PortOption,
    RobotArgument,
    report,
)
from legkin_ros.cli.servo_options import ProtocolOption
from legkin_ros.errors import JobError, LegkinError

_FOR_EVER = 1e9  # s


def home(
    robot: RobotArgument,
    port: PortOption = None,
    protocol: ProtocolOption = None,
    base: BaseOption = None,
    hold: Annotated[float, typer.Option(help="Seconds to stay there before stopping.")] = 0.0,
    at_rest: Annotated[
        bool, typer.Option("--at-rest", help="Confirm the rest pose after a brown-out.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Switch the servos on where they are, move slowly to the home pose, and stop them.

    Position servos then hold; Unitree motors are damped, so a standing robot sinks down again.

    Example: legkin home my_robot.yaml --port /dev/ttyUSB0
    """
    from legkin_ros.connection.connect import connect
    from legkin_ros.derive.load import load
    from legkin_ros.hardware.layout import with_protocol

    if not port:
        raise LegkinError("home drives real servos, so it needs --port, once for each bus")
    if not hold >= 0:
        raise LegkinError(f"--hold must be 0 or more seconds, not {hold}")
    model = with_protocol(load(robot, base=base.value if base else None), protocol)
    try:
        with connect(model, port=port, enable=False) as connection:
            if at_rest:
                connection.confirm_rest()
            connection.enable()
            connection.home()
            connection.sleep(min(hold, _FOR_EVER))
            if fault := connection.fault:
                raise JobError(f"stopped: {fault}")
            measured = connection.read() if connection.has_feedback else None
    except JobError as failure:
        if as_json:
            report({"status": "FAILED", "message": str(failure)}, "", as_json)
        raise
    q = measured.position if measured else model.home_q
    error = float(abs(q - model.home_q).max()) if measured else None
    result = {"status": "OK", "joints": dict(zip(model.joint_names, q, strict=True))}
    how = "these servos give no feedback" if error is None else f"within {error:.4f} rad"
    report(result | {"error_rad": error}, f"at home; {how}", as_json)
