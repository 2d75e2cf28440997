"""Packs a path of joints into the record that the kernels read."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from legkin_ros.kinematics.geometry import ClosedForm, Line, recognise
from legkin_ros.kinematics.kernels.records import MODEL
from legkin_ros.model.parts import Joint, Mimic
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, inverse


def drive(joint: Joint) -> Mimic:
    """How a moving joint follows the joint that takes its commands, which may be itself."""
    return joint.mimic or Mimic(joint.name)


def pack(robot: Robot, path: Sequence[Joint], names: Sequence[str]) -> np.ndarray:
    """A one-element array of `MODEL` for the numeric solver, commanded by the joints `names`."""
    models = np.zeros(1, MODEL)
    model = models[0]
    moving = [joint for joint in path if joint.moves]
    frames = _frames(path)
    model["moving"], model["n"] = len(moving), len(names)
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
    model["reach"] = links + sum(travel)
    model["size"] = links + sum(min(length, 1.0) for length in travel) or 1.0

    for j, name in enumerate(names):
        joint = robot.joints[name]
        model["lower"][j], model["upper"][j] = joint.lower, joint.upper
        model["home"][j] = robot.home_q[robot.index(name)]
        if joint.type == "prismatic":
            model["unit"][j] = model["size"]
    return models


def find_closed_form(path: Sequence[Joint], size: float) -> ClosedForm | None:
    if any(joint.mimic for joint in path):
        return None
    pose = np.eye(4)
    lines: list[Line] = []
    for joint in path:
        pose = pose @ joint.origin
        if joint.moves:
            axis = pose[:3, :3] @ joint.axis
            lines.append(Line(len(lines), axis, pose[:3, 3], joint.type == "prismatic"))
    return recognise(lines, pose[:3, 3], size)


def pack_closed_form(models: np.ndarray, path: Sequence[Joint], form: ClosedForm) -> None:
    """Adds a closed form to a packed chain, compiling it if need be."""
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
    model["closed_form"][int(form.for_poses)] = form.kernel().address


def _frames(path: Sequence[Joint]) -> Array:
    """Each moving joint's frame in the one before, turned so that its axis is z; then the tip's."""
    frames, pending = [], np.eye(4)
    for joint in path:
        pending = pending @ joint.origin
        if joint.moves:
            x = np.cross(np.eye(3)[np.argmin(np.abs(joint.axis))], joint.axis)
            x /= np.linalg.norm(x)
            upright = np.eye(4)
            upright[:3, :3] = np.column_stack([x, np.cross(joint.axis, x), joint.axis])
            frames.append(pending @ upright)
            pending = upright.T
    return np.array([*frames, pending])
