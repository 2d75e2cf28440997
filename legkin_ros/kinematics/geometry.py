"""Recognises which closed form a chain has, from its axes as lines in space."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from legkin_ros.kinematics.kernels import direction_families, pose_families, position_families
from legkin_ros.kinematics.kernels.records import DIRECTION, PITCH, POSES, POSITIONS
from legkin_ros.model.transforms import Array

# In radians, or as a fraction of the chain's size. An `rpy` of 1.57 is off by 8e-4.
NEARLY = 2e-3
_EXACTLY = 1e-11
_CLEARLY = 1e-4  # from here on a quartic is well conditioned, and better than a flawed ideal


@dataclass(frozen=True, eq=False)
class Line:
    """A joint's axis in the base frame, with every joint at zero."""

    joint: int
    axis: Array
    point: Array
    slides: bool
    motions: Array  # (k, 4, 4): from there, how the link after the joint moves to k general poses

    def distance(self, point: Array) -> float:
        """How far `point` is from the line, in metres."""
        return float(np.linalg.norm(np.cross(self.axis, point - self.point)))

    def through(self, point: Array) -> "Line":
        """The parallel line through `point`."""
        return replace(self, point=point)


@dataclass(frozen=True, eq=False)
class ClosedForm:
    """A family's kernel, and the ideal lines in the order in which it reads them."""

    method: str
    kernel: Callable[[], Any]
    lines: Sequence[Line]
    end: Array
    flaw: float  # how far the true lines are from these
    backwards: bool = False
    positioner: Callable[[], Any] | None = None
    tool: Array | None = None  # the tool's axis, if the family is for directions

    @property
    def kinds(self) -> tuple[int, ...]:
        """The kinds of target that it solves."""
        if self.tool is not None:
            return DIRECTION, PITCH
        return (POSES,) if len(self.lines) == 6 else (POSITIONS,)

    @property
    def inexact(self) -> bool:
        """Whether the true lines are off the ideal by more than rounding."""
        return self.flaw > _EXACTLY


def recognise(lines: Sequence[Line], tip: Array, size: float) -> ClosedForm | None:
    """The closed form for positions or poses that fits best, if any does.

    `tip` is the tip's position with every joint at zero, and `size` the chain's length, in metres.
    """
    if len(lines) == 6:
        return _best([_spherical_wrist(lines, size), _three_parallel(lines, tip, size)])
    return _positioner(lines, tip, size) if len(lines) in (2, 3) else None


def planar_arm(lines: Sequence[Line], tip: Array, tool: Array, size: float) -> ClosedForm | None:
    """The closed form for directions, for a yaw joint, three parallel joints and perhaps a roll.

    `tool` is the tool's axis with every joint at zero. The other arguments are as for `recognise`.
    """
    if len(lines) not in (4, 5) or any(line.slides for line in lines):
        return None
    yaw, shoulder, elbow, wrist, *roll = lines
    if min(shoulder.distance(elbow.point), elbow.distance(wrist.point)) < _CLEARLY * size:
        return None
    flaws = [_tilt(shoulder, elbow), _tilt(shoulder, wrist)]
    flaws += [abs(float(shoulder.axis @ way)) for way in (yaw.axis, tool)]
    flaws += [float(np.linalg.norm(np.cross(line.axis, tool))) for line in roll]
    kernel, flaw = direction_families.planar_arm, max(flaws)
    return _best([ClosedForm("planar_arm", kernel, lines, tip, flaw, tool=tool)])


def _best(forms: Sequence[ClosedForm | None]) -> ClosedForm | None:
    fitting = [form for form in forms if form and form.flaw < NEARLY]
    return min(fitting, key=lambda form: form.inexact, default=None)


def _tilt(a: Line, b: Line) -> float:
    return float(np.linalg.norm(np.cross(a.axis, b.axis)))


