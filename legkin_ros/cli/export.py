"""legkin export"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from legkin_ros.cli.common import BaseOption, JsonOption, RobotArgument, report
from legkin_ros.errors import LegkinError


class Actuators(StrEnum):
    """What --actuators may be."""

    position = "position"
    torque = "torque"


def export(
    robot: RobotArgument,
    mjcf: Annotated[Path | None, typer.Option(help="Write a self-contained MuJoCo model.")] = None,
    urdf: Annotated[Path | None, typer.Option(help="Write the flat URDF.")] = None,
    actuators: Annotated[
        Actuators, typer.Option(help="In the MJCF: position servos or torque motors.")
    ] = Actuators.position,
    base: BaseOption = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a file that an export did not write.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Write the robot as one MJCF or URDF file.

    Example: legkin export quadruped --mjcf quadruped.xml --actuators torque
    """
    from legkin_ros.derive.load import load
    from legkin_ros.model.urdf.write import to_urdf
    from legkin_ros.sim.export import save_export, to_mjcf

    path = mjcf or urdf
    if path is None or (mjcf and urdf):
        raise LegkinError("give either --mjcf FILE or --urdf FILE")
    model = load(robot, base=base)
    text = to_mjcf(model, actuators.value) if mjcf else to_urdf(model)
    save_export(model, text, path.expanduser(), force=force)
    report({"file": str(path)}, f"wrote {path}", as_json)
