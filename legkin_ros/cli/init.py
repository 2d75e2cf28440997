"""legkin init"""

from pathlib import Path
from typing import Annotated

import typer

from legkin_ros.cli.common import JsonOption, RobotArgument, report
from legkin_ros.errors import LegkinError


def init(
    robot: RobotArgument,
    profile: Annotated[Path, typer.Argument(metavar="PROFILE.yaml", help="The file to write.")],
    arguments: Annotated[
        list[str] | None,
        typer.Option("--arg", metavar="NAME=VALUE", help="For a xacro file; repeat it for more."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite it if it exists.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write a commented profile to edit, with all that is worked out from the robot.

    Example: legkin init my_robot.urdf my_robot.yaml
    """
    from legkin_ros.derive.load import load
    from legkin_ros.derive.starter import write_profile

    model = load(robot, xacro_args=dict(map(_argument, arguments or [])))
    write_profile(model, profile.expanduser(), overwrite=force)
    base = "floating" if model.floating else "fixed"
    result = {"profile": str(profile), "base": base, "tips": model.tips, "home": dict(model.home)}
    text = (
        f"wrote {profile}: {len(model.joint_names)} joints, {base} base, "
        f"tips {', '.join(model.tips) or 'none'}\n"
        "Edit it, then try it with `legkin check`."
    )
    report(result, text, as_json)


def _argument(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise LegkinError(f"--arg needs NAME=VALUE, not {text!r}")
    return name.removesuffix(":"), value  # ROS spells it NAME:=VALUE
