"""Packs a path of joints into the record that the kernels read."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from legkin_ros.kinematics.geometry import ClosedForm, Line
from legkin_ros.kinematics.kernels.records import MODEL
from legkin_ros.model.forward import IDENTITY, Frame, as_poses, upright
from legkin_ros.model.parts import Joint, Mimic, Vector
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, inverse


def drive(joint: Joint) -> Mimic:
    """How a moving joint follows the joint that takes its commands, which may be itself."""
    return joint.mimic or Mimic(joint.name)


def pack(
    robot: Robot, path: Sequence[Joint], names: Sequence[str], axis: Vector | None = None
) -> np.ndarray:
    """A one-element array of `MODEL` for the joints of `path`, commanded by the joints `names`.

    Given a unit vector `axis` in the tip's frame, that frame is turned to have it as its z.
    """
    models = np.zeros(1, MODEL)
    model = models[0]
    moving = [joint for joint in path if joint.moves]
    frames = _frames(path)
    if axis:
        frames[-1] = frames[-1] @ upright(*axis)
    model["moving"], model["n"], model["tips"] = len(moving), len(names), 1
    model["frames"][: len(frames)] = frames[:, :3].transpose(0, 2, 1)

    links = float(np.linalg.norm(frames[1:, :3, 3], axis=1).sum())
    travel = []
    model["periodic"] = model["unit"] = 1
    for k, joint in enumerate(moving):
        mimic, slides = drive(joint), joint.type == "prismatic"
        j, driver = names.index(mimic.joint), robot.joints[mimic.joint]
        model["slides"][k], model["driver"][k] = slides, j
        model["ratio"][k], model["offset"][k] = mimic.multiplier, mimic.offset
        if slides or driver.type == "prismatic" or mimic.multiplier % 1:
            model["periodic"][j] = 0
        if slides:
            farthest = max(abs(driver.lower), abs(driver.upper)) if mimic.multiplier else 0.0
            travel.append(abs(mimic.multiplier) * farthest + abs(mimic.offset))
    model["reach"] = math.inf if travel else links  # whatever the limits
    model["size"] = links + sum(min(length, 1.0) for length in travel) or 1.0

    for j, name in enumerate(names):
        joint = robot.joints[name]
        model["lower"][j], model["upper"][j] = joint.lower, joint.upper
        model["home"][j] = robot.home_q[robot.index(name)]
        if joint.type == "prismatic":
            model["unit"][j] = model["size"]
    return models


def link_frames(path: Sequence[Joint], names: Sequence[str], q: Array) -> Array:
    """The poses (..., links, 4, 4) along `path`, with the joints `names` at `q` (..., n)."""
    frames: list[Frame] = [IDENTITY]
    for joint in path:
        position = None
        if joint.moves:
            mimic = drive(joint)
            position = mimic.multiplier * q[..., names.index(mimic.joint)] + mimic.offset
        frames.append(joint.carry(frames[-1], position))
    return as_poses(frames, q.shape[:-1])


def axis_lines(path: Sequence[Joint], size: float) -> tuple[list[Line], Array]:
    """The axes of a `path` without mimics, `size` metres long, and its tip's pose; all at zero."""
    moving = [joint for joint in path if joint.moves]
    units = [size if joint.type == "prismatic" else 1.0 for joint in moving]
    # Angles in no simple ratio, which are as good as random ones, and need no import.
    q = 2.0 * np.sin(np.outer(np.arange(9) ** 1.5, np.sqrt(np.arange(len(moving)) + 2.0))) * units
    poses = link_frames(path, [joint.name for joint in moving], q)
    lines: list[Line] = []
    for k, joint in enumerate(path, 1):
        if joint.moves:
            zero, slides = poses[0, k], joint.type == "prismatic"
            motions = poses[1:, k] @ inverse(zero)
            lines.append(Line(len(lines), zero[:3, :3] @ joint.axis, zero[:3, 3], slides, motions))
    return lines, poses[0, -1]


def pack_closed_form(models: np.ndarray, path: Sequence[Joint], form: ClosedForm) -> None:
    """Adds a closed `form` to `models`, the packed `path`, compiling it if need be."""
    model = models[0]
    # Two threads may do this at once, so no field ever holds a value that is not its last.
    model["order"] = [*(line.joint for line in form.lines), 2][:3]
    for index, line in enumerate(form.lines):
        model["axes"][index], model["points"][index] = line.axis, line.point
        if index < 3:
            model["arm_axes"][line.joint] = -line.axis if form.backwards else line.axis
    model["end"], model["backwards"] = form.end, form.backwards
    model["flaw"] = form.flaw if form.inexact else 0.0
    model["rest"] = inverse(reduce(np.matmul, _frames(path)))[:3].T
    model["positioner"] = form.positioner().address if form.positioner else 0
    if form.tool is not None:
        model["tool"] = form.tool
    model["closed_form"][list(form.kinds)] = form.kernel().address


def _frames(path: Sequence[Joint]) -> Array:
    """Each moving joint's frame in the one before, turned so that its axis is z; then the tip's."""
    frames, pending = [], np.eye(4)
    for joint in path:
        pending = pending @ joint.origin
        if joint.moves:
            turned = upright(*joint.axis.tolist())
            frames.append(pending @ turned)
            pending = turned.T
    return np.array([*frames, pending])
