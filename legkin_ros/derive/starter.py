"""A commented profile to start from, for `legkin init`."""

import logging
import math
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import yaml

from legkin_ros.derive.heading import DIRECTIONS
from legkin_ros.derive.stance import standing_height
from legkin_ros.errors import LegkinError
from legkin_ros.model.files import MAX_YAML_BYTES, read_bytes, write_atomically
from legkin_ros.model.resources import is_profile
from legkin_ros.model.robot import Robot
from legkin_ros.model.urdf.packages import find_file

_log = logging.getLogger(__name__)


def write_profile(robot: Robot, path: Path, *, overwrite: bool = False) -> None:
    """Write a profile to `path` that loads as `robot` does. Only `overwrite` replaces a file."""
    if not is_profile(path):
        raise LegkinError(f"{path}: a profile's name must end in .yaml")
    if os.path.lexists(path) and not overwrite:
        raise LegkinError(f"{path} exists already; choose another name, or add --force")
    if robot.source is None:
        raise LegkinError(f"{robot.name} was not loaded from a file")
    folder = path.parent.resolve()
    lines = (_copied if is_profile(robot.source) else _fresh)(robot, robot.source, folder)
    write_atomically(path, "\n".join(lines) + "\n")


def _copied(robot: Robot, source: Path, folder: Path) -> Iterator[str]:
    """The profile's own text, so that its comments and every section carry over."""
    data = read_bytes(source, MAX_YAML_BYTES)
    text = data.decode(yaml.reader.Reader(data).encoding or "utf-8").lstrip("\ufeff")
    profile = robot.profile
    changes = {"calibration": "null"}
    if profile.urdf and (model := find_file(profile.urdf, source.parent)):
        portable = "://" in profile.urdf and find_file(profile.urdf, folder) == model
        address = _text(profile.urdf if portable else _address(model, folder))
        changes |= {"urdf": address, "mjcf": address}
    document = yaml.compose(text, yaml.SafeLoader)
    for key, value in reversed(document.value if document else []):
        if key.value in changes and value.value:
            start, end = value.start_mark.index, value.end_mark.index
            text = text[:start] + changes[key.value] + text[end:]
    if robot.calibration.joints:
        _log.warning("%s: its calibration belongs to one machine, and is not copied", source)
    yield text.replace("\r\n", "\n").rstrip("\n")
    if not profile.home and not robot.legs:
        yield from _as_comment(_home(robot))
    if not profile.hardware:
        yield from _as_comment(_hardware(robot))


def _fresh(robot: Robot, source: Path, folder: Path) -> Iterator[str]:
    yield "# Worked out from the model's geometry: edit it, or delete a key to have that one"
    yield "# worked out again at each load. Metres, kilograms, radians and seconds."
    yield "version: 1"
    yield f"name: {_text(robot.name)}"
    yield f"{robot.model_format}: {_text(_address(source, folder))}"
    if robot.profile.xacro_args:
        yield "xacro_args:"
        yield from (f"  {_text(k)}: {_text(v)}" for k, v in robot.profile.xacro_args.items())
    elif source.suffix.lower() == ".xacro":
        yield "# xacro_args: {name: value}"
    yield ""
    yield f"base: {'floating' if robot.floating else 'fixed'}  # fixed or floating"
    if robot.legs:
        for key, axis in (("up", robot.base_pose[2, :3]), ("forward", robot.base_pose[0, :3])):
            name = max(DIRECTIONS, key=lambda name: DIRECTIONS[name] @ axis)
            yield f"{key}: {name}  # in the frame of the root link"
    yield from _tips(robot)
    if height := standing_height(robot):
        yield ""
        yield "# The trunk's origin above the floor; the legs' angles follow from it."
        yield f"standing_height: {height:.4f}"
        yield from _as_comment(_home(robot, "Or, in place of standing_height, every angle:"))
    else:
        yield from _home(robot)
    yield from _servos(robot)
    if not robot.legs and len(robot.tips) == 1:
        yield from _as_comment(_paper(robot))
    yield from _as_comment(_hardware(robot))


