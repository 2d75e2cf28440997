"""Taking a standing robot's weight off the feet that are to move, and putting those down again."""

import math
from collections.abc import Mapping
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull, QhullError
from scipy.spatial.transform import Rotation

from legkin_ros.model.transforms import GRAVITY, Array
from legkin_ros.motion.body_pose import lowest_standing_height
from legkin_ros.motion.legs import Legs
from legkin_ros.motion.targets import Outcome, RefusedError, Target

# In units of the hips' height.
_ON_FLOOR = 0.02
_MARGIN, _LEAST_MARGIN = 0.12, 0.04  # by which the centre of mass is inside the standing feet


def weight_shift(legs: Legs, q: Array, goals: Mapping[str, Array]) -> list[Target]:
    """Targets for all the feet that carry the trunk over those that stay; none if it is there.

    Args:
        q: all the robot's joints now, in rad.
        goals: where links are to go next, in metres in the base frame. Only feet count.

    Raises:
        RefusedError: if the robot would tip over, wherever its trunk is.
    """
    robot, size = legs.robot, legs.home_height
    tips, now = [leg.tip for leg in robot.legs], q[legs.indices]
    feet, moving = legs.fk(now).positions, np.array([tip in goals for tip in tips])
    if not moving.any() or legs.height(feet) < 0.98 * lowest_standing_height(legs):
        return []
    ends = feet.copy()
    ends[moving] = [legs.root_in_body @ goals[tip] for tip in tips if tip in goals]

    def center(points: Array) -> Array:
        return legs.center_of_mass(legs.ik(points, now)[0])

    standing, up = _support(feet, center(feet), size)
    staying = standing & ~moving
    if staying.sum() < 3:
        # With several feet, that is a move of the trunk over them, or else a fall.
        standing, up = _support(ends, center(ends), size)
        if moving.sum() > 1 and _margin(ends[standing], center(ends), up) > _LEAST_MARGIN * size:
            return []
    else:
        way = feet[staying].mean(axis=0) - center(feet)
        way -= up * (way @ up)
        best, best_margin = feet, -np.inf
        for share in np.linspace(0.0, 1.4, 15):  # past 1, since the legs' own mass stays behind
            shifted = feet - share * way
            if not legs.ik(shifted, now)[1]:
                break
            poses = shifted, np.where(moving[:, None], ends, shifted)
            margin = min(_margin(shifted[staying], center(pose), up) for pose in poses)
            if share == 0 and margin > (_MARGIN + _LEAST_MARGIN) / 2 * size:
                return []
            if margin > best_margin:
                best, best_margin = shifted, margin
            if margin > _MARGIN * size:
                break
        if best_margin > _LEAST_MARGIN * size:
            places = best @ legs.root_in_body
            return [] if best is feet else list(map(Target, tips, places))
    names = ", ".join(tip for tip in tips if tip in goals)
    raise RefusedError(
        Outcome.UNREACHABLE,
        f"{robot.name} would tip over: its weight cannot be kept between three standing feet while "
        f"{names} moves; put the other feet down first, or hang it up with base: fixed",
    )


def feet_down(legs: Legs, q: Array) -> Array | None:
    """All the joints `q` (rad), with each raised foot back in its place among those that stand.

    The trunk stays where it is. None unless the robot stands, with a foot in the air.
    """
    now = q[legs.indices]
    feet = legs.fk(now).positions
    if legs.height(feet) < 0.98 * lowest_standing_height(legs):
        return None
    standing = _support(feet, legs.center_of_mass(now), legs.home_height)[0]
    if not 3 <= standing.sum() < legs.count:
        return None
    middle, pattern = feet[standing].mean(axis=0), legs.home_feet - legs.home_feet[standing].mean(0)
    turn = Rotation.align_vectors(feet[standing] - middle, pattern[standing])[0]
    lowered = legs.ik(middle + turn.apply(pattern), legs.home)[0]
    down = q.copy()
    down[legs.indices[~standing]] = lowered[~standing]
    return down


def shift_time(legs: Legs) -> float:
    """Seconds for a weight shift. Any faster, a tall robot would rock on to its outer feet."""
    return 8 * math.sqrt(legs.home_height / GRAVITY)


def _support(feet: Array, center: Array, size: float) -> tuple[NDArray[np.bool_], Array]:
    """Which feet it would stand on, on a level floor, and that floor's normal.

    With a foot raised it could also rest tipped on to that one, so the most upright way counts.
    """
    best, best_rank = (np.zeros(len(feet), bool), np.array([0.0, 0.0, 1.0])), -np.inf
    for a, b, c in combinations(feet, 3):
        up = np.cross(b - a, c - a)
        if abs(up[2]) < 1e-3 * size**2:
            continue
        up /= np.linalg.norm(up) * np.sign(up[2])
        heights = (feet - a) @ up
        standing = heights < _ON_FLOOR * size
        if heights.min() > -_ON_FLOOR * size:
            margin = _margin(feet[standing], center, up)
            if (rank := up[2] if margin > 0 else margin) > best_rank:
                best, best_rank = (standing, up), rank
    return best


def _margin(feet: Array, center: Array, up: Array) -> float:
    """How far `center` is inside the outline of `feet`, seen along `up`; negative outside."""
    axes = np.linalg.svd(up[None])[2][1:]
    try:
        edges = ConvexHull((feet - center) @ axes.T).equations
    except (QhullError, ValueError):  # they are in a line, or too few
        return -np.inf
    return float(-edges[:, 2].max())
