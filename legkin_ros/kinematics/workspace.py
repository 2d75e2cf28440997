"""Where a chain's tip can go: its reach, a cloud of its positions, and a cut through them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import KDTree

from legkin_ros.errors import LegkinError
from legkin_ros.kinematics.chain import Chain
from legkin_ros.model.parts import Joint
from legkin_ros.model.transforms import Array

SAMPLES = 100_000
_STARTS = 8  # of the search for each extreme
_CELLS = 160  # across a section
_NEAR_CLOUD = 0.05  # of a section's width; farther from every sample than this is out of reach


@dataclass(frozen=True)
class ReachRange:
    """The least and greatest distance (m) of the tip from a joint's origin, within the limits."""

    joint: str
    least: float
    greatest: float


@dataclass(frozen=True, eq=False)
class CrossSection:
    """Which points of a grid the tip can reach, to within half a cell."""

    axes: Array  # rows: right, up and the plane's normal, in the base's frame
    right: Array  # the grid's coordinates along the first
    up: Array  # and along the second
    depth: float  # the plane's, along the third
    reachable: np.ndarray  # [up, right]


def cloud(chain: Chain) -> Array:
    """The tip's positions for `SAMPLES` random joint positions."""
    return chain.fk(chain.sample(SAMPLES))[:, :3, 3]


def reach(chain: Chain) -> ReachRange:
    """Measured from the shoulder: the first joint, or the second if the first only swings it."""
    joint = _shoulder(chain)
    limb = Chain(chain.robot, chain.tip, joint.parent)
    origin = joint.origin[:3, 3]
    q = limb.sample(4096)
    order = np.argsort(np.linalg.norm(limb.fk(q)[:, :3, 3] - origin, axis=1))

    def squared(joints: Array, sign: float) -> tuple[float, Array]:
        offset = (limb.fk(joints)[:3, 3] - origin) / limb.size
        slope = 2 * offset @ limb.jacobian(joints)[:3] / limb.size
        return sign * float(offset @ offset), sign * slope

    def extreme(starts: Array, sign: float) -> float:
        bounds = np.column_stack([limb.lower, limb.upper])
        ends = [
            minimize(squared, start, (sign,), jac=True, bounds=bounds, tol=1e-14).fun
            for start in starts
        ]
        return limb.size * float(np.sqrt(abs(min(ends))))

    return ReachRange(
        joint.name, extreme(q[order[:_STARTS]], 1.0), extreme(q[order[-_STARTS:]], -1.0)
    )


def section(chain: Chain, progress: Callable[[float], None] = lambda _: None) -> CrossSection:
    """The cut through the tip's home position, square to the shoulder's axis, found by IK.

    `progress` is called with the share of the work on `chain` that is done.
    """
    joint = _shoulder(chain)
    frames = chain.frames(chain.home)
    axes = _view(frames[chain.link_names.index(joint.child), :3, :3] @ joint.axis)
    depth = float(axes[2] @ frames[-1, :3, 3])

    points = cloud(chain)
    flat = points @ axes[:2].T
    middle = (flat.min(axis=0) + flat.max(axis=0)) / 2
    width = 1.06 * max(np.ptp(flat, axis=0).max(), 1e-3)
    right, up = middle[:, None] + np.linspace(-width / 2, width / 2, _CELLS)
    grid = np.stack(np.broadcast_arrays(right, up[:, None], depth), axis=-1) @ axes

    # A numeric solver is slow to give up, so only cells near the cloud are tried, from there.
    gaps, nearest = KDTree(points).query(grid, distance_upper_bound=_NEAR_CLOUD * width)
    seeds = chain.sample(SAMPLES)
    coarse = Chain(chain.robot, chain.tip, chain.base, tolerance=width / _CELLS / 2)
    reachable = np.isfinite(gaps)
    for row, near in enumerate(reachable.copy()):
        reachable[row, near] = coarse.ik_batch(grid[row, near], seeds[nearest[row, near]]).ok
        progress((row + 1) / _CELLS)
    return CrossSection(axes, right, up, depth, reachable)


def _shoulder(chain: Chain) -> Joint:
    moving = [joint for joint in chain.robot.path(chain.tip, chain.base) if joint.moves]
    if not moving:
        raise LegkinError(f"{chain.robot.name}: no joint moves {chain.tip!r}")
    for joint in moving:
        driver = chain.robot.joints[joint.mimic.joint] if joint.mimic else joint
        if joint.type == "prismatic" and np.isinf(driver.upper - driver.lower):
            raise LegkinError(f"joint {driver.name!r} slides without end; give it lower and upper")
    if len(moving) < 3 or "prismatic" in (moving[0].type, moving[1].type):
        return moving[0]
    frames = dict(zip(chain.link_names, chain.frames(chain.home), strict=True))
    first, second = (frames[joint.child][:3, :3] @ joint.axis for joint in moving[:2])
    return moving[0] if abs(first @ second) > 0.99 else moving[1]


def _view(normal: Array) -> Array:
    """Right, up and normal, as like x and z as can be, or x and y when looking down."""
    up = np.eye(3)[1 if abs(normal[2]) > 0.9 else 2]
    up = up - normal * (normal @ up)
    up /= np.linalg.norm(up)
    right = np.cross(up, normal)
    right, normal = (v * np.sign(v[np.abs(v).argmax()]) for v in (right, normal))
    return np.array([right, up, normal])
