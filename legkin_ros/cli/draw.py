"""legkin draw"""

import math
import sys
from dataclasses import replace
from enum import StrEnum
from typing import Annotated, Any

import typer

from legkin_ros.cli.common import (
    EngineName,
    EngineOption,
    HomeOption,
    JsonOption,
    PlotOption,
    PortOption,
    RobotArgument,
    SceneOption,
    TraceOption,
    check_outputs,
)
from legkin_ros.cli.draw_report import report_failure, report_plan, report_runs, save_runs
from legkin_ros.cli.draw_run import PlanRunner
from legkin_ros.cli.servo_options import ProtocolOption
from legkin_ros.errors import JobError, LegkinError


class Elbow(StrEnum):
    """The side to which an elbow bends."""

    positive = "positive"
    negative = "negative"


ElbowOption = Annotated[
    Elbow | None, typer.Option(help="Which way the elbow bends; by default, as it does at home.")
]


def _placing(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="On the paper", **details)


def draw(
    robot: RobotArgument,
    drawing: Annotated[
        str | None,
        typer.Argument(
            metavar="[square|circle|FILE]", help="What to draw. A file is SVG, G-code or HPGL."
        ),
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
        bool, _placing("--true-size", help="Keep its own size instead of filling the paper.")
    ] = False,
    page: Annotated[
        bool, _placing("--page", help="Place the file's page, so that separate files line up.")
    ] = False,
    rotation: Annotated[float, _placing(metavar="RAD", help="Turn it anticlockwise.")] = 0.0,
    margin: Annotated[float, _placing(metavar="M", help="Leave this free at each edge.")] = 0.0,
    text_height: Annotated[float | None, _placing(metavar="M", help="Of a capital.")] = None,
    hatch: Annotated[
        float | None, _placing(metavar="M", help="Fill shapes with lines this far apart.")
    ] = None,
    hatch_angle: Annotated[
        float | None, _placing(metavar="RAD", help="Of those lines; by default 45°.")
    ] = None,
    degrees: Annotated[bool, _placing("--degrees", help="Both angles are in degrees.")] = False,
    layer: Annotated[
        str | None, typer.Option(help="Draw only this: a layer's name, a colour or a number.")
    ] = None,
    pause: Annotated[
        bool | None,
        typer.Option(
            "--pause/--no-pause",
            help="Wait for each of several pens; by default, with --port in a terminal.",
        ),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from where this drawing was interrupted.")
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
    engine: EngineOption = EngineName.mujoco,
    scene: SceneOption = None,
    emulate: Annotated[
        bool, typer.Option("--emulate", help="Rehearse on emulated servos, and see their ink.")
    ] = False,
    port: PortOption = None,
    protocol: ProtocolOption = None,
    home: HomeOption = True,
    as_json: JsonOption = False,
    plot: PlotOption = None,
    trace: TraceOption = None,
) -> None:
    """Draw a shape, a file or text on the profile's paper, and measure the ink.

    Example: legkin draw plotter --text "Hello" --plot hello.png
    """
    from legkin_ros.connection.drawing import plan_in_scene, request_for
    from legkin_ros.derive.load import load
    from legkin_ros.derive.servos import ideal_servos_note
    from legkin_ros.hardware.layout import with_protocol
    from legkin_ros.model.scene import load_scene

    if compare and (plain or dry_run or resume):
        raise LegkinError("--compare makes two whole runs; drop --plain, --dry-run and --resume")
    if trace and dry_run:
        raise LegkinError("--trace records a run, and --dry-run makes none; drop one of them")
    if emulate and port:
        raise LegkinError("--port drives real servos; drop it, or drop --emulate")
    check_outputs(None, plot, trace)
    unit = math.pi / 180 if degrees else 1.0
    request = replace(
        request_for(drawing, text=text, font=font, speed=speed, elbow=elbow, plain=plain),
        true_size=true_size,
        page=page,
        rotation=rotation * unit,
        margin=margin,
        text_height=text_height,
        hatch=hatch,
        layer=layer,
        pause=bool(port and sys.stdin and sys.stdin.isatty()) if pause is None else pause,
        resume=resume,
    )
    if hatch_angle is not None:
        request = replace(request, hatch_angle=hatch_angle * unit)
    requests = {"plain": replace(request, plain=True)} if compare else {}
    requests["plain" if plain else "compensated"] = request
    model, world = with_protocol(load(robot), protocol), load_scene(scene)
    runner = PlanRunner(engine, port, home, scene=world, emulate=emulate)
    try:
        plans = [plan_in_scene(model, r, world, simulated=not port) for r in requests.values()]
        if plot:  # before a run too, so that a bad name is found first
            from legkin_ros.plots.drawing import plot_plan

            plot_plan(plans[-1], plot)
        if dry_run:
            report_plan(plans[-1], as_json)
            return
        for plan in plans:
            runner.run(plan)
    except JobError as error:
        save_runs(dict(zip(requests, runner.results, strict=False)), plot, trace)
        report_failure(error, runner.results, as_json)
        raise
    runs = dict(zip(requests, runner.results, strict=True))
    save_runs(runs, plot, trace)
    report_runs(runs, as_json, "" if port else ideal_servos_note(model))
