"""How much of its paper an arm can draw on, and the largest paper that it could."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.clearance import colliding
from legkin_ros.model.transforms import Array
from legkin_ros.motion.clearance import Collides

_COUNT = 21  # points along each side of a paper
_SEARCH_COUNT = 61  # along each side of all that the arm might reach
_SHRINK = 0.97


@dataclass(frozen=True)
class PaperReach:
    """How much of its paper an arm can draw on, and how upright."""

    share: float  # of the paper, from 0 to 1
    max_tilt: float  # rad, of the pen where it does reach


def _drawable(
    arm: PenArm, points: Array, collides: Collides | None
) -> tuple[NDArray[np.bool_], Array]:
    """Whether the pen gets to each point, and above it; and how far it is tilted there."""
    ok = np.ones(len(points), bool)
    for height in (arm.rise, -arm.depth) if arm.rise else (-arm.depth,):
        q, reached = arm.reach(np.column_stack([points, np.full(len(points), height)]))
        if arm.lift:
            q = np.column_stack([q, np.full(len(q), arm.lift.down)])
        ok &= reached
        (rows,) = np.nonzero(ok)
        ok[[rows[i] for i, _ in colliding(arm, arm.robot.home_q, q[rows], collides)]] = False
    return ok, arm.tilts(q)


def paper_reach(arm: PenArm, collides: Collides | None = None) -> PaperReach:
    """How much of its paper `arm` can draw on. `collides` tells what overlaps at a pose."""
    ok, tilts = _drawable(arm, arm.sheet.grid(_COUNT), collides)
    return PaperReach(float(ok.mean()), float(tilts[ok].max(initial=0.0)))


def largest_paper(arm: PenArm, collides: Collides | None = None) -> tuple[Array, Array] | None:
    """The largest paper in the plane of the present one that `arm` can draw all over.

    Its edges run as the present one's do, and neither is over twice the other. Of several that
    are nearly as large, it is the nearest. `collides` tells what overlaps at a pose.

    Returns:
        Its centre (x, y, z) in the base frame and its size, in metres; or None if there is none.
    """
    pen = arm.sheet.from_base(arm.chain.fk(arm.chain.sample(2000))[:, :3, 3])[:, :2]
    lines = np.linspace(pen.min(axis=0), pen.max(axis=0), _SEARCH_COUNT)
    points = np.stack(np.meshgrid(*lines.T, indexing="ij"), axis=2)
    ok = _drawable(arm, points.reshape(-1, 2), collides)[0].reshape(points.shape[:2])
    # The points that fail in any rectangle, from a table of running sums.
    sums, found = np.pad((~ok).cumsum(0).cumsum(1), (1, 0)), []
    for wide in range(2, _SEARCH_COUNT + 1):
        for high in range(2, _SEARCH_COUNT + 1):
            size = (lines[1] - lines[0]) * (wide - 1, high - 1)
            bad = (
                sums[wide:, high:]
                - sums[:-wide, high:]
                - sums[wide:, :-high]
                + sums[:-wide, :-high]
            )
            if bad.all():
                break
            if 0 < size.max() <= 2 * size.min():
                middles = points[: len(bad), : bad.shape[1]][bad == 0] + size / 2
                away = np.linalg.norm(middles - arm.sheet.middle[:2], axis=1)
                found.append((size.prod(), away.min(), middles[away.argmin()], size))
    if not found:
        return None
    most = max(area for area, *_ in found)
    *_, middle, size = min((f for f in found if f[0] >= 0.9 * most), key=lambda f: f[1])
    unit = (arm.sheet.grid(_COUNT) - arm.sheet.middle[:2]) / arm.sheet.size
    for _ in range(40):  # something may lie between the points that were tried
        size = size * _SHRINK
        if _drawable(arm, middle + unit * size, collides)[0].all():
            return arm.sheet.to_base(middle), size * _SHRINK
    return None
