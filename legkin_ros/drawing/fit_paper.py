"""Finding the paper from points on it that the pen has touched."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from legkin_ros.drawing.sheet import Sheet
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.model.profile.paper import PaperCalibration
from legkin_ros.model.transforms import Array, rpy_of, shortest_turn

MAX_POINTS = 1000

_LEAST_SPREAD = 0.005  # m rms, across the line that they lie nearest to
_TOUCH_NOISE = 2e-4  # m: no touch by hand is taken to be better
_MOST_OFF = 0.005  # m from the plane


@dataclass(frozen=True)
class PaperFit:
    """The paper that was found, and how well."""

    paper: PaperCalibration
    turned: float  # rad between its normal and the one that it had
    residual: float  # m rms from the points to the plane; zero for three
    uncertainty: float  # m, of the surface's height at the worst corner


def fit_paper(
    sheet: Sheet, points: Array, pens: Array | None = None, *, corners: bool = False
) -> PaperFit:
    """The paper through touched points.

    Args:
        sheet: where it was thought to be. It keeps its size, and the way that its edges run. Its
            middle stays too if that lies among the points, and otherwise goes to theirs.
        points: (n, 3), in metres in the base frame.
        pens: the way the pen pointed at each, which tells the side that is drawn on. Without
            them, that is the side nearest to the old one.
        corners: the first three are its lower left, lower right and upper right corners, as the
            drawing is to be seen. They then give its middle, edges and size too.

    Raises:
        JobError: if the points lie along a line, or in no plane.
    """
    if not 3 <= len(points) <= MAX_POINTS:
        raise LegkinError(f"a paper is found from 3 to {MAX_POINTS} points, not {len(points)}")
    if not np.abs(points).max() < 20:
        raise LegkinError("a point is too far away; give x, y and z in metres")
    mean = points.mean(axis=0)
    _, spreads, axes = np.linalg.svd(points - mean, full_matrices=False)
    if spreads[1] / math.sqrt(len(points)) < _LEAST_SPREAD:
        raise JobError("the points lie along one line, or close together; touch near each corner")
    facing = sheet.normal if pens is None else -pens.mean(axis=0)
    normal = axes[2] * math.copysign(1.0, axes[2] @ facing)
    off = (points - mean) @ normal
    if np.abs(off).max() > _MOST_OFF:
        raise JobError(
            f"point {np.abs(off).argmax() + 1} is {np.abs(off).max() * 1e3:.1f} mm off the plane "
            "of them all; touch them again, or calibrate the joints first"
        )
    on_plane = points - np.outer(off, normal)
    if corners:
        middle, rotation, size = _from_corners(on_plane[:3], normal)
    else:
        middle, size = sheet.pose[:3, 3] - (sheet.pose[:3, 3] - mean) @ normal * normal, None
        if np.linalg.norm(middle - mean) > np.linalg.norm(on_plane - mean, axis=1).max():
            middle = mean
        rotation = (
            Rotation.from_rotvec(shortest_turn(sheet.normal, normal)).as_matrix()
            @ sheet.pose[:3, :3]
        )
    half = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (size or sheet.size) / 2
    levers = (middle + half @ rotation[:, :2].T - mean) @ axes[:2].T / spreads[:2]
    noise = max(math.sqrt(off @ off / max(len(points) - 3, 1)), _TOUCH_NOISE)
    x, y, z = middle.round(6).tolist()
    rpy = tuple((rpy_of(rotation).round(6) + 0.0).tolist())
    return PaperFit(
        PaperCalibration(center=(x, y), height=z, rpy=rpy, size=size),
        math.acos(min(normal @ sheet.normal, 1.0)),
        float(np.sqrt(np.mean(off**2))),
        noise * math.sqrt(1 / len(points) + (levers**2).sum(axis=1).max()),
    )


def _from_corners(corners: Array, normal: Array) -> tuple[Array, Array, tuple[float, float]]:
    bottom, side = np.diff(corners, axis=0)
    width = float(np.linalg.norm(bottom))
    across = bottom / max(width, 1e-12)
    up = np.cross(normal, across)
    if side @ up <= 0.9 * np.linalg.norm(side) or min(width, side @ up) < _LEAST_SPREAD:
        raise JobError(
            "the first three points are not the lower left, lower right and upper right corners, "
            "in that order, as seen from the side that the pen is on"
        )
    size = round(width, 6), round(float(side @ up), 6)
    return (corners[0] + corners[2]) / 2, np.column_stack([across, up, normal]), size
