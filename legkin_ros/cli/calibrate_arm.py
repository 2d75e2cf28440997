"""legkin calibrate lag, and legkin calibrate geometry"""

import math
from pathlib import Path
from typing import Annotated

import typer

from legkin_ros.cli.common import (
    EngineName,
    EngineOption,
    JsonOption,
    PortOption,
    RobotArgument,
    report,
)
from legkin_ros.cli.draw import ElbowOption
from legkin_ros.cli.draw_run import run_plan
from legkin_ros.cli.servo_options import ProtocolOption
from legkin_ros.errors import LegkinError

DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show the result, but do not save.")]
JointsOption = Annotated[
    list[str] | None, typer.Option("--joint", help="Only this joint; repeat it for several.")
]


def lag(
    robot: RobotArgument,
    joint: JointsOption = None,
    recording: Annotated[
        Path | None,
        typer.Option(help="Move nothing, and fit this CSV of an earlier sweep: t, and each joint."),
    ] = None,
    engine: EngineOption = EngineName.mujoco,
    port: PortOption = None,
    protocol: ProtocolOption = None,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Swing the joints at three speeds, and save how far each servo trails its goal.

    Without --port or --recording it tries this on the simulator, and saves nothing.

    Example: legkin calibrate lag my_plotter.yaml --port /dev/ttyUSB0
    """
    from legkin_ros.cli.rig import ready_robot
    from legkin_ros.derive.load import load
    from legkin_ros.hardware.calibration.fit_lag import fit_lags, read_recording, record_sweep
    from legkin_ros.hardware.calibration.subject import uncorrected
    from legkin_ros.hardware.layout import cycle_period, with_protocol
    from legkin_ros.model.profile.calibration import calibration_path, update_calibration

    if recording and port:
        raise LegkinError("--recording fits a sweep that --port made earlier; give one of them")
    model = with_protocol(load(robot), protocol)
    joints = [model.joint_names[model.index(name)] for name in dict.fromkeys(joint or ())]
    joints = joints or list(model.joint_names)
    saving = bool(port or recording) and not dry_run
    if saving:
        calibration_path(model)
    if recording:
        lags = fit_lags(*read_recording(recording, joints), cycle_period(model), synchronised=False)
    else:
        with ready_robot(uncorrected(model), engine, port, feed_forward=False) as arm:
            readings = record_sweep(arm, joints)
            measured, period = arm.has_feedback, arm.loop.period
        if not measured:
            text = "swept; these servos give no feedback, so fit a recording of it with --recording"
            report({"lag_s": None, "saved": None}, text, as_json)
            return
        lags = fit_lags(joints, *readings, period, synchronised=True)
    seconds = {name: round(fit.seconds, 5) for name, fit in lags.items()}
    changes = {name: {"lag": value} for name, value in seconds.items()}
    saved = str(update_calibration(model, changes)) if saving else None
    lines = [
        f"{name}: {fit.seconds * 1e3:.1f} ± {fit.uncertainty * 1e3:.1f} ms, "
        f"residual {fit.misfit:.1%} of the swing"
        for name, fit in lags.items()
    ]
    uncertainties = {name: fit.uncertainty for name, fit in lags.items()}
    result = {"lag_s": seconds, "uncertainty_s": uncertainties, "saved": saved}
    report(result, "\n".join([*lines, outcome(saved)]), as_json)


def geometry(
    robot: RobotArgument,
    marks: Annotated[Path, typer.Argument(metavar="MARKS.csv", help="The table of marks.")],
    draw: Annotated[
        bool, typer.Option("--draw", help="Draw nine crosses, and write the table to fill in.")
    ] = False,
    elbow: ElbowOption = None,
    engine: EngineOption = EngineName.mujoco,
    port: PortOption = None,
    protocol: ProtocolOption = None,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Fit a pen arm's link lengths and zeros to marks that you measure, and save them.

    Run it with --draw and --port, fill in x_mm and y_mm, and run it again with neither.

    Example: legkin calibrate geometry my_plotter.yaml marks.csv
    """
    from legkin_ros.derive.load import load
    from legkin_ros.drawing.arm import PenArm
    from legkin_ros.drawing.plan import plan_strokes
    from legkin_ros.hardware.calibration.fit_geometry import (
        fit_geometry,
        mark_strokes,
        read_marks,
        write_marks,
    )
    from legkin_ros.hardware.layout import with_protocol
    from legkin_ros.model.profile.calibration import update_calibration

    if port and not draw:
        raise LegkinError("fitting moves nothing; add --draw to make the marks, or drop --port")
    if draw and dry_run:
        raise LegkinError("--dry-run is for the fit; to try --draw, leave out --port")
    arm = PenArm(with_protocol(load(robot), protocol if draw else None), elbow)
    if draw:
        if marks.exists():
            raise LegkinError(f"{marks} is there already; to keep what it holds, name a new file")
        plan = plan_strokes(arm, mark_strokes(arm), arm.robot.home_q)
        write_marks(arm, marks)
        try:
            run_plan(plan, engine, port)
        except BaseException:
            marks.unlink()  # or the next try would be refused
            raise
        text = f"measure each cross from the base frame's origin, and fill in {marks}"
        report({"marks": str(marks)}, text, as_json)
        return
    fit = fit_geometry(arm, read_marks(arm, marks))
    saved = None if dry_run else str(update_calibration(arm.robot, fit.changes))
    names = arm.chain.joint_names
    lines = [
        f"{name}: link {length * 1e3:.2f} mm, zero moved by {math.degrees(change):+.2f}°"
        for name, length, change in zip(names, fit.lengths, fit.zero_changes, strict=True)
    ]
    lines.append(
        f"residual {fit.residual * 1e3:.2f} mm rms, from {fit.residual_before * 1e3:.2f} mm; "
        f"the pen is known to ±{fit.uncertainty * 1e3:.2f} mm"
    )
    result = {
        "lengths_m": dict(zip(names, fit.lengths, strict=True)),
        "zero_changes_rad": dict(zip(names, fit.zero_changes, strict=True)),
        "residual_mm": fit.residual * 1e3,
        "residual_before_mm": fit.residual_before * 1e3,
        "uncertainty_mm": fit.uncertainty * 1e3,
        "saved": saved,
    }
    report(result, "\n".join([*lines, outcome(saved)]), as_json)


def outcome(saved: str | None) -> str:
    """The last line of a calibration's report, given the path that it is `saved` in, if any."""
    return f"saved in {saved}" if saved else "not saved"
