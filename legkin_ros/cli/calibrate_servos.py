"""legkin calibrate stiffness, and legkin calibrate curve"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from legkin_ros.cli.calibrate_arm import DryRunOption, JointsOption, outcome
from legkin_ros.cli.common import (
    EngineName,
    EngineOption,
    JsonOption,
    PortOption,
    RobotArgument,
    report,
)
from legkin_ros.errors import JobError, LegkinError

if TYPE_CHECKING:
    from legkin_ros.model.robot import Robot


def stiffness(
    robot: RobotArgument,
    joint: JointsOption = None,
    engine: EngineOption = EngineName.mujoco,
    port: PortOption = None,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Move each loaded joint slowly about home, and save how stiff its servo is.

    Hold nothing in the gripper. Without --port it tries this on the simulator, and saves nothing.

    Example: legkin calibrate stiffness my_arm.yaml --port /dev/ttyACM0
    """
    from legkin_ros.cli.rig import ready_robot
    from legkin_ros.derive.load import load
    from legkin_ros.hardware.calibration.fit_stiffness import loaded_joints, measure_stiffness
    from legkin_ros.hardware.calibration.subject import uncorrected
    from legkin_ros.model.profile.calibration import calibration_path, update_calibration

    model = load(robot)
    wanted = _named(model, joint) or list(model.joint_names)
    loaded = loaded_joints(model, wanted)
    saving = bool(port) and not dry_run
    if saving:
        calibration_path(model)
    with ready_robot(uncorrected(model), engine, port) as arm:
        fits = {name: measure_stiffness(arm, name) for name in loaded}
    values = {name: float(f"{fit.kp:.4g}") for name, fit in fits.items()}
    changes = {name: {"stiffness": value} for name, value in values.items()}
    saved = str(update_calibration(model, changes)) if saving else None
    lines = []
    for name, fit in fits.items():
        effort, unit = ("N", "m") if model.joints[name].type == "prismatic" else ("N·m", "rad")
        lines.append(
            f"{name}: {fit.kp:.3g} ± {fit.uncertainty:.2g} {effort}/{unit}, "
            f"under {fit.load:.2f} {effort}; it was taken as {model.servos[name].kp:.3g}"
        )
    if skipped := [name for name in wanted if name not in loaded]:
        lines.append(f"not measured, since gravity hardly loads them: {', '.join(skipped)}")
    uncertainties = {name: fit.uncertainty for name, fit in fits.items()}
    result = {"stiffness": values, "uncertainty": uncertainties, "skipped": skipped, "saved": saved}
    report(result, "\n".join([*lines, outcome(saved)]), as_json)


def curve(
    robot: RobotArgument,
    joint: JointsOption = None,
    port: Annotated[
        list[str] | None, typer.Option(help="For each bus, in place of the profile's port.")
    ] = None,
    span: Annotated[
        float, typer.Option(help="Degrees that each servo turns to either side of home.")
    ] = 60.0,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Measure hobby servos' angle against pulse and their backlash with a protractor, and save it.

    Each joint stops 14 times, and you type where it is. Run `calibrate joints` first.

    Example: legkin calibrate curve my_plotter.yaml --port /dev/ttyACM0 --joint elbow
    """
    from legkin_ros.cli.rig import ready_robot
    from legkin_ros.derive.load import load
    from legkin_ros.hardware.calibration.fit_curve import hobby_joints, measure_curve, unmeasured
    from legkin_ros.hardware.calibration.prompts import human_unit
    from legkin_ros.hardware.layout import lay_out
    from legkin_ros.model.profile.calibration import calibration_path, update_calibration

    if not 0 < span <= 180:
        raise LegkinError(f"--span must be above 0 and at most 180 degrees, not {span:g}")
    model = load(robot)
    hobby = hobby_joints(model)
    joints = _named(model, joint) or [n for n in hobby if model.joints[n].type != "prismatic"]
    if others := [name for name in joints or model.joint_names if name not in hobby]:
        raise LegkinError(
            f"only hobby servos, on a `text` bus, have a curve; not those of {', '.join(others)}"
        )
    if not dry_run:
        calibration_path(model)
    changes: dict[str, dict[str, Any]] = {}
    lines, saved = [], None
    ports = [bus.port for bus in lay_out(model, port or ())]
    try:
        with ready_robot(unmeasured(model), EngineName.mujoco, ports) as arm:
            for name in joints or hobby:
                fit = measure_curve(arm, name, ask, math.radians(span))
                points = fit.points.round(6).tolist()
                changes[name] = {"curve": points, "backlash": round(fit.backlash, 6)}
                scale, unit = human_unit(model.joints[name])
                lines.append(
                    f"{name}: off by up to {fit.bend * scale:.2f} {unit}, with a backlash of "
                    f"{fit.backlash * scale:.2f}; readings fit within {fit.misfit * scale:.2f}"
                )
    finally:  # the joints that are finished took minutes of somebody's work
        if changes and not dry_run:
            saved = str(update_calibration(model, changes))
            if len(changes) < len(joints):
                typer.echo(f"saved {', '.join(changes)} in {saved}", err=True)
    report({"joints": changes, "saved": saved}, "\n".join([*lines, outcome(saved)]), as_json)


def ask(prompt: str) -> str:
    """Show `prompt` on standard error, and return the line that the user types."""
    typer.echo(f"{prompt} ", nl=False, err=True)
    try:
        return input()
    except EOFError:
        raise JobError("the input ended; nothing was saved of what was being measured") from None


def _named(robot: "Robot", joints: Sequence[str] | None) -> list[str]:
    return [robot.joint_names[robot.index(name)] for name in dict.fromkeys(joints or ())]
