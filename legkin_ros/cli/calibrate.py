"""legkin calibrate"""

from typing import Annotated

import typer

from legkin_ros.cli.calibrate_arm import DryRunOption, JointsOption, geometry, lag, outcome
from legkin_ros.cli.calibrate_lerobot import lerobot
from legkin_ros.cli.calibrate_paper import paper
from legkin_ros.cli.calibrate_servos import ask, curve, stiffness
from legkin_ros.cli.common import JsonOption, RobotArgument, numbers, report
from legkin_ros.errors import JobError

calibrate = typer.Typer(
    no_args_is_help=True,
    help="Measure a real robot, and save the result beside its profile.\n\n"
    "Example: legkin calibrate joints my_robot.yaml --port /dev/ttyUSB0",
)


@calibrate.command()
def joints(
    robot: RobotArgument,
    port: Annotated[
        list[str] | None, typer.Option(help="For each bus, in place of the profile's port.")
    ] = None,
    joint: JointsOption = None,
    q: Annotated[
        str | None,
        typer.Option("--q", help="A pose that you can set exactly, in radians; by default, rest."),
    ] = None,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Find each joint's sign and zero, step by step, and save them.

    Example: legkin calibrate joints my_robot.yaml --port /dev/ttyUSB0 --q 0,0
    """
    import numpy as np

    from legkin_ros.derive.load import load
    from legkin_ros.hardware.calibration.find_zeros import find_zeros
    from legkin_ros.hardware.layout import hardware_of
    from legkin_ros.model.profile.calibration import calibration_path, update_calibration

    model = load(robot)
    pose = None if q is None else np.array(numbers(q, "--q", len(model.joint_names)))
    if not dry_run:
        calibration_path(model)
    found = find_zeros(model, port or (), ask, joint or (), pose)
    saved = None if dry_run else str(update_calibration(model, found))
    lines = [f"{name}: sign {f['sign']:+.0f}, zero {f['zero']:.4f}" for name, f in found.items()]
    lines.append(outcome(saved))
    report({"joints": found, "saved": saved}, "\n".join(lines), as_json)
    if saved and (problems := hardware_of(load(robot)).problems(model.actuated)):
        raise JobError(problems[0][1])


calibrate.command()(lerobot)
calibrate.command()(lag)
calibrate.command()(stiffness)
calibrate.command()(curve)
calibrate.command()(geometry)
calibrate.command()(paper)
