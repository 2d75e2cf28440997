"""`legkin up`"""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from legkin_ros.cli.common import (
    BaseOption,
    EngineName,
    EngineOption,
    JsonOption,
    SceneOption,
    report,
    require_ros,
)
from legkin_ros.errors import LegkinError
from legkin_ros.nodes.bringup.options import HardwareOptions, SimOptions


def up(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ROBOT [NAME:=VALUE]...",
            help="A bundled robot or a model's file, and then any other launch argument.",
        ),
    ] = None,
    engine: EngineOption = EngineName.mujoco,
    hardware: Annotated[bool, typer.Option("--hardware", help="Drive servos.")] = False,
    base: BaseOption = None,
    scene: SceneOption = None,
    show_args: Annotated[
        bool, typer.Option("--show-args", help="List the launch arguments, and start nothing.")
    ] = False,
    as_json: JsonOption = False,
    # The launch files' way to learn which nodes to start; the folder takes the nodes' files.
    describe: Annotated[Path | None, typer.Option("--describe", hidden=True)] = None,
) -> None:
    """Start the nodes of sim.launch.py or hardware.launch.py, until Ctrl-C. Needs ROS.

    Example: legkin up a1 --base fixed rviz:=true
    """
    kind = HardwareOptions if hardware else SimOptions
    if show_args:
        declared = kind.declared()
        lines = (f"{row['name']}:={row['default']}\n    {row['description']}" for row in declared)
        report({"arguments": declared}, "\n".join(lines), as_json)
        return

    require_ros("up")
    from legkin_ros.nodes.bringup.processes import described, started

    flags = {"engine": engine.value, "base": base.value if base else "", "scene": scene or ""}
    options = kind.parse(flags | _by_name(arguments or []))
    if describe:
        print(json.dumps(described(options, _wiring(hardware), describe)))
        return
    with suppress(KeyboardInterrupt), started(options, _wiring(hardware)) as processes:
        processes.watch()


def _by_name(arguments: list[str]) -> dict[str, str]:
    given = {}
    for index, text in enumerate(arguments):
        name, separator, value = text.partition(":=")
        if separator:
            given[name] = value
        elif index == 0:
            given["robot"] = text
        else:
            raise LegkinError(f"write a launch argument as NAME:=VALUE, not {text!r}")
    if "robot" not in given:
        raise LegkinError("name the robot, as in `legkin up a1`")
    return given


def _wiring(hardware: bool) -> Callable[..., Any]:
    if hardware:
        from legkin_ros.nodes.bringup.wiring_hardware import hardware_processes

        return hardware_processes
    from legkin_ros.nodes.bringup.wiring import sim_processes

    return sim_processes
