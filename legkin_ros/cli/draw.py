"""legkin draw"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from legkin_ros.cli.common import (
    Engine,
    EngineOption,
    HomeOption,
    JsonOption,
    PlotOption,
    PortOption,
    RobotArgument,
    TraceOption,
    progress,
    report,
)
from legkin_ros.cli.servo_options import ProtocolOption
from legkin_ros.errors import JobError, LegkinError

if TYPE_CHECKING:
    from legkin_ros.drawing.ink import Ink
    from legkin_ros.drawing.plan import Plan

_log = logging.getLogger(__name__)


class Elbow(StrEnum):
    positive = "positive"
    negative = "negative"


ElbowOption = Annotated[
    Elbow | None, typer.Option(help="Which way the elbow bends; by default, as it does at home.")
]


def draw(
    robot: RobotArgument,
    drawing: Annotated[
        str | None, typer.Argument(metavar="[square|circle|FILE.svg]", help="What to draw.")
    ] = None,
    text: Annotated[str | None, typer.Option(help="Write this instead.")] = None,
    font: Annotated[
        str | None, typer.Option(help="A Hershey font: futural, cursive, timesr, ...")
    ] = None,
    speed: Annotated[
        float | None, typer.Option(metavar="M_PER_S", help="By default, the profile's.")
    ] = None,
    elbow: ElbowOption = None,
    true_size: Annotated[
        bool, typer.Option("--true-size", help="Centre it unscaled instead of filling the paper.")
    ] = False,
    plain: Annotated[
        bool, typer.Option("--plain", help="Constant speed, and no feed-forward.")
    ] = False,
    compare: Annotated[
        bool, typer.Option("--compare", help="Draw it plain first, and show both.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Solve and time it, but move nothing.")
    ] = False,
    engine: EngineOption = Engine.mujoco,
    port: PortOption = None,
    protocol: ProtocolOption = None,
    home: HomeOption = True,
    as_json: JsonOption = False,
    plot: PlotOption = None,
    trace: TraceOption = None,
) -> None:
    """Draw a shape, an SVG file or text on the profile's paper, and measure the error.

    Example: legkin draw plotter --text "Hello" --plot hello.png
    """
    from legkin_ros.derive.load import load
    from legkin_ros.drawing.arm import OutOfReachError
    from legkin_ros.drawing.request import Request, plan_drawing
    from legkin_ros.drawing.sources.shapes import SHAPES
    from legkin_ros.hardware.layout import with_protocol

    if compare and (plain or dry_run):
        raise LegkinError("--compare makes a plain run itself; drop --plain and --dry-run")
    if trace and dry_run:
        raise LegkinError("--trace records a run, and --dry-run makes none; drop one of them")
    for path in filter(None, (plot, trace)):
        if not path.parent.is_dir():
            raise LegkinError(f"{path}: there is no folder {path.parent}")
    is_file = drawing is not None and (Path(drawing).suffix != "" or Path(drawing).exists())
    svg = Path(drawing) if drawing and is_file and drawing not in SHAPES else None
    request = Request(None if svg else drawing, text, svg, font, speed, elbow, true_size, plain)
    model = with_protocol(load(robot), protocol)
    try:
        plan = plan_drawing(model, request)
        if plot:  # before a run too, so that a bad name is found first
            from legkin_ros.plots.drawing import plot_plan

            plot_plan(plan, plot)
        if dry_run:
            _report_plan(plan, as_json)
            return
        plans = {"plain": plan_drawing(model, replace(request, plain=True))} if compare else {}
        plans["plain" if plain else "compensated"] = plan
        inks = {name: run_plan(each, engine, port, home) for name, each in plans.items()}
    except JobError as error:
        if as_json:
            failure: dict[str, Any] = {"status": "FAILED", "message": str(error)}
            if isinstance(error, OutOfReachError):
                failure |= {"status": error.status.name, "point": error.point[:2]}
            report(failure, "", as_json)
        raise
    _save({name: (plans[name], ink) for name, ink in inks.items() if ink}, plot, trace)
    *before, result = (_result(plans[name], ink) for name, ink in inks.items())
    lines = map(_describe, plans, [*before, result])
    report(result | ({"plain": before[0]} if before else {}), "\n".join(lines), as_json)


def run_plan(
    plan: "Plan", engine: str, ports: Sequence[str] | None, home: bool = True
) -> "Ink | None":
    """Draw `plan` with a progress bar. Servos with no feedback give no ink."""
    from legkin_ros.cli.rig import ready_robot

    with (
        ready_robot(plan.arm.robot, engine, ports, home, feed_forward=not plan.plain) as arm,
        progress("drawing") as advance,
    ):
        if (unmeasured := getattr(arm.loop, "unmeasured", "")) and not plan.plain:
            _log.warning("no lag is known for %s; see `legkin calibrate lag`", unmeasured)
        return arm.draw(plan, wait=False).wait(advance).result


def _save(runs: "dict[str, tuple[Plan, Ink]]", plot: Path | None, trace: Path | None) -> None:
    import numpy as np

    from legkin_ros.control.trace import write_trace

    if trace and runs:
        _, ink = list(runs.values())[-1]
        write_trace(trace, ("t", "x", "y", "z"), np.column_stack([ink.times, ink.pen]))
    elif trace:
        _log.warning("%s was not written: these servos do not say where they are", trace)
    if plot and runs:
        from legkin_ros.plots.drawing import plot_runs

        plot_runs(runs, plot)


def _report_plan(plan: "Plan", as_json: bool) -> None:
    count = len(plan.strokes)
    result = _result(plan, None) | {"strokes": plan.strokes, "elbow": plan.arm.elbow}
    width, height = plan.size * 1e3
    text = (
        f"{count} stroke{'s' * (count != 1)}, {width:.1f} × {height:.1f} mm, "
        f"{plan.length:.2f} m of line, all within reach: {plan.duration:.1f} s"
    )
    report(result, text, as_json)


def _result(plan: "Plan", ink: "Ink | None") -> dict[str, Any]:
    rms, worst = (ink.rms_error, ink.max_error) if ink else (None, None)
    return {
        "status": "OK",
        "rms_mm": rms and rms * 1e3,
        "max_mm": worst and worst * 1e3,
        "duration_s": plan.duration,
    }


def _describe(name: str, result: dict[str, Any]) -> str:
    error = "error not measured"
    if result["rms_mm"] is not None:
        error = f"error {result['rms_mm']:.3f} mm rms, {result['max_mm']:.3f} mm at worst"
    return f"{name}: drawn in {result['duration_s']:.2f} s, {error}"
