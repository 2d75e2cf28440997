"""legkin move"""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from legkin_ros.cli.chain_options import DegreesOption, angle_unit, joints_table, named
from legkin_ros.cli.common import (
    BaseOption,
    Engine,
    EngineOption,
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
    from legkin_ros.control.move import Recording
    from legkin_ros.kinematics.chain import Chain
    from legkin_ros.motion.planner import Move

_FALLEN = math.radians(45)
_FAR = 0.005  # m; a miss that calls for an explanation
_FAILED = 0.05  # of the limb's length; a miss that no servo's play accounts for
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
    as_json: JsonOption = False,
    plot: PlotOption = None,
    trace: TraceOption = None,
) -> None:
    """Move the tip from home to a target along a straight line, and measure the error.

    --plot draws a picture, or with a .gif an animation.

    Example: legkin move a1 --base fixed --tip FR_toe --xyz 0.22,-0.16,-0.22 --plot move.png
    """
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
    planner = Planner(model, CollisionChecker(model) if check_collisions else None)
    chain = planner.solver.chain(tip or "")
    target = Target(chain.tip, pose[:3, 3] if rpy is None else pose)
    try:
        # Before the rig opens: a refusal then switches nothing on, and no watchdog runs out.
        planned = planner.move(Present.at_rest(model.home_q), [target], duration)
        recording, measured, fell = _run(chain, planned, engine, port)
        _save(chain, planned, recording, measured, plot, trace)
        if fell:
            raise JobError(f"{model.name} fell over; --base fixed hangs it in the air")
        if measured:
            _check_arrival(chain, planned.route.lines[0].miss(recording.poses[-1])[0])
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
    chain: "Chain", planned: "Move", engine: str, ports: Sequence[str] | None
) -> "tuple[Recording, bool, bool]":
    """The recording, whether it was measured or only repeats the command, and whether it fell."""
    from legkin_ros.cli.rig import open_rig
    from legkin_ros.control.move import run_move
    from legkin_ros.sim.simulator import Simulator

    robot = chain.robot
    with open_rig(robot, engine, ports) as controller, progress("moving") as advance:
        plant = controller.plant
        if not isinstance(plant, Simulator):
            recording = run_move(
                controller, planned, lambda state: chain.fk(state.position[chain.indices]), advance
            )
            return recording, plant.has_feedback, False
        recording = run_move(controller, planned, lambda _: plant.link_pose(chain.tip), advance)
        upright = plant.engine.link_pose(robot.root)[2, :3] @ robot.base_pose[2, :3]
        return recording, True, bool(upright < math.cos(_FALLEN))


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


def _check_arrival(chain: "Chain", error: float) -> None:
    miss = (
        f"{chain.tip} ended {error * 1e3:.0f} mm from its target: the floor or another link may be "
        "in the way, or the load too great"
    )
    if not error <= max(_FAILED * chain.size, _FAR):
        raise JobError(miss)
    if error > _FAR:
        _log.warning("%s", miss)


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
