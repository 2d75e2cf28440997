"""Inertias that were copied to a mirrored part without changing the signs of their products."""

from collections.abc import Iterator

import numpy as np

from legkin_ros.checks.corners import END_PAIRS, SIDE_PAIRS, like_links, zero_poses
from legkin_ros.checks.finding import Finding
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

_NAMES = {(0, 1): "ixy", (0, 2): "ixz", (1, 2): "iyz"}
_ON_THE_PLANE = 1e-5  # m


def product_findings(robot: Robot) -> Iterator[Finding]:
    """The mirrored parts of `robot` whose products of inertia are not mirrored."""
    poses = zero_poses(robot)
    for names in like_links(robot):
        inertials = [inertial for name in names if (inertial := robot.links[name].inertial)]
        if len(inertials) < 4:
            continue
        turns = np.array([poses[name][:3, :3] for name in names])
        centers = np.einsum("nij,nj->ni", turns, [inertial.center for inertial in inertials])
        tensors = turns @ [inertial.inertia for inertial in inertials] @ turns.transpose(0, 2, 1)
        named: set[int] = set()
        for across, pairs in (1, SIDE_PAIRS), (0, END_PAIRS):
            for pair in pairs:
                if named & set(pair) or not _copied(centers[[*pair]], tensors[[*pair]], across):
                    continue
                odd, other = _odd_one_first(centers, tensors, pair)
                named.add(odd)
                normal = int(np.abs(turns[odd][across]).argmax())
                products = " and ".join(name for axes, name in _NAMES.items() if normal in axes)
                message = f"is the mirror image of {names[other]}, yet has its products of inertia"
                mend = f"change the signs of {products} in one of the two"
                yield Finding("warning", "inertia-not-mirrored", names[odd], message, mend)


def _copied(centers: Array, tensors: Array, across: int) -> bool:
    """Whether two parts are mirror images across an axis, but for their products."""
    mirror = np.where(np.arange(3) == across, -1.0, 1.0)
    first, second = tensors
    wrong = np.abs(first * np.outer(mirror, mirror) - second).max()
    if np.abs(first - second).max() > 0.1 * wrong:
        return False
    offsets = centers[:, across]
    if np.abs(offsets).max() > _ON_THE_PLANE:
        # One part that is used on both sides has its centre of mass on the same side in both.
        return bool(offsets.prod() < 0 and wrong > 1e-4 * np.abs(first).max())
    return bool(across == 1 and wrong > 1e-2 * np.abs(first).max())


def _odd_one_first(centers: Array, tensors: Array, pair: tuple[int, int]) -> list[int]:
    """Of the pair, the one less like the other two legs' parts; in a tie, the right or rear one."""
    sides = np.array([(1, side, 1) for side in (1, -1, 1, -1)])
    signs = np.where(np.abs(centers) > _ON_THE_PLANE, np.sign(centers), sides)
    # Mirroring changes the sign of a product and of the centre together, so it leaves these be.
    unmirrored = tensors * signs[:, :, None] * signs[:, None, :]
    usual = np.delete(unmirrored, pair, axis=0).mean(axis=0)
    first, second = (np.abs(unmirrored[corner] - usual).sum() for corner in pair)
    return list(pair) if first > 1.5 * second else list(pair[::-1])
