"""The words and units in which a guided calibration talks to its user."""

import math
from collections.abc import Callable

import numpy as np

from legkin_ros.model.parts import Joint
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

Ask = Callable[[str], str]  # shows a prompt, and returns the line that the user typed

_TOWARDS = ("forward", "left", "up"), ("backward", "right", "down")
_SEEN_FROM = ("the front", "the left", "above"), ("behind", "the right", "below")


def human_unit(joint: Joint) -> tuple[float, str]:
    """How many of the unit that a person measures `joint` in make a rad or m, and its name."""
    return (1e3, "mm") if joint.type == "prismatic" else (180 / math.pi, "degrees")


def typed_number(text: str) -> float | None:
    """The finite number in `text`, which may have a decimal comma or a unit, or else None."""
    bare = text.strip().removesuffix("°").removesuffix("mm").replace("\N{MINUS SIGN}", "-")
    try:
        number = float(bare.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def direction(robot: Robot, joint: Joint, pose: Array) -> str:
    """The positive direction of `joint` in words, with `robot` upright and its joints at `pose`."""
    axis = (robot.base_pose @ robot.link_poses(pose)[joint.child])[:3, :3] @ joint.axis
    along = int(np.argmax(np.abs(axis)))
    if joint.type == "prismatic":
        return _TOWARDS[int(axis[along] < 0)][along]
    return f"anticlockwise as seen from {_SEEN_FROM[int(axis[along] < 0)][along]}"
