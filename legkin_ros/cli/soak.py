"""`legkin soak`"""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from legkin_ros.cli.common import (
    EngineName,
    EngineOption,
    JsonOption,
    progress,
    report,
    require_ros,
)
from legkin_ros.errors import JobError, LegkinError


class SoakJob(StrEnum):
    """What the robot is kept busy with."""

    walk = "walk"
    draw = "draw"
    arm = "arm"


def soak(
    job: Annotated[
        SoakJob,
        typer.Argument(help="The A1 walks, the plotter draws, or the SO-101 moves in every way."),
    ],
    minutes: Annotated[float, typer.Option(help="How long, before the restarts.")] = 10.0,
    engine: EngineOption = EngineName.mujoco,
    log: Annotated[Path, typer.Option(help="For the nodes' output.")] = Path("soak.log"),
    as_json: JsonOption = False,
) -> None:
    """Keep a simulated robot busy among malformed messages, then kill each node. Needs ROS.

    Example: legkin soak walk --minutes 1
    """
    if not 0.25 <= minutes <= 1440:
        raise LegkinError(f"--minutes must be from 0.25 to 1440, not {minutes}")
    require_ros("soak")
    from legkin_ros.nodes.soak import day

    with progress("soaking") as done:
        verdicts = day.soak(job, minutes, engine, log, done)
    lines = (f"{'ok    ' if v.passed else 'FAILED'} {v.what}: {v.measured}" for v in verdicts)
    report({"verdicts": [asdict(verdict) for verdict in verdicts]}, "\n".join(lines), as_json)
    if not all(verdict.passed for verdict in verdicts):
        raise JobError(f"the soak found faults; the nodes' output is in {log}")
