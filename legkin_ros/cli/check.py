"""legkin check"""

from pathlib import Path
from typing import Annotated

import typer

from legkin_ros.cli.common import BaseOption, JsonOption, RobotArgument, report
from legkin_ros.errors import LegkinError


def check(
    robot: RobotArgument,
    cad: Annotated[
        Path | None,
        typer.Option(help="A CSV of positions from CAD: tip, x, y, z and a column for each joint."),
    ] = None,
    base: BaseOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the mistakes in a model, run the acceptance tests and print the joint table.

    The exit status is 1 if it finds an error, and 2 if the robot cannot even be loaded.

    Example: legkin check my_robot.urdf --cad poses.csv
    """
    from legkin_ros.checks.report import check_robot
    from legkin_ros.checks.text import report_text

    result = check_robot(robot, cad=cad, base=base)
    report(result.as_dict(), report_text(result), as_json)
    if not result.loads:
        raise LegkinError(f"{robot} cannot be loaded; mend the errors in the report")
    if not result.ok:
        raise typer.Exit(1)
