"""legkin emulate"""

import csv
import math
import shlex
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from legkin_ros.cli.common import (
    BaseOption,
    EngineName,
    EngineOption,
    JsonOption,
    RobotArgument,
    SceneOption,
    TraceOption,
    report,
)
from legkin_ros.cli.servo_options import ProtocolOption
from legkin_ros.errors import LegkinError

_TROUBLE = "Trouble to try"


def _trouble(text: str) -> typer.models.OptionInfo:
    return typer.Option(help=text, rich_help_panel=_TROUBLE)


def emulate(
    robot: RobotArgument,
    link: Annotated[
        list[Path],
        typer.Option(
            help="Where the port appears. With several buses, repeat it or get PATH-BUS for each."
        ),
    ],
    protocol: ProtocolOption = None,
    engine: EngineOption = EngineName.mujoco,
    base: BaseOption = None,
    scene: SceneOption = None,
    viewer: Annotated[bool, typer.Option("--viewer", help="Open the engine's window.")] = False,
    seconds: Annotated[float | None, typer.Option(help="End after this long.")] = None,
    trace: TraceOption = None,
    echo: Annotated[bool, _trouble("The adapter echoes what it sends.")] = False,
    split: Annotated[bool, _trouble("Replies come in pieces.")] = False,
    corrupt: Annotated[float, _trouble("The share of frames with a bit flipped.")] = 0.0,
    drop: Annotated[float, _trouble("The share of frames with a byte missing.")] = 0.0,
    overheat: Annotated[float | None, _trouble("A servo overheats after so many seconds.")] = None,
    brown_out: Annotated[float | None, _trouble("The power fails then, for 0.5 s.")] = None,
    hang_up: Annotated[float | None, _trouble("The adapters are unplugged then, for 2 s.")] = None,
    joint: Annotated[str | None, _trouble("The joint that overheats or browns out.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Put emulated servos on pseudo-terminals, with the simulator as their physics, until Ctrl-C.

    Example: legkin emulate pen_arm --protocol feetech --link /tmp/arm
    """
    from legkin_ros.derive.load import load
    from legkin_ros.hardware.emulator.bench import Emulator
    from legkin_ros.hardware.emulator.line import Noise
    from legkin_ros.hardware.emulator.links import link_paths
    from legkin_ros.hardware.emulator.real_time import InjectedFaults, steps
    from legkin_ros.hardware.layout import lay_out, with_protocol
    from legkin_ros.model.files import as_text_cells

    if not (corrupt >= 0 and drop >= 0 and corrupt + drop <= 1):
        raise LegkinError("--corrupt and --drop are shares: from 0 to 1, and at most 1 together")
    if not all(time is None or time >= 0 for time in (seconds, overheat, brown_out, hang_up)):
        raise LegkinError("--seconds, --overheat, --brown-out and --hang-up need 0 or more seconds")
    model = with_protocol(load(robot, base=base.value if base else None), protocol)
    if joint:
        model.index(joint)
    links, noise = link_paths(model, link), Noise(echo, split, corrupt, drop)
    buses = [
        {"port": str(path), "protocol": bus.protocol, "baud": bus.baud}
        | {"ids": {channel.name: channel.id for channel in bus.channels}}
        for bus, path in zip(lay_out(model), links, strict=True)
    ]
    lines = ["{port}: {protocol}, {baud} baud, IDs {ids}".format(**bus) for bus in buses]
    options = [word for path in links for word in ("--port", str(path))]
    options += (["--protocol", protocol] if protocol else []) + (["--base", base] if base else [])
    lines.append(f"try: legkin home {shlex.join(map(str, [robot, *options]))}")
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        emulator = stack.enter_context(
            Emulator(model, links, engine, noise=noise, viewer=viewer, scene=scene)
        )
        if trace:
            # Written as it comes, since this may run for hours.
            file = stack.enter_context(trace.open("w", newline="", encoding="utf-8"))
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(as_text_cells(emulator.trace_columns))
            emulator.record = writer.writerow
        report({"buses": buses}, "\n".join(lines), as_json)
        sys.stdout.flush()
        injected = InjectedFaults(overheat, brown_out, hang_up, joint)
        for _ in steps(emulator, math.inf if seconds is None else seconds, injected):
            pass
