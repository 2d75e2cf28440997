"""`legkin walk`"""

import math
from pathlib import Path
from typing import Annotated

import typer

from legkin_ros.cli.common import (
    Engine,
    EngineOption,
    JsonOption,
    PlotOption,
    RobotArgument,
    TraceOption,
    progress,
    report,
)
from legkin_ros.errors import JobError, LegkinError


def walk(
    robot_name: RobotArgument,
    vx: Annotated[float, typer.Option(help="Forward speed in m/s.")] = 0.0,
    vy: Annotated[float, typer.Option(help="Speed to the left in m/s.")] = 0.0,
    yaw_rate: Annotated[float, typer.Option(help="Turning to the left in rad/s.")] = 0.0,
    seconds: Annotated[float, typer.Option(help="How long to walk.")] = 10.0,
    shove: Annotated[float, typer.Option(help="A push to the left half way, in m/s.")] = 0.0,
    engine: EngineOption = Engine.mujoco,
    seed: Annotated[int, typer.Option(min=0, help="Of the IMU's noise and bias.")] = 0,
    plot: PlotOption = None,
    gif: Annotated[Path | None, typer.Option(help="Animate the last 3 s into this file.")] = None,
    trace: TraceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Trot in a simulator, and measure the walk against the ground truth.

    Example: legkin walk a1 --vx 0.8 --yaw-rate 0.5 --seconds 10 --plot walk.png
    """
    import numpy as np

    from legkin_ros.control.trace import write_trace
    from legkin_ros.derive.load import load
    from legkin_ros.sim.walk_run import simulate_walk
    from legkin_ros.walking.gait import Twist
    from legkin_ros.walking.walker import Walker

    if gif and gif.suffix.lower() != ".gif":
        raise LegkinError(f"{gif}: an animation's name must end in .gif")
    robot = load(robot_name)
    walker = Walker(robot)
    with progress("walking") as done:
        result = simulate_walk(
            walker, Twist(vx, vy, yaw_rate), seconds, engine, shove=shove, seed=seed, progress=done
        )

    title = f"{robot.name} in {engine}"
    if trace:
        columns = ("t", "x", "y", "z", "roll", "pitch", "yaw")
        write_trace(trace, columns, np.column_stack([result.times, result.poses]))
    if plot:
        from legkin_ros.plots.walk import plot_walk

        plot_walk(result, walker.gait.period, title, plot)
    if gif:
        from legkin_ros.plots.walk_animation import animate_walk

        animate_walk(result, walker.legs, title, gif)

    forward, sideways, turning = result.mean_velocity
    tilt = math.degrees(result.max_tilt)
    report(
        {
            "fell": result.fell,
            "limited": result.limited != result.asked,
            "duration_s": result.times[-1],
            "vx": forward,
            "vy": sideways,
            "yaw_rate": turning,
            "max_tilt_deg": tilt,
            "distance_m": result.distance,
            "drift_m": result.drift,
            "yaw_drift_rad": result.yaw_drift,
        },
        f"{title}: {result.distance:.2f} m in {result.times[-1]:.1f} s\n"
        f"speed: {forward:.3f} m/s forward, {sideways:.3f} m/s left, {turning:.3f} rad/s\n"
        f"largest roll or pitch: {tilt:.1f}°\n"
        f"odometry drift: {result.drift:.3f} m, {result.yaw_drift:.3f} rad",
        as_json,
    )
    if result.fell:
        raise JobError(f"{robot.name} fell after {result.times[-1]:.2f} s")
