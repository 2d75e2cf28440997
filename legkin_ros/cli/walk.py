"""`legkin walk`"""

import math
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
    progress,
    report,
)
from legkin_ros.cli.servo_options import ProtocolOption
from legkin_ros.errors import JobError, LegkinError

if TYPE_CHECKING:
    from legkin_ros.model.robot import Robot
    from legkin_ros.motion.legs import Legs
    from legkin_ros.sim.walk_record import Walk


class GaitName(StrEnum):
    """The choices of `--gait`."""

    trot = "trot"
    crawl = "crawl"
    tripod = "tripod"


def walk(
    robot_name: RobotArgument,
    vx: Annotated[float, typer.Option(help="Forward speed in m/s.")] = 0.0,
    vy: Annotated[float, typer.Option(help="Speed to the left in m/s.")] = 0.0,
    yaw_rate: Annotated[float, typer.Option(help="Turning to the left in rad/s.")] = 0.0,
    seconds: Annotated[float, typer.Option(help="How long to walk.")] = 10.0,
    gait: Annotated[GaitName | None, typer.Option(help="Default: what suits the robot.")] = None,
    imu: Annotated[bool, typer.Option(help="Use the simulator's IMU. A port has none.")] = True,
    shove: Annotated[float, typer.Option(help="A push to the left half way, in m/s.")] = 0.0,
    engine: EngineOption = EngineName.mujoco,
    scene: SceneOption = None,
    seed: Annotated[int, typer.Option(min=0, help="Of the IMU's noise and bias.")] = 0,
    port: PortOption = None,
    protocol: ProtocolOption = None,
    home: HomeOption = True,
    plot: PlotOption = None,
    gif: Annotated[Path | None, typer.Option(help="Animate the last 3 s into this file.")] = None,
    trace: TraceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Walk in a simulator or on real servos, and report the speed and each joint's load.

    The exit status is 1 if the robot falls, stalls or strays.

    Example: legkin walk a1 --vx 0.5 --scene stairs:0.08 --seconds 6 --plot walk.png
    """
    from legkin_ros.cli.rig import ready_robot
    from legkin_ros.connection.walking import shove_at, without_imu
    from legkin_ros.derive.load import load
    from legkin_ros.derive.servos import ideal_servos_note
    from legkin_ros.hardware.layout import with_protocol
    from legkin_ros.jobs.walk import check_walk
    from legkin_ros.walking.gait import Twist
    from legkin_ros.walking.gait_choice import reports_angles
    from legkin_ros.walking.walker import Walker

    check_outputs(plot, gif, trace)
    if plot and plot.suffix.lower() == ".gif":
        raise LegkinError(f"{plot}: --plot draws a still picture; for an animation, use --gif")
    if gif and gif.suffix.lower() != ".gif":
        raise LegkinError(f"{gif}: an animation's name must end in .gif")
    robot = with_protocol(load(robot_name), protocol)
    settings: dict[str, object] = {"kind": gait and gait.value, "imu": None if imu else False}
    # So that a refusal switches nothing on.
    if port:
        settings = without_imu(robot, settings)
        shove_at(None, shove, 0.0)
    (walker := Walker(robot)).set_gait(**settings)
    check_walk(walker.gait, Twist(vx, vy, yaw_rate), seconds)

    failure = None
    with ready_robot(robot, engine, port, home, scene=scene, seed=seed) as connection:
        connection.set_gait(**settings)
        goal = connection.walk(vx, vy, yaw_rate, seconds, shove=shove, wait=False)
        try:
            with progress("walking") as done:
                goal.wait(done)
        except JobError as error:
            failure = error if port else _explained(error, robot, goal.result)
            if goal.result is None:
                raise failure from None

    title = f"{robot.name} {'on its servos' if port else f'in {engine}'}"
    title += f", on {scene}" if scene else ""
    _save(goal.result, walker.legs, title, plot, gif, trace)
    note = "" if port else ideal_servos_note(robot)
    if port and not reports_angles(robot):
        note = "These servos report nothing, so the joints' speeds are those of their commands."
    _report(goal.result, title, str(failure or ""), note, as_json)
    if failure:
        raise failure


def _explained(error: JobError, robot: "Robot", result: "Walk | None") -> JobError:
    """There is no `result` if the robot fell while it stood, before its first step."""
    from legkin_ros.checks.walk_causes import likely_causes

    return JobError("; ".join([str(error), *likely_causes(robot, result.loads if result else [])]))


def _save(
    result: "Walk",
    legs: "Legs",
    title: str,
    plot: Path | None,
    gif: Path | None,
    trace: Path | None,
) -> None:
    import numpy as np

    from legkin_ros.control.trace import write_trace

    assert result.gait
    if trace:
        columns = ("t", "x", "y", "z", "roll", "pitch", "yaw")
        write_trace(trace, columns, np.column_stack([result.times, result.poses]))
    if plot:
        from legkin_ros.plots.walk import plot_walk

        plot_walk(result, result.gait.period, title, plot)
    if gif:
        from legkin_ros.plots.walk_animation import animate_walk

        animate_walk(result, legs, title, gif)


def _report(result: "Walk", title: str, failure: str, note: str, as_json: bool) -> None:
    from legkin_ros.sim.joint_loads import load_table

    gait, measured = result.gait, result.measured
    assert gait
    forward, sideways, turning = result.mean_velocity
    tilt = math.degrees(result.max_tilt)
    lines = [
        f"{title}: {result.distance:.2f} m in {result.times[-1]:.1f} s",
        gait.describe(),
        f"speed: {forward:z.3f} m/s forward, {sideways:z.3f} m/s left, {turning:z.3f} rad/s",
    ]
    if result.remark:
        lines.append(result.remark)
    if measured:
        lines.append(f"largest roll or pitch: {tilt:.1f}°")
        lines.append(f"odometry drift: {result.drift:.3f} m, {result.yaw_drift:.3f} rad")
    else:
        lines.append("distance and speed are by the legs' odometry, which sees no slip and no fall")
    report(
        {
            "fell": result.fell,
            "failure": failure,
            "remark": result.remark,
            "measured": measured,
            "limited": result.limited != result.asked,
            "duration_s": result.times[-1],
            "vx": forward,
            "vy": sideways,
            "yaw_rate": turning,
            "max_tilt_deg": tilt if measured else None,
            "distance_m": result.distance,
            "drift_m": result.drift if measured else None,
            "yaw_drift_rad": result.yaw_drift if measured else None,
            "gait": gait.summary(),
            "joints": [asdict(load) for load in result.loads],
        },
        "\n".join([*lines, "", load_table(result.loads)]),
        as_json,
        note,
    )
