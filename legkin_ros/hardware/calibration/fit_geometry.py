"""A two-link arm's true lengths and zeros, from pen marks that are measured with a ruler."""

import csv
import io
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from legkin_ros.drawing.arm import PenArm
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.model.files import as_text_cells, read_table, write_atomically
from legkin_ros.model.transforms import Array

RULER_ERROR = 2e-4  # m: no mark is trusted further than this
MAX_RESIDUAL = 1.5e-3  # m rms
MAX_UNCERTAINTY = 1e-3  # m at the pen, anywhere on the paper
MAX_LENGTH_CHANGE = 0.2
MAX_ZERO_CHANGE = math.radians(20)
MAX_MARKS = 1000

_CROSS = 0.003  # m from the middle to the end of an arm
_MEASURED = ("x_mm", "y_mm")


@dataclass(frozen=True, eq=False)
class Marks:
    """The crosses that were drawn, and where each was measured to be."""

    names: list[str]
    q: Array  # (n, 2): the joints as commanded
    measured: Array  # (n, 2), m in the base frame


@dataclass(frozen=True, eq=False)
class Geometry:
    """The link lengths and zeros that fit the marks, and how well they do."""

    lengths: Array  # of the two links, m
    zero_changes: Array  # rad: true angle - the angle that the model had
    residual: float  # m rms between the marks and the fit
    residual_before: float
    uncertainty: float  # m at the pen, at the worst place on the paper
    changes: dict[str, dict[str, Any]]  # for `update_calibration`


def _grid(arm: PenArm) -> Array:
    """Nine points in reading order, near the paper's corners, edges and middle."""
    if len(arm.home) != 2 or arm.elbow is None:
        raise LegkinError(f"{arm.robot.name}: geometry is fitted for arms of two parallel hinges")
    unit = np.array([(x, y) for y in (1, 0, -1) for x in (-1, 0, 1)])
    return arm.paper.center + 0.45 * unit * arm.paper.size


def mark_strokes(arm: PenArm) -> list[Array]:
    """A small cross at each mark."""
    bars = _CROSS * np.array([[(-1, 0), (1, 0)], [(0, 1), (0, -1)]])
    return [point + bar for point in _grid(arm) for bar in bars]


def write_marks(arm: PenArm, path: Path) -> None:
    """The table to fill in. It holds the joint angles, so it stays true after a calibration."""
    points = _grid(arm)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    joints = as_text_cells(arm.chain.joint_names)
    writer.writerow(["mark", *joints, "aimed_x_mm", "aimed_y_mm", *_MEASURED])
    for number, (point, q) in enumerate(zip(points, arm.solve(points, arm.home), strict=True), 1):
        writer.writerow([number, *q.round(6), *(point * 1e3).round(1), "", ""])
    write_atomically(path, text.getvalue())


def read_marks(arm: PenArm, path: Path) -> Marks:
    """The marks that have been measured; the rest are passed over."""
    _grid(arm)
    joints = arm.chain.joint_names
    names, values = [], []
    for row in read_table(path, joints, optional=_MEASURED):
        measured = [row.values.get(column) for column in _MEASURED]
        if measured.count(None) == 1:
            raise LegkinError(f"{path}: line {row.line} needs both x_mm and y_mm, or neither")
        if None not in measured:
            names.append(f"line {row.line}")
            values.append([*(row[joint] for joint in joints), *measured])
    if not 0 < len(values) <= MAX_MARKS:
        raise LegkinError(
            f"{path}: {len(values)} marks are measured; fill in x_mm and y_mm for 3 to {MAX_MARKS}"
        )
    table = np.array(values)
    if np.abs(table).max() > 1e6:
        raise LegkinError(f"{path}: a value is far too large for radians or millimetres")
    return Marks(names, table[:, :2], table[:, 2:] / 1e3)