def _meeting(lines: Sequence[Line], size: float) -> tuple[Array, float]:
    """The point nearest all the lines, and by how much it misses them."""
    if any(_tilt(a, b) < NEARLY for a, b in pairwise(lines)):
        return lines[0].point, np.inf
    squares = [np.eye(3) - np.outer(line.axis, line.axis) for line in lines]
    feet = [square @ line.point for square, line in zip(squares, lines, strict=True)]
    point = np.linalg.lstsq(np.vstack(squares), np.concatenate(feet), rcond=None)[0]
    return point, max(line.distance(point) for line in lines) / size


def _positioner(lines: Sequence[Line], end: Array, size: float) -> ClosedForm | None:
    if not _independent(lines, end, size, rows=3):
        return None
    hinges = [line for line in lines if not line.slides]
    slides = [line for line in lines if line.slides]
    forms = []
    if len(hinges) == 2:
        flaw = max(_tilt(hinges[0], line) for line in lines)
        method = "two_parallel_and_slide" if slides else "two_parallel"
        forms.append(ClosedForm(method, position_families.two_parallel, hinges + slides, end, flaw))
    if len(lines) == 2:
        return _best(forms)

    reverse = [replace(line, axis=-line.axis) for line in reversed(lines)]
    for backwards, (a, b, c) in ((False, lines), (True, reverse)):
        if b.slides or c.slides:
            continue
        if not a.slides:
            method = "three_revolute" if backwards else "leg"
            kernel = position_families.parallel_pair
            forms.append(ClosedForm(method, kernel, (a, b, c), end, _tilt(b, c), backwards))
        point, flaw = _meeting((b, c), size)
        method = "two_meeting_and_slide" if a.slides else "three_revolute"
        ideal = (a, b.through(point), c.through(point))
        forms.append(
            ClosedForm(method, position_families.meeting_pair, ideal, end, flaw, backwards)
        )
    best = _best(forms)
    if slides or (best and (best.method == "leg" or best.flaw < _CLEARLY)):
        return best
    return ClosedForm("three_revolute", position_families.three_skew, lines, end, 0.0)


def _spherical_wrist(lines: Sequence[Line], size: float) -> ClosedForm | None:
    center, flaw = _meeting(lines[3:], size)
    arm = _positioner(lines[:3], center, size)
    if arm is None or any(line.slides for line in lines[3:]):
        return None
    return replace(
        arm,
        method="spherical_wrist",
        kernel=pose_families.spherical_wrist,
        positioner=arm.kernel,
        lines=(*arm.lines, *lines[3:]),
        flaw=max(flaw, arm.flaw),
    )


def _three_parallel(lines: Sequence[Line], tip: Array, size: float) -> ClosedForm | None:
    if any(line.slides for line in lines) or _tilt(lines[4], lines[5]) < NEARLY:
        return None
    if not _independent(lines, tip, size, rows=6):
        return None
    tilt = max(_tilt(lines[1], lines[3]), _tilt(lines[2], lines[3]))
    point, gap = _meeting(lines[4:], size)
    if gap >= _CLEARLY:
        return ClosedForm("three_parallel", pose_families.three_parallel_skew, lines, tip, tilt)
    ideal = (*lines[:4], lines[4].through(point), lines[5].through(point))
    return ClosedForm("three_parallel", pose_families.three_parallel, ideal, tip, max(tilt, gap))


def _independent(lines: Sequence[Line], end: Array, size: float, rows: int) -> bool:
    """Whether each joint adds a freedom. If not, every target has a continuum of solutions."""
    tips = lines[-1].motions[:, :3] @ [*end, 1]
    columns = []
    for line in lines:
        axes, points = line.motions[:, :3, :3] @ line.axis, line.motions[:, :3] @ [*line.point, 1]
        parts = (axes, 0 * axes) if line.slides else (np.cross(axes, tips - points) / size, axes)
        columns.append(np.hstack(parts)[:, :rows])
    ranks = np.linalg.matrix_rank(np.stack(columns, axis=-1), tol=_CLEARLY)
    return bool(np.max(ranks) == len(lines))
