"""What fk, ik and workspace share: choosing a chain, and reading and printing its joints."""

import math
from typing import TYPE_CHECKING, Annotated

import typer

from legkin_ros.cli.common import numbers
from legkin_ros.errors import LegkinError

if TYPE_CHECKING:
    from legkin_ros.kinematics.chain import Chain
    from legkin_ros.model.transforms import Array

FrameOption = Annotated[
    str | None,
    typer.Option("--frame", help="Start the chain at this link, and work in its frame."),
]
DegreesOption = Annotated[
    bool, typer.Option("--degrees", help="Type and read angles in degrees. JSON stays in radians.")
]
DirectionOption = Annotated[
    str | None,
    typer.Option(help="Point the tool down, up, along +x to -z, or along X,Y,Z. Its roll is free."),
]
AxisOption = Annotated[
    str | None,
    typer.Option(help="The tool's axis in the tip's frame: +x to -z, or X,Y,Z; default: its own."),
]


def read_direction(text: str | None, option: str) -> str | list[float] | None:
    """The `text` of an `option` such as --direction, as `Chain.ik` takes it: a word or a vector."""
    if text is None or text.strip().lstrip("+-").isalpha():
        return text
    vector = numbers(text, option, 3)
    if not 1e-100 < math.hypot(*vector) < 1e100:
        raise LegkinError(f"{option} needs a vector with a length, not {text!r}")
    return list(vector)


def angle_unit(degrees: bool) -> tuple[float, str]:
    """The unit's size in radians, and its name."""
    return (math.pi / 180, "deg") if degrees else (1.0, "rad")


def joint_units(chain: "Chain", degrees: bool) -> list[tuple[float, str]]:
    """For each joint of `chain`, the size and name of its unit; `degrees` is as --degrees."""
    slides = [chain.robot.joints[name].type == "prismatic" for name in chain.joint_names]
    return [(1.0, "m") if slide else angle_unit(degrees) for slide in slides]


def read_joints(chain: "Chain", text: str | None, option: str, degrees: bool) -> "Array":
    """The option's joint positions in SI units, or else the home pose."""
    import numpy as np

    if text is None:
        return chain.home
    try:
        values = numbers(text, option, len(chain.joint_names))
    except LegkinError as error:
        raise LegkinError(f"{error}\nthe joints are: {', '.join(chain.joint_names)}") from None
    return np.multiply(values, [size for size, _ in joint_units(chain, degrees)])


def named(chain: "Chain", q: "Array") -> dict[str, float]:
    """The positions `q` by the names of the joints of `chain`."""
    return dict(zip(chain.joint_names, q.tolist(), strict=True))


def joints_table(chain: "Chain", rows: "Array", degrees: bool) -> str:
    """A line for each joint, and a column for each row of joint positions."""
    width = max(map(len, chain.joint_names), default=0)
    lines = zip(chain.joint_names, rows.T, joint_units(chain, degrees), strict=True)
    return "\n".join(
        f"  {name:{width}}{''.join(f' {value / size:z11.6f}' for value in values)} {unit}"
        for name, values, (size, unit) in lines
    )


def joints_caption(chain: "Chain", q: "Array", degrees: bool) -> str:
    """The positions `q` of `chain` on one line, with the angles in `degrees` if asked."""
    formats = {"deg": "{:z.1f}°", "rad": "{:z.2f}", "m": "{:z.3f} m"}
    values = zip(q, joint_units(chain, degrees), strict=True)
    return "q = " + ", ".join(formats[unit].format(value / size) for value, (size, unit) in values)
