"""legkin move"""

import logging
import math
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from legkin_ros.cli.chain_options import (
    AxisOption,
    DegreesOption,
    DirectionOption,
    angle_unit,
    joints_table,
    named,
    read_direction,
    read_joints,
)
from legkin_ros.cli.common import (
    BaseOption,
    EngineName,
    EngineOption,
    HomeOption,
    JsonOption,
    PlotOption,
    PortOption,
    RobotArgument,
    SceneOption,
    TipOption,
    TraceOption,
    check_outputs,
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
    from legkin_ros.model.scene import Scene
    from legkin_ros.model.transforms import Array
    from legkin_ros.motion.line import CartesianLine
    from legkin_ros.motion.planner import Move
    from legkin_ros.motion.request import MoveRequest
    from legkin_ros.motion.targets import Target

_FALLEN = math.radians(45)
_GRASPS = {
    True: "the jaws hold something",
    False: "the jaws closed on nothing",
    None: "the jaws are closed; their servo cannot tell on what",
}
_log = logging.getLogger(__name__)


class MoveRun(NamedTuple):
    """A move's plan, and what the tip really did."""

    planned: "Move"
    aim: "CartesianLine"  # from the tip's start to its target
    way: "Array | None"  # the tip's planned points, if it was not to keep to that line
    recording: "Recording"
    measured: bool  # False if the recording is of the command
    miss: JobError | None  # why it did not arrive


class PathChoice(StrEnum):
    """What --path may be."""

    line = "line"
    any = "any"


def move(
    robot: RobotArgument,
    xyz: Annotated[
        str | None, typer.Option(help="The target, in metres in the base's frame.")
    ] = None,
    tip: TipOption = None,
    rpy: Annotated[
        str | None, typer.Option(help="Its roll, pitch and yaw; default: any orientation.")
    ] = None,
    duration: Annotated[
        float, typer.Option(help="Seconds, if the speed limits allow; 0 for an easy pace.")
    ] = 0.0,
    check_collisions: Annotated[
        bool, typer.Option(help="Keep the links out of each other, and out of the scene.")
    ] = True,
    degrees: DegreesOption = False,
    engine: EngineOption = EngineName.mujoco,
    base: BaseOption = None,
    port: PortOption = None,
    protocol: ProtocolOption = None,
    as_json: JsonOption = False,
    plot: PlotOption = None,
    trace: TraceOption = None,
    home: HomeOption = True,
    direction: DirectionOption = None,
    pitch: Annotated[
        float | None,
        typer.Option(help="Or how far the tool dips in the arm's plane: 0 is outwards, 90° down."),
    ] = None,
    axis: AxisOption = None,
    joints: Annotated[
        str | None, typer.Option(help="In place of --xyz: the positions of the tip's joints.")
    ] = None,
    path: Annotated[
        PathChoice, typer.Option(help="A straight line, or any way that is free of collisions.")
    ] = PathChoice.line,
    grip: Annotated[
        bool | None, typer.Option("--grip/--release", help="Then close the jaws, or open them.")
    ] = None,
    scene: SceneOption = None,
) -> None:
    """Move the tip from home to a target, and measure the error.

    --plot draws a picture, or with a .gif an animation.

    Example: legkin move so101 --xyz 0.2,0.05,0.06 --direction down --scene floor --plot move.png
    """
    from legkin_ros.cli.rig import ready_robot
    from legkin_ros.derive.load import load
    from legkin_ros.derive.servos import ideal_servos_note
    from legkin_ros.hardware.layout import with_protocol
    from legkin_ros.jobs.grip import find_gripper
    from legkin_ros.model.scene import load_scene
    from legkin_ros.motion.planner import Planner
    from legkin_ros.motion.request import MoveRequest
    from legkin_ros.motion.route import Present
    from legkin_ros.motion.targets import RefusedError
    from legkin_ros.sim.collision import CollisionChecker

    if xyz is None and joints is None and grip is None:
        raise LegkinError("say where to go, with --xyz or --joints; or give --grip or --release")
    if xyz is not None and joints is not None:
        raise LegkinError("give either --xyz or --joints, not both")
    targets = _targets(tip, xyz, rpy, direction, pitch, axis, degrees)
    check_outputs(plot, trace)
    model, world = load(robot, base=base.value if base else None), load_scene(scene)
    model = with_protocol(model, protocol)
    planner = Planner(model, CollisionChecker(model, world) if check_collisions and port else None)
    chain = planner.solver.chain(tip or "")
    jaws = None if grip is None else find_gripper(model, tip if len(model.grippers) > 1 else None)
    q = None if joints is None else named(chain, read_joints(chain, joints, "--joints", degrees))
    request = MoveRequest(targets, q, path.value, duration) if targets or q is not None else None
    if request is None and (plot or trace):
        raise LegkinError("--plot and --trace need a move; give --xyz or --joints")
    result: dict[str, Any] = {"status": "OK", "tip": chain.tip, "joints": {}, "error_m": None}
    lines = []
    try:
        if port and home and request:  # so that a refusal switches nothing on
            request.plan(planner, Present.at_rest(model.home_q))
        options = {"check_collisions": check_collisions, "scene": world}
        with ready_robot(model, engine, port, home, **options) as arm:
            run = _run(arm, chain, request) if request else None
            if jaws and not (run and run.miss):
                goal = arm.grip(gripper=jaws.joint) if grip else arm.release(gripper=jaws.joint)
                result["holding"] = goal.holding
                lines.append(_GRASPS[goal.holding] if grip else "the jaws are open")
        if run:
            _save(chain, run, world, plot, trace)
            if run.miss:
                raise run.miss
            figures, text = _summary(chain, run, degrees)
            result, lines = result | figures, [text, *lines]
    except JobError as error:
        if as_json:
            status = error.status.name if isinstance(error, RefusedError) else "FAILED"
            report(result | {"status": status, "message": str(error)}, "", as_json)
        raise
    report(result, "OK: " + "\n".join(lines), as_json, "" if port else ideal_servos_note(model))


def _targets(
    tip: str | None,
    xyz: str | None,
    rpy: str | None,
    direction: str | None,
    pitch: float | None,
    axis: str | None,
    degrees: bool,
) -> "list[Target]":
    from legkin_ros.model.transforms import transform
    from legkin_ros.motion.targets import Target

    aims = sum(option is not None for option in (rpy, direction, pitch))
    if aims > 1:
        raise LegkinError("give only one of --rpy, --direction and --pitch")
    if axis is not None and direction is None and pitch is None:
        raise LegkinError("--axis needs --direction or --pitch")
    if xyz is None:
        if aims:
            raise LegkinError("--rpy, --direction and --pitch need --xyz")
        return []
    size, position = angle_unit(degrees)[0], numbers(xyz, "--xyz", 3)
    if rpy is not None:
        return [Target.of(transform(position, [size * a for a in numbers(rpy, "--rpy", 3)]), tip)]
    if pitch is not None and not abs(size * pitch) <= math.tau:
        raise LegkinError(f"--pitch must be within a turn, not {pitch:g}; is --degrees missing?")
    way, own = read_direction(direction, "--direction"), read_direction(axis, "--axis")
    return [Target.of(position, tip, way, None if pitch is None else size * pitch, own)]


def _run(arm: "Connection", chain: "Chain", request: "MoveRequest") -> MoveRun:
    import numpy as np

    from legkin_ros.connection.recording import SETTLING, Recorder
    from legkin_ros.control.goals import GoalError, GoalReason
    from legkin_ros.motion.line import CartesianLine
    from legkin_ros.motion.targets import Target

    robot, simulator, miss = chain.robot, arm.simulator, None
    goal = arm.move(request, wait=False)  # a standing robot has shifted its weight by then
    recorder = Recorder(
        arm.loop.status.time,
        lambda state: (
            simulator.link_pose(chain.tip) if simulator else chain.fk(state.position[chain.indices])
        ),
    )
    with arm.listening(recorder), progress("moving") as advance:
        try:
            goal.wait(advance)
        except GoalError as error:
            if error.reason is not GoalReason.NOT_ARRIVED:
                raise
            miss = JobError(str(error))
        arm.sleep(max(recorder.start + goal.duration + SETTLING - arm.loop.status.time, 0.0))
    if simulator and arm.true_pose(robot.root)[2, :3] @ robot.base_pose[2, :3] < math.cos(_FALLEN):
        miss = JobError(f"{robot.name} fell over; --base fixed hangs it in the air")
    planned, recording = goal.result, recorder.recording()
    if planned.route.lines:
        return MoveRun(planned, planned.route.lines[0], None, recording, arm.has_feedback, miss)
    q = np.tile(arm.loop.status.position, (len(planned.route.q), 1))
    q[:, planned.route.indices] = planned.route.q
    poses = chain.fk(q[:, chain.indices])
    (aim,) = planned.aims or [CartesianLine(chain.tip, poses[0], Target(chain.tip, poses[-1]))]
    return MoveRun(planned, aim, poses[:, :3, 3], recording, arm.has_feedback, miss)


def _save(
    chain: "Chain", run: MoveRun, scene: "Scene", plot: Path | None, trace: Path | None
) -> None:
    import numpy as np

    from legkin_ros.control.trace import write_trace

    recording = run.recording
    if trace and run.measured:
        write_trace(trace, tuple("txyz"), np.column_stack([recording.times, recording.points]))
    elif trace:
        _log.warning("%s was not written: these servos do not say where they are", trace)
    if plot and plot.suffix.lower() == ".gif":
        from legkin_ros.plots.animation import animate_move

        with progress("animating") as advance:
            animate_move(chain, run.aim, recording, plot, advance, scene)
    elif plot:
        from legkin_ros.plots.move import plot_move

        plot_move(chain, run.aim, recording, run.measured, plot, scene, run.way)


def _summary(chain: "Chain", run: MoveRun, degrees: bool) -> tuple[dict[str, Any], str]:
    """For --json, and for a person."""
    import numpy as np

    planned = run.planned
    q, seconds = np.array(planned.solution.q), planned.trajectory.duration
    error, angle = run.aim.miss(run.recording.poses[-1]) if run.measured else (None, None)
    figures = {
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
    return figures, f"{chain.tip} moved in {seconds:.2f} s, {miss}\n{table}"
