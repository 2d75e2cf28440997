"""legkin calibrate lerobot"""

from pathlib import Path
from typing import Annotated

import typer

from legkin_ros.cli.calibrate_arm import DryRunOption, outcome
from legkin_ros.cli.common import JsonOption, report
from legkin_ros.errors import JobError


def lerobot(
    robot: Annotated[str, typer.Argument(metavar="PROFILE", help="A profile of your own.")],
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE.json]", help="lerobot's file; without it, the servos."),
    ] = None,
    port: Annotated[
        list[str] | None,
        typer.Option(help="In place of the profile's. With a file, check it against the servos."),
    ] = None,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Import the signs and zeros that lerobot found. Nothing moves, and no servo is changed.

    Example: legkin calibrate lerobot mine.yaml --port /dev/ttyACM0
    """
    from legkin_ros.derive.load import load, modelled_joints
    from legkin_ros.hardware.calibration import lerobot_file, lerobot_zeros
    from legkin_ros.hardware.layout import hardware_of, lay_out
    from legkin_ros.hardware.port import PortError
    from legkin_ros.model.profile.calibration import calibration_path, update_calibration

    model = load(robot)
    lerobot_zeros.require_lerobot_servos(model)
    if not dry_run:
        calibration_path(model)
    if file:
        source, entries = str(file), lerobot_file.read_lerobot_file(file.expanduser())
        motors = lerobot_zeros.match_joints(model, entries, source)
        if port:
            stored = lerobot_file.read_lerobot_servos(model, port)
            lerobot_zeros.require_agreement(motors, stored, source)
    else:
        source = ", ".join(bus.port for bus in lay_out(model, port or ()))
        try:
            motors = lerobot_file.read_lerobot_servos(model, port or ())
        except PortError as error:
            files = "".join(f"\n  {path}" for path in lerobot_file.lerobot_files())
            raise PortError(f"{error}\nOr name lerobot's file after the profile.{files}") from None
    found = lerobot_zeros.lerobot_zeros(model, modelled_joints(model), motors, source)
    doubts = found.doubts
    if file and not port:
        doubts.append("the file was not compared with the servos; --port does that")
    saved = None if dry_run else str(update_calibration(model, found.joints))
    lines = [f"{n}: sign {f['sign']:+.0f}, zero {f['zero']:.4f}" for n, f in found.joints.items()]
    lines += [*(f"note: {doubt}" for doubt in doubts), outcome(saved)]
    result = {"joints": found.joints, "source": source, "notes": doubts, "saved": saved}
    report(result, "\n".join(lines), as_json)
    if saved and (problems := hardware_of(after := load(robot)).problems(after.actuated)):
        raise JobError(problems[0][1])