def _tips(robot: Robot) -> Iterator[str]:
    yield ""
    yield "# The links that targets place. For a point on a link: {link: NAME, offset: [x, y, z]}"
    yield "tips:"
    corners = {leg.tip: f"  # {leg.corner}" for leg in robot.legs if leg.corner}
    for tip in robot.tips:
        joint, keys = robot.path(tip)[-1], {"link": _text(tip)}
        if robot.links[tip].added:
            keys = {"link": _text(joint.parent), "offset": _vector(joint.origin[:3, 3])}
        if tip in robot.tip_axes:
            keys["axis"] = _vector(robot.tip_axes[tip])
        pairs = ", ".join(f"{key}: {value}" for key, value in keys.items())
        entry = f"{{{pairs}}}" if len(keys) > 1 else keys["link"]
        yield f"  - {entry}{corners.get(tip, '')}"


def _home(
    robot: Robot, title: str = "Where the robot starts, and IK's default seed."
) -> Iterator[str]:
    yield ""
    yield f"# {title}"
    yield "home:"
    for joint, position in zip(robot.actuated, robot.home_q, strict=True):
        span = f"  # {joint.lower:.4g} to {joint.upper:.4g}" if math.isfinite(joint.lower) else ""
        yield f"  {_text(joint.name)}: {_number(position)}{span}"


def _servos(robot: Robot) -> Iterator[str]:
    yield ""
    yield "servos:"
    yield "  # To simulate real servos, name them in place of `input` and the gains below."
    yield "  # model: sts3215  # or xl330_m288, xm430_w350, mg996r and others"
    yield "  # impedance: takes a goal angle, speed and torque. position: only a goal angle."
    yield "  # black_box: the same, with hidden gains and a lag in seconds."
    inputs = {servo.input for servo in robot.servos.values()} or {"impedance"}
    yield f"  {'# ' * (len(inputs) > 1)}input: {min(inputs)}"
    yield "  # To suit the model's masses, in N·m/rad and N·m·s/rad. No kd: critically damped."
    yield "  joints:" if robot.servos else "  joints: {}"
    for name, servo in robot.servos.items():
        yield f"    {_text(name)}: {{kp: {servo.kp:g}, kd: {servo.kd:g}}}"


def _paper(robot: Robot) -> Iterator[str]:
    x, y, _ = robot.link_poses(robot.home_q)[robot.tips[0]][:3, 3]
    yield ""
    yield "# To draw: the paper, in the base frame."
    yield "paper:"
    yield f"  center: [{x:z.3f}, {y:z.3f}]"
    yield "  size: [0.1, 0.1]"


def _hardware(robot: Robot) -> Iterator[str]:
    yield ""
    yield "# For real servos: joint position = zero + sign · servo angle."
    yield "hardware:"
    yield "  buses:"
    yield "    main: {protocol: dynamixel, port: /dev/ttyUSB0}  # or feetech, text and others"
    yield "  joints:"
    for number, name in enumerate(robot.joint_names, start=1):
        yield f"    {_text(name)}: {{bus: main, id: {number}, sign: 1, zero: 0.0}}"


def _as_comment(lines: Iterator[str]) -> Iterator[str]:
    return (f"# {line}" if line and not line.startswith("#") else line for line in lines)


def _address(model: Path, folder: Path) -> str:
    """Relative where the two are close enough to be moved together."""
    model = model.parent.resolve() / model.name
    relative = Path(os.path.relpath(model, folder))
    near = relative.parts.count("..") <= 2 and os.path.commonpath([model, folder]) != model.anchor
    return str(relative if near else model)


def _text(value: str) -> str:
    """Any name as YAML, on one line."""
    if (
        re.fullmatch(r"[A-Za-z_./][\w./-]*(://[\w./-]+)?", value, re.ASCII)
        and yaml.safe_load(value) == value
    ):
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=math.inf).strip()


def _number(value: float) -> str:
    return np.format_float_positional(round(value, 6) + 0.0, trim="0")


def _vector(values: Iterable[float]) -> str:
    return f"[{', '.join(map(_number, values))}]"
