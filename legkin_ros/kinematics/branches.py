"""Listing every branch of the solutions for one target."""

import math
from collections.abc import Callable

import numpy as np

from legkin_ros.kinematics.compiled import CompiledChain
from legkin_ros.kinematics.kernels.forward import jacobians_kernel, poses_kernel
from legkin_ros.kinematics.kernels.records import (
    ANGLE_WEIGHT,
    DIRECTION,
    MAX_BRANCHES,
    OK,
    PITCH,
    POSES,
    POSITIONS,
)
from legkin_ros.kinematics.kernels.solve import EVERY_BRANCH
from legkin_ros.model.transforms import Array

_STARTS = 256


def all_branches(
    chain: CompiledChain, kind: int, goal: Array, seed: Array, sample: Callable[[int], Array]
) -> Array:
    """A row of joints for each branch that meets a `goal` of this `kind`, nearest `seed` first.

    `sample` gives as many joint positions within the limits as it is asked for.
    """
    rows = np.empty((MAX_BRANCHES, len(seed)))
    rows = rows[: chain.solve(goal, seed, rows, np.empty(0), kind | EVERY_BRANCH)[3]]
    closed = chain.closed(kind)
    complete = closed and (kind >= DIRECTION or not chain.models["flaw"][0])
    if (
        len(rows)
        and len(seed)
        and not complete
        and _least_gain(chain, kind, sample(8)).max() > 1e-4
    ):
        rows = np.vstack([rows, _searched(chain, kind, goal, seed, sample(_STARTS))])
    branches = []
    while len(rows):
        moves = abs(rows - seed)
        nearest = int(np.argmin(moves.max(1, initial=0) + 1e-10 * moves.sum(1)))
        branch, rows = rows[nearest], np.delete(rows, nearest, axis=0)
        branches.append(branch)
        gaps = rows - branch
        gaps -= math.tau * np.round(gaps / math.tau) * chain.models["periodic"][0, : len(seed)]
        apart = abs(gaps).max(1, initial=0) > 1e-5
        if not closed:  # near a singularity, all of a long valley is within the tolerance
            poses = _poses(chain, np.vstack([branch, branch + gaps / 2]))
            first = {POSITIONS: 3, POSES: 0}.get(kind, 2)  # of the columns that the target sets
            miss = abs(poses[1:] - poses[0])[..., first:].max(axis=(1, 2), initial=0)
            apart &= miss > 3 * chain.models["tolerances"][0, kind].max()
        rows = rows[apart]
    return np.array(branches).reshape(len(branches), len(seed))


def _searched(chain: CompiledChain, kind: int, goal: Array, seed: Array, starts: Array) -> Array:
    """Solutions from many starts. Of those in a continuum, only the nearest to `seed`."""
    rows, reports = np.empty_like(starts), np.empty((len(starts), 3))
    chain.solve(np.tile(goal.ravel(), len(starts)), starts, rows, reports, kind)
    rows = _nearest_turns(chain, rows[reports[:, 0] == OK], seed)
    rows = rows[np.argsort(np.linalg.norm(rows - seed, axis=1))]
    singular = _least_gain(chain, kind, rows) < 1e-5
    return rows[~singular | (np.cumsum(singular) == 1)]


def _poses(chain: CompiledChain, q: Array) -> Array:
    poses = np.empty((4 * len(q), 4))
    poses_kernel()(chain.models, q.ravel(), poses)
    return poses.reshape(len(q), 4, 4)


def _least_gain(chain: CompiledChain, kind: int, q: Array) -> Array:
    """For each row of `q`: how little a motion of the joints can change what the target sets."""
    n = q.shape[1]
    jacobians = np.empty((len(q), 6, n))
    jacobians_kernel()(chain.models, q.ravel(), jacobians.reshape(-1, n))
    linear, angular = jacobians[:, :3] / chain.size, ANGLE_WEIGHT * jacobians[:, 3:]
    if kind == POSITIONS:
        angular = 0 * angular
    elif kind == PITCH:
        angular = angular[:, None, :, 1] @ angular
    elif kind == DIRECTION:
        angular = _poses(chain, q)[:, :3, :2].transpose(0, 2, 1) @ angular
    rows = np.concatenate([linear, angular, np.zeros((len(q), n, n))], axis=1)
    return np.linalg.svd(rows * chain.models["unit"][0, :n], compute_uv=False)[:, -1]


def _nearest_turns(chain: CompiledChain, q: Array, near: Array) -> Array:
    lower, upper, periodic = (
        chain.models[k][0, : len(near)] for k in ("lower", "upper", "periodic")
    )
    # The slack keeps a joint that is on its limit from being rounded a whole turn away.
    least, most = np.ceil((lower - q) / math.tau - 1e-13), np.floor((upper - q) / math.tau + 1e-13)
    turns = np.clip(np.round((near - q) / math.tau), least, most)
    return np.clip(q + math.tau * turns * periodic, lower, upper)
