"""legkin calibrate paper"""

import logging
import math
from pathlib import Path
from typing import Annotated

import typer

from legkin_ros.cli.calibrate_arm import DryRunOption, outcome
from legkin_ros.cli.calibrate_servos import ask
from legkin_ros.cli.common import JsonOption, RobotArgument, report
from legkin_ros.errors import LegkinError

_UNSURE = 5e-4  # m

_log = logging.getLogger(__name__)


def paper(
    robot: RobotArgument,
    points: Annotated[
        Path | None,
        typer.Argument(
            metavar="[POINTS.csv]",
            help="Move nothing, and fit these touches: x, y and z in metres in the base frame.",
        ),
    ] = None,
    port: Annotated[
        list[str] | None, typer.Option(help="The servos' serial port; repeat it for each bus.")
    ] = None,
    count: Annotated[int, typer.Option(min=3, max=9, help="How many points to touch.")] = 9,
    jog: Annotated[
        bool, typer.Option("--jog", help="Steer the pen by keyboard instead of by hand.")
    ] = False,
    corners: Annotated[
        bool,
        typer.Option(
            "--corners",
            help="The first three points are its exact corners, and give its size and turn too.",
        ),
    ] = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Find where the paper really is, from points on it that the pen touches, and save that.

    You move the slack arm by hand. Servos that give no feedback are jogged. With neither --port
    nor POINTS.csv it jogs the simulator, and saves nothing.

    Example: legkin calibrate paper my_arm.yaml --port /dev/ttyACM0
    """
    from dataclasses import replace

    import numpy as np

    from legkin_ros.checks.paper import paper_reach
    from legkin_ros.connection.connect import connect
    from legkin_ros.connection.touch import touch_by_hand, touch_by_jog
    from legkin_ros.derive.load import load
    from legkin_ros.drawing.arm import PenArm
    from legkin_ros.drawing.fit_paper import fit_paper
    from legkin_ros.model.files import read_table
    from legkin_ros.model.profile.calibration import calibration_path, update_calibration

    if points and (port or jog):
        raise LegkinError(f"{points} has the touches already; drop it, or drop --port and --jog")
    model = load(robot)
    arm, pens = PenArm(model), None
    saving = bool(port or points) and not dry_run
    if saving:
        calibration_path(model)
    if points:
        touched = np.array([[row[axis] for axis in "xyz"] for row in read_table(points, "xyz")])
    else:
        with connect(model, port=port or None, enable=False) as connection:
            if jog or not port or not connection.has_feedback:
                connection.enable()
                poses = touch_by_jog(connection, PenArm(connection.robot), count, ask)
            else:
                poses = touch_by_hand(connection, arm, count, ask)
        touched, pens = poses[:, :3, 3], poses[:, :3, :3] @ arm.axis
    fit = fit_paper(arm.sheet, touched, pens, corners=corners)
    found, before = fit.paper, model.calibration.paper
    if before and not corners:
        found = found.model_copy(update={"size": before.size})
    saved = str(update_calibration(model, {}, found)) if saving else None
    calibration = model.calibration.model_copy(update={"paper": found})
    for finding in paper_reach(replace(model, calibration=calibration)).findings:
        _log.warning("%s; %s", finding.message, finding.mend)
    if fit.uncertainty > _UNSURE:
        _log.warning("the paper's corners are uncertain; touch more points, and further apart")
    (x, y), z = found.center, found.height
    size = " and {:.0f} × {:.0f} mm".format(*np.multiply(found.size, 1e3)) if found.size else ""
    lines = [
        f"the paper is at ({x:.4f}, {y:.4f}, {z:.4f}){size}, "
        f"tilted by {math.degrees(fit.turned):.2f}° from before",
        f"residual {fit.residual * 1e3:.2f} mm rms; "
        f"its surface is known to ±{fit.uncertainty * 1e3:.2f} mm",
        outcome(saved),
    ]
    result = {
        "paper": found.model_dump(exclude_none=True),
        "points": touched,
        "residual_mm": fit.residual * 1e3,
        "uncertainty_mm": fit.uncertainty * 1e3,
        "saved": saved,
    }
    report(result, "\n".join(lines), as_json)