class _Model:
    """The arm with x added to its two zeros and its two lengths."""

    def __init__(self, arm: PenArm) -> None:
        self._arm = arm
        self._path = arm.lowered.path(arm.pen)
        shoulder, elbow = (i for i, joint in enumerate(self._path) if joint.moves)
        poses = arm.lowered.link_poses(arm.lowered.home_q)
        axis = poses[self._path[elbow].child][:3, :3] @ self._path[elbow].axis
        ends = [poses[self._path[i].child][:3, 3] for i in (shoulder, elbow, -1)]
        links = np.diff(ends, axis=0)
        links -= np.outer(links @ axis, axis)
        self.lengths = np.linalg.norm(links, axis=1)
        # A link grows by moving, along it, the origin of a joint that hangs from it.
        self.along = {
            joint.name: poses[joint.parent][:3, :3].T @ link / np.linalg.norm(link)
            for joint, link in zip(self._path[elbow : elbow + 2], links, strict=True)
        }

    def pen(self, x: Array, q: Array) -> Array:
        growth = dict(zip(self.along, x[2:], strict=True))
        angles = dict(zip(self._arm.chain.joint_names, (q + x[:2]).T, strict=True))
        poses = np.tile(np.eye(4), (len(q), 1, 1))
        for joint in self._path:
            origin = joint.origin.copy()
            origin[:3, 3] += growth.get(joint.name, 0.0) * self.along.get(joint.name, 0.0)
            moved = replace(joint, origin=origin)
            poses = poses @ [moved.pose(angle) for angle in angles.get(joint.name, [0.0])]
        return poses[:, :2, 3]

    def slopes(self, x: Array, q: Array) -> Array:
        """How the pen moves with each of x: (len(q), 2, 4)."""
        steps = 1e-6 * np.eye(4)
        return np.stack([self.pen(x + h, q) - self.pen(x - h, q) for h in steps], axis=2) / 2e-6


def _rms(offsets: Array) -> float:
    return float(np.sqrt((offsets**2).sum(axis=1).mean()))


def fit_geometry(arm: PenArm, marks: Marks) -> Geometry:
    """Fit both zeros and both lengths.

    Raises:
        JobError: if the marks cannot determine them, or contradict each other or the model.
    """
    corners = arm.solve(_grid(arm), arm.home)
    model, count = _Model(arm), len(marks.q)
    advice = "measure at least three marks, spread over the paper and at different reaches"
    if count < 3:
        raise JobError(f"{count} marks cannot determine and check four unknowns; {advice}")

    def offsets(x: Array) -> Array:
        return model.pen(x, marks.q) - marks.measured

    x = least_squares(lambda x: offsets(x).ravel(), np.zeros(4)).x
    residual = _rms(offsets(x))
    if residual > MAX_RESIDUAL:
        misses = np.linalg.norm(offsets(x), axis=1)
        raise JobError(
            f"no arm fits these marks: {residual * 1e3:.1f} mm rms remains, most of all "
            f"{misses.max() * 1e3:.1f} mm on {marks.names[misses.argmax()]}; measure that again"
        )

    noise = max(RULER_ERROR, residual * math.sqrt(count / (2 * count - 4)))
    _, sizes, directions = np.linalg.svd(model.slopes(x, marks.q).reshape(-1, 4), False)
    spread = model.slopes(x, corners) @ directions.T * noise / np.maximum(sizes, 1e-12)
    uncertainty = float(np.linalg.norm(spread, axis=(1, 2)).max())
    if uncertainty > MAX_UNCERTAINTY:
        raise JobError(f"these marks cannot determine the lengths and zeros; {advice}")

    lengths = model.lengths + x[2:]
    if max(abs(x[:2])) > MAX_ZERO_CHANGE or max(abs(x[2:] / model.lengths)) > MAX_LENGTH_CHANGE:
        raise JobError(
            f"the marks give links of {lengths[0] * 1e3:.0f} and {lengths[1] * 1e3:.0f} mm and "
            f"zeros {np.degrees(x[0]):.0f}° and {np.degrees(x[1]):.0f}° off, too far from the "
            "model; are they in millimetres, along the base frame's x and y?"
        )
    before = _rms(offsets(np.zeros(4)))
    return Geometry(lengths, x[:2], residual, before, uncertainty, _changes(arm, model, x))


def _changes(arm: PenArm, model: _Model, x: Array) -> dict[str, dict[str, Any]]:
    changes: dict[str, dict[str, Any]] = {}
    for name, change in zip(arm.chain.joint_names, x[:2], strict=True):
        known = arm.robot.calibration.joints.get(name)
        changes[name] = {"angle_offset": round(change + ((known and known.angle_offset) or 0.0), 7)}
    for (name, along), growth in zip(model.along.items(), x[2:], strict=True):
        origin = arm.robot.joints[name].origin[:3, 3] + growth * along
        changes.setdefault(name, {})["origin"] = origin.round(7)
    return changes
