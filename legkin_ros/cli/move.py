"""legkin move"""

import logging
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from legkin_ros.cli.chain_options import DegreesOption, angle_unit, joints_table, named
from legkin_ros.cli.common import (
    BaseOption,
    Engine,
    EngineOption,
    HomeOption,
    JsonOption,
    PlotOption,
    PortOption,
    RobotArgument,
    TipOption,
    TraceOption,
    numbers,
    progress,
    report,
)
from legkin_ros.cli.servo_options import ProtocolOption
from legkin_ros.errors import JobError, LegkinError

if TYPE_CHECKING:
    from legkin_ros.connection.connection import Connection
    from legkin_ros.connection.recording import Recording
    from legkin_ros.kinematics.chain import Chain
    from legkin_ros.motion.planner import Move
    from legkin_ros.motion.targets import Target

_FALLEN = math.radians(45)
_log = logging.getLogger(__name__)


def move(
    robot: RobotArgument,
    xyz: Annotated[str, typer.Option(help="The target, in metres in the base's frame.")],
    tip: TipOption = None,
    rpy: Annotated[
        str | None, typer.Option(help="Its roll, pitch and yaw; default: any orientation.")
    ] = None,
    duration: Annotated[
        float, typer.Option(help="Seconds, if the speed limits allow; 0 for an easy pace.")
    ] = 0.0,
    check_collisions: Annotated[
        bool, typer.Option(help="Refuse a line on which two links collide.")
    ] = True,
    degrees: DegreesOption = False,
    engine: EngineOption = Engine.mujoco,
    base: BaseOption = None,
    port: PortOption = None,
    protocol: ProtocolOption = None,
    home: HomeOption = True,
    as_json: JsonOption = False,
    plot: PlotOption = None,
    trace: TraceOption = None,
) -> None:
    """Move the tip from home to a target along a straight line, and measure the error.

    --plot draws a picture, or with a .gif an animation.

    Example: legkin move a1 --base fixed --tip FR_toe --xyz 0.22,-0.16,-0.22 --plot move.png
    """
    from legkin_ros.cli.rig import ready_robot
    from legkin_ros.derive.load import load
    from legkin_ros.hardware.layout import with_protocol
    from legkin_ros.model.transforms import transform
    from legkin_ros.motion.planner import Planner
    from legkin_ros.motion.route import Present
    from legkin_ros.motion.targets import RefusedError, Target
    from legkin_ros.sim.collision import CollisionChecker

    angles = numbers("0,0,0" if rpy is None else rpy, "--rpy", 3)
    pose = transform(numbers(xyz, "--xyz", 3), [angle_unit(degrees)[0] * a for a in angles])
    _check_files(plot, trace)
    model = with_protocol(load(robot, base=base.value if base else None), protocol)
    planner = Planner(model, CollisionChecker(model) if check_collisions and port else None)
    chain = planner.solver.chain(tip or "")
    target = Target(chain.tip, pose[:3, 3] if rpy is None else pose)
    try:
        if port and home:  # so that a refusal switches nothing on
            planner.move(Present.at_rest(model.home_q), [target], duration)
        with ready_robot(model, engine, port, home, check_collisions=check_collisions) as arm:
            planned, recording, miss = _run(arm, chain, target, duration)
            measured = arm.has_feedback
        _save(chain, planned, recording, measured, plot, trace)
        if miss:
            raise miss
    except JobError as error:
        if as_json:
            status = error.status.name if isinstance(error, RefusedError) else "FAILED"
            nothing: dict[str, Any] = {"joints": {}, "error_m": None}
            report({"status": status, "message": str(error)} | nothing, "", as_json)
        raise
    _report(chain, planned, recording if measured else None, degrees, as_json)


def _check_files(plot: Path | None, trace: Path | None) -> None:
    for path in filter(None, (plot, trace)):
        if not path.parent.is_dir():
            raise LegkinError(f"{path}: there is no folder {path.parent}")
        if path.is_dir():
            raise LegkinError(f"{path} is a folder; name a file")
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".gif"):
        raise LegkinError(f"{plot}: cannot draw that kind of file; use .png, .svg, .pdf or .gif")


def _run(
    arm: "Connection", chain: "Chain", target: "Target", duration: float
) -> "tuple[Move, Recording, JobError | None]":
    """The plan, what the tip really did and, if it did not arrive, why not."""
    import numpy as np

    from legkin_ros.connection.recording import SETTLING, Recorder
    from legkin_ros.control.goals import GoalError, GoalReason

    robot, simulator, miss = chain.robot, arm.simulator, None
    recorder = Recorder(
        arm.loop.status.time,
        lambda state: (
            simulator.link_pose(chain.tip) if simulator else chain.fk(state.position[chain.indices])
        ),
    )
    with arm.listening(recorder), progress("moving") as advance:
        goal = arm.move_line(np.asarray(target.goal), target.tip, duration=duration, wait=False)
        try:
            goal.wait(advance)
        except GoalError as error:
            if error.reason is not GoalReason.NOT_ARRIVED:
                raise
            miss = JobError(str(error))
        arm.sleep(max(recorder.start + goal.duration + SETTLING - arm.loop.status.time, 0.0))
    if simulator and arm.true_pose(robot.root)[2, :3] @ robot.base_pose[2, :3] < math.cos(_FALLEN):
        miss = JobError(f"{robot.name} fell over; --base fixed hangs it in the air")
    return goal.result, recorder.recording(), miss


def _save(
    chain: "Chain",
    planned: "Move",
    recording: "Recording",
    measured: bool,
    plot: Path | None,
    trace: Path | None,
) -> None:
    import numpy as np

    from legkin_ros.control.trace import write_trace

    if trace and measured:
        write_trace(trace, tuple("txyz"), np.column_stack([recording.times, recording.points]))
    elif trace:
        _log.warning("%s was not written: these servos do not say where they are", trace)
    if plot and plot.suffix.lower() == ".gif":
        from legkin_ros.plots.animation import animate_move

        with progress("animating") as advance:
            animate_move(chain, planned.route.lines[0], recording, plot, advance)
    elif plot:
        from legkin_ros.plots.move import plot_move

        plot_move(chain, planned.route.lines[0], recording, measured, plot)


def _report(
    chain: "Chain", planned: "Move", recording: "Recording | None", degrees: bool, as_json: bool
) -> None:
    import numpy as np

    q, seconds = np.array(planned.solution.q), planned.trajectory.duration
    error, angle = planned.route.lines[0].miss(recording.poses[-1]) if recording else (None, None)
    result: dict[str, Any] = {
        "status": "OK",
        "joints": named(chain, q),
        "error_m": error,
        "angle_error_rad": angle,
        "duration_s": seconds,
    }
    miss = "error not measured" if error is None else f"{error * 1e3:.3f} mm from the target"
    if angle:
        size, unit = angle_unit(degrees)
        miss += f", turned {angle / size:.3g} {unit} from it"
    if planned.solution.message:
        _log.warning("the move %s", planned.solution.message)
    table = joints_table(chain, q[None], degrees)
    report(result, f"OK: {chain.tip} moved in {seconds:.2f} s, {miss}\n{table}", as_json)
