"""legkin ik"""

import math
from typing import Annotated, Any

import typer

from legkin_ros.cli.chain_options import (
    AxisOption,
    DegreesOption,
    DirectionOption,
    FrameOption,
    angle_unit,
    joints_caption,
    joints_table,
    named,
    read_direction,
    read_joints,
)
from legkin_ros.cli.common import (
    JsonOption,
    PlotOption,
    RobotArgument,
    TipOption,
    numbers,
    report,
)
from legkin_ros.errors import JobError, LegkinError

_FAILURES = {
    "UNREACHABLE": "the target is out of reach",
    "JOINT_LIMIT": "the target is within reach, but not within the joints' limits",
    "NOT_CONVERGED": "the search did not settle; try another --seed or a wider tolerance",
}


def ik(
    robot: RobotArgument,
    xyz: Annotated[str, typer.Option(help="The target, in metres in the base's frame.")],
    tip: TipOption = None,
    rpy: Annotated[
        str | None, typer.Option(help="Its roll, pitch and yaw; default: any orientation.")
    ] = None,
    direction: DirectionOption = None,
    pitch: Annotated[
        float | None,
        typer.Option(help="Or how far the tool dips in the arm's plane: 0 is outwards, 90° down."),
    ] = None,
    axis: AxisOption = None,
    every: Annotated[bool, typer.Option("--all", help="List every branch, nearest first.")] = False,
    seed: Annotated[
        str | None, typer.Option(help="Joint positions to stay near; default: home.")
    ] = None,
    numeric: Annotated[bool, typer.Option("--numeric", help="Use no closed form.")] = False,
    tolerance: Annotated[float | None, typer.Option(help="How near counts, in metres.")] = None,
    angle_tolerance: Annotated[float | None, typer.Option(help="The same, as an angle.")] = None,
    degrees: DegreesOption = False,
    frame: FrameOption = None,
    as_json: JsonOption = False,
    plot: PlotOption = None,
) -> None:
    """Print the joint positions that put the tip at a target. Collisions are ignored.

    Example: legkin ik so101 --xyz 0.2,0.05,0.03 --direction down
    """
    from legkin_ros.derive.load import load
    from legkin_ros.kinematics.chain import Chain
    from legkin_ros.model.transforms import transform

    if sum(option is not None for option in (rpy, direction, pitch)) > 1:
        raise LegkinError("give only one of --rpy, --direction and --pitch")
    aimed = direction is not None or pitch is not None
    if axis is not None and not aimed:
        raise LegkinError("--axis needs --direction or --pitch")
    if pitch is not None and not abs(pitch) <= (360 if degrees else math.tau):
        hint = "" if degrees else "; for degrees, add --degrees"
        raise LegkinError(f"--pitch must be within a turn, not {pitch:g}{hint}")
    size, unit = angle_unit(degrees)
    aim: dict[str, Any] = {
        "direction": read_direction(direction, "--direction"),
        "pitch": None if pitch is None else size * pitch,
        "axis": read_direction(axis, "--axis"),
    }
    angles = [size * angle for angle in numbers("0,0,0" if rpy is None else rpy, "--rpy", 3)]
    pose = transform(numbers(xyz, "--xyz", 3), angles)
    target = pose[:3, 3] if rpy is None else pose
    chain = Chain(
        load(robot),
        tip,
        frame,
        numeric=numeric,
        tolerance=tolerance,
        angle_tolerance=angle_tolerance and size * angle_tolerance,
    )
    start = read_joints(chain, seed, "--seed", degrees)
    answer = chain.ik(target, start, **aim)
    if math.isinf(answer.error):
        raise LegkinError("--xyz or --seed is far too large")
    branches = chain.ik_all(target, start, **aim) if every and answer.ok else answer.q[None]
    if plot:
        from legkin_ros.plots.arm import plot_poses

        kind = "branch {}" if answer.ok else f"{answer.status.name}; nearest"
        poses = {
            f"{kind.format(number)}\n{joints_caption(chain, q, degrees)}": q
            for number, q in enumerate(branches, 1)
        }
        plot_poses(chain, poses, plot, pose[:3, 3])

    result = {
        "status": answer.status.name,
        "tip": chain.tip,
        "joints": named(chain, answer.q),
        "error_m": answer.error,
        "angle_error_rad": answer.angle_error,
        "method": chain.method_for(poses=rpy is not None, directions=aimed, axis=aim["axis"]),
        "near_singular": chain.near_singular(answer.q),
    }
    miss = f"{answer.error:.3g} m"
    if rpy is not None or aimed:
        miss += f" and {answer.angle_error / size:.3g} {unit}"
    heading = f"{answer.status.name}: {chain.tip} is {miss} from the target"
    heading += f", by the {result['method']} solver"
    if every:
        result["solutions"] = [named(chain, q) for q in branches if answer.ok]
        heading += f"; branches: {len(branches) if answer.ok else 0}"
    if result["near_singular"]:
        heading += "; near a singularity"
    text, advice = f"{heading}\n{joints_table(chain, branches, degrees)}", ""
    if aimed:
        result["axis"] = list(chain.tool_axis(aim["axis"]))
        result["direction"] = chain.direction(answer.q, aim["axis"]).tolist()
        result["pitch_rad"] = dip = chain.pitch(answer.q, aim["axis"]) if not frame else None
        text += f"\nits axis {_vector(result['axis'])} points along {_vector(result['direction'])}"
        if answer.error <= (tolerance or 1e-6):
            advice = (
                f"; at that position, the nearest is --direction {_vector(result['direction'])}"
            )
            if dip is not None and chain.method_for(directions=True, axis=aim["axis"]) != "numeric":
                advice += f", or --pitch {dip / size:z.6f}"
    report(result, text, as_json)
    if not answer.ok:
        cause = _FAILURES[answer.status.name]
        raise JobError(f"{chain.tip}: {cause} (the nearest is {miss} off){advice}")


def _vector(values: Any) -> str:
    """As an option takes it, with digits enough to be within the tolerance."""
    return ",".join(f"{round(value, 7):z.7g}" for value in values)
