"""legkin fk"""

import logging
from typing import Annotated

import typer

from legkin_ros.cli.chain_options import (
    DegreesOption,
    FrameOption,
    angle_unit,
    joint_units,
    joints_caption,
    named,
    read_joints,
)
from legkin_ros.cli.common import JsonOption, PlotOption, RobotArgument, TipOption, report

_log = logging.getLogger(__name__)

_TYPED_ROUNDING = 1e-3  # a limit copied to three decimals is not past it


def fk(
    robot: RobotArgument,
    tip: TipOption = None,
    q: Annotated[
        str | None, typer.Option(help="Joint positions from the base outwards; default: home.")
    ] = None,
    degrees: DegreesOption = False,
    frame: FrameOption = None,
    as_json: JsonOption = False,
    plot: PlotOption = None,
) -> None:
    """Print where the tip is for given joint positions.

    Example: legkin fk a1 --tip FR_toe --q 0,0.8,-1.5
    """
    from legkin_ros.derive.load import load
    from legkin_ros.kinematics.chain import Chain
    from legkin_ros.model.transforms import rpy_of

    chain = Chain(load(robot), tip, frame)
    joints = read_joints(chain, q, "--q", degrees)
    for i, (size, unit) in enumerate(joint_units(chain, degrees)):
        value, lower, upper = joints[i], chain.lower[i], chain.upper[i]
        if not lower - _TYPED_ROUNDING <= value <= upper + _TYPED_ROUNDING:
            limits = f"{lower / size:g} to {upper / size:g} {unit}"
            _log.warning(
                "%s is %g, past its limits of %s", chain.joint_names[i], value / size, limits
            )
    pose = chain.fk(joints)
    if plot:
        from legkin_ros.plots.arm import plot_poses

        plot_poses(chain, {joints_caption(chain, joints, degrees): joints}, plot)

    position, rpy = pose[:3, 3], rpy_of(pose)
    manipulability, singular = chain.manipulability(joints), chain.near_singular(joints)
    size, unit = angle_unit(degrees)
    result = {
        "tip": chain.tip,
        "frame": chain.base,
        "joints": named(chain, joints),
        "position": position,
        "rpy": rpy,
        "matrix": pose,
        "manipulability": manipulability,
        "near_singular": singular,
    }
    text = (
        f"{chain.tip} in the frame of {chain.base}\n"
        f"  xyz {''.join(f' {value:z11.6f}' for value in position)} m\n"
        f"  rpy {''.join(f' {value / size:z11.6f}' for value in rpy)} {unit}\n"
        f"  manipulability {manipulability:.4g}{', near a singularity' if singular else ''}"
    )
    report(result, text, as_json)
