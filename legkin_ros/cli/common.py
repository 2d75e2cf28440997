"""Options and output that the commands share."""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from legkin_ros.errors import LegkinError


class EngineName(StrEnum):
    """The values of --engine."""

    mujoco = "mujoco"
    pybullet = "pybullet"


class Base(StrEnum):
    """The values of --base."""

    fixed = "fixed"
    floating = "floating"


RobotArgument = Annotated[
    str,
    typer.Argument(
        metavar="ROBOT",
        help="so101, pen_arm, plotter, quadruped, a1 or hobby_dog; "
        "or a profile, URDF, xacro or MJCF file.",
    ),
]
TipOption = Annotated[
    str | None, typer.Option("--tip", help="The link to place; optional if the robot has one tip.")
]
EngineOption = Annotated[EngineName, typer.Option("--engine", help="The simulator.")]
BaseOption = Annotated[
    Base | None, typer.Option("--base", help="Override the base: fixed hangs a robot in the air.")
]
PortOption = Annotated[
    list[str] | None,
    typer.Option(
        "--port",
        help="Drive real servos on this serial port, after enabling and homing them. "
        "Repeat it for each bus, in the profile's order or as BUS=PORT.",
    ),
]
HomeOption = Annotated[
    bool,
    typer.Option(
        "--home/--no-home",
        help="With --port: go home first, or take over a holding robot where it is.",
    ),
]
SceneOption = Annotated[
    str | None,
    typer.Option(
        "--scene", help="A scene file; or floor, slope:20, step:0.1, stairs:0.08 or rough:0.06."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and no more.")]
PlotOption = Annotated[Path | None, typer.Option("--plot", help="Draw the result into this file.")]
TraceOption = Annotated[
    Path | None, typer.Option("--trace", help="Record what really happened into this CSV file.")
]


def numbers(text: str, option: str, count: int) -> list[float]:
    """The `count` finite numbers of a comma-separated option."""
    try:
        values = [float(part) for part in text.split(",")]
    except ValueError:
        values = []
    if len(values) != count or not all(map(math.isfinite, values)):
        raise LegkinError(f"{option} needs {count} finite numbers between commas, not {text!r}")
    return values


def check_outputs(plot: Path | None, *others: Path | None) -> None:
    """Before anything moves: raise a LegkinError if a picture or another file cannot be written."""
    for path in filter(None, (plot, *others)):
        if not path.parent.is_dir():
            raise LegkinError(f"{path}: there is no folder {path.parent}")
        if path.is_dir():
            raise LegkinError(f"{path} is a folder; name a file")
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".gif"):
        raise LegkinError(f"{plot}: cannot draw that kind of file; use .png, .svg, .pdf or .gif")


def report(result: Mapping[str, Any], text: str, as_json: bool, note: str = "") -> None:
    """Print the `result` for a program or the `text` for a person, either with any `note`.

    NumPy values are welcome; NaN is not.
    """
    if note:
        result, text = {**result, "note": note}, f"{text}\n{note}"
    print(json.dumps(result, allow_nan=False, default=lambda v: v.tolist()) if as_json else text)


@contextmanager
def progress(description: str) -> Iterator[Callable[[float], None]]:
    """A bar on standard error, if that is a terminal; call it with the fraction done."""
    from rich.console import Console  # slow to import
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(
        console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    )
    with bar:
        task = bar.add_task(description, total=1.0)
        yield lambda fraction: bar.update(task, completed=fraction)


def require_ros(command: str) -> None:
    """Raise a LegkinError that names the `command`, unless ROS and our messages are there."""
    if not (find_spec("rclpy") and find_spec("legkin_ros.srv")):
        raise LegkinError(
            f"`legkin {command}` needs ROS and the built package; "
            "source your workspace, or run `make setup` and `source env.sh` in the checkout"
        )
