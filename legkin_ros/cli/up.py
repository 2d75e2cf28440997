"""`legkin up`"""

from contextlib import suppress
from typing import Annotated

import typer

from legkin_ros.cli.common import BaseOption, Engine, EngineOption, RobotArgument, require_ros
from legkin_ros.errors import LegkinError


def up(
    robot: RobotArgument,
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME:=VALUE]...", help="Any other launch argument."),
    ] = None,
    engine: EngineOption = Engine.mujoco,
    hardware: Annotated[bool, typer.Option("--hardware", help="Drive servos.")] = False,
    base: BaseOption = None,
) -> None:
    """Start the nodes of sim.launch.py or hardware.launch.py, until Ctrl-C. Needs ROS.

    Example: legkin up a1 --base fixed rviz:=true
    """
    require_ros("up")
    from legkin_ros.nodes.bringup.processes import started
    from legkin_ros.nodes.bringup.wiring import SimOptions, sim_processes

    given = {"robot": robot, "engine": engine.value, "base": base.value if base else ""}
    for text in arguments or ():
        name, separator, value = text.partition(":=")
        if not separator:
            raise LegkinError(f"write a launch argument as NAME:=VALUE, not {text!r}")
        given[name] = value
    if hardware:
        from legkin_ros.nodes.bringup.wiring_hardware import HardwareOptions, hardware_processes

        nodes = started(HardwareOptions.parse(given), hardware_processes)
    else:
        nodes = started(SimOptions.parse(given), sim_processes)
    with suppress(KeyboardInterrupt), nodes as processes:
        processes.watch()
