"""legkin ik"""

import math
from typing import Annotated

import typer

from legkin_ros.cli.chain_options import (
    DegreesOption,
    FrameOption,
    angle_unit,
    joints_caption,
    joints_table,
    named,
    read_joints,
)
from legkin_ros.cli.common import (
    JsonOption,
    PlotOption,
    RobotArgument,
    TipOption,
    numbers,
    progress,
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
    every: Annotated[bool, typer.Option("--all", help="List every branch, nearest first.")] = False,
    seed: Annotated[
        str | None, typer.Option(help="Joint positions to stay near; default: home.")
    ] = None,
    numeric: Annotated[bool, typer.Option("--numeric", help="Use no closed form.")] = False,
    tolerance: Annotated[float | None, typer.Option(help="How near counts, in metres.")] = None,
    angle_tolerance: Annotated[float | None, typer.Option(help="The same for --rpy.")] = None,
    degrees: DegreesOption = False,
    frame: FrameOption = None,
    as_json: JsonOption = False,
    plot: PlotOption = None,
) -> None:
    """Print the joint positions that put the tip at a target. Collisions are ignored.

    Example: legkin ik a1 --tip FR_toe --xyz 0.17,-0.13,-0.29
    """
    from legkin_ros.derive.load import load
    from legkin_ros.kinematics.chain import Chain
    from legkin_ros.model.transforms import transform

    size, unit = angle_unit(degrees)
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
    with progress("solving (the first run compiles the solver)"):
        answer = chain.ik(target, start)
    if math.isinf(answer.error):
        raise LegkinError("--xyz or --seed is far too large")
    branches = chain.ik_all(target, start) if every and answer.ok else answer.q[None]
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
        "joints": named(chain, answer.q),
        "error_m": answer.error,
        "angle_error_rad": answer.angle_error,
        "method": chain.method_for(poses=rpy is not None),
        "near_singular": chain.near_singular(answer.q),
    }
    miss = f"{answer.error:.3g} m"
    if rpy is not None:
        miss += f" and {answer.angle_error / size:.3g} {unit}"
    heading = f"{answer.status.name}: {miss} from the target, by the {result['method']} solver"
    if every:
        result["solutions"] = [named(chain, q) for q in branches if answer.ok]
        heading += f"; branches: {len(branches) if answer.ok else 0}"
    if result["near_singular"]:
        heading += "; near a singularity"
    report(result, f"{heading}\n{joints_table(chain, branches, degrees)}", as_json)
    if not answer.ok:
        raise JobError(f"{chain.tip}: {_FAILURES[answer.status.name]} (the nearest is {miss} off)")
