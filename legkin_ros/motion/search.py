"""A way round obstacles in joint space: RRT-Connect, then shortcuts."""

import math
import time
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from legkin_ros.model.transforms import Array

EDGE_STEP = 1 / 32  # rad between the poses at which an edge is checked
_REACH = 1.0  # rad, the longest edge of a tree
_FIRST_GOAL_ONLY = 200  # rounds, after which the other goals will do
_SHORTCUTS = 60
_PULLS, _PULLED_SHARE = 10, 0.3  # tries for each corner, and the share of the joints in each
_WORTHWHILE = 0.005  # of the path's length, that a shortcut must save

Free = Callable[[Array], bool]


class PathSearch:
    """The same `seed` finds the same path.

    Args:
        free: whether a pose, of all the joints, may be taken.
        bounds: the rows of least and greatest positions; equal for a joint that stays still.
        units: for each joint, the step that counts as much as one radian.
        seed: of the random samples.
        step: rad between the poses at which an edge is checked.
    """

    def __init__(
        self, free: Free, bounds: Array, units: Array, seed: int, step: float = EDGE_STEP
    ) -> None:
        self._free, (self._lower, self._upper), self._step = free, bounds, step
        self._weights = 1 / units**2
        self._random = np.random.default_rng(seed)

    def find(self, start: Array, goals: Sequence[Array], deadline: float) -> Array | None:
        """The corners of a short path to one of `goals`, for choice the first; all must be free.

        None if there is none by `deadline`, on the clock of `time.monotonic`.
        """
        if self.passable(start, goals[0]):
            return np.array([start, goals[0]])
        path = self._connect(start, goals, deadline)
        return None if path is None else self._shortened(path)

    def passable(self, first: Array, last: Array) -> bool:
        """Whether the straight line between two poses is free. They are not checked themselves."""
        way = last - first
        count = int(math.sqrt((way * way).dot(self._weights)) / self._step) + 1
        return all(map(self._free, first + _bisecting(count) * way))

    def _connect(self, start: Array, goals: Sequence[Array], deadline: float) -> list[Array] | None:
        out, back = _SearchTree(start, self._weights), _SearchTree(goals[0], self._weights)
        rounds = 0
        while time.monotonic() < deadline:
            for sample in self._random.uniform(self._lower, self._upper, (50, len(start))):
                grower, other = (out, back) if len(out) <= len(back) else (back, out)
                new = self._extend(grower, sample)
                if new is not None and (met := self._reach(other, grower.poses[new])) is not None:
                    path = grower.branch(new)[::-1] + other.branch(met)
                    return path if grower is out else path[::-1]
            rounds += 50
            if rounds == _FIRST_GOAL_ONLY:
                for goal in goals[1:]:
                    back.add(goal, -1)
        return None

    def _extend(self, tree: "_SearchTree", sample: Array) -> int | None:
        """Grow one edge towards `sample`, and return the new node."""
        near, distance = tree.nearest(sample)
        first = tree.poses[near]
        last = sample if distance <= _REACH else first + (sample - first) * (_REACH / distance)
        return tree.add(last, near) if self._free(last) and self.passable(first, last) else None

    def _reach(self, tree: "_SearchTree", pose: Array) -> int | None:
        """Grow straight towards the free `pose`, and return the node that it can be joined to."""
        node, distance = tree.nearest(pose)
        first, edges = tree.poses[node], int(distance / _REACH) + 1
        step = (pose - first) / edges
        for _ in range(edges - 1):
            last = first + step
            if not (self._free(last) and self.passable(first, last)):
                return None
            first, node = last, tree.add(last, node)
        return node if self.passable(first, pose) else None

    def _shortened(self, path: list[Array]) -> Array:
        path = self._without_detours(path)
        along = self._along(path)
        for low, high in np.sort(self._random.random((_SHORTCUTS, 2))).tolist():
            low, high = low * along[-1], high * along[-1]
            (i, first), (j, last) = _point_at(path, along, low), _point_at(path, along, high)
            saved = high - low - self._distance(first, last)
            if (
                saved > _WORTHWHILE * along[-1]
                and self.passable(first, last)
                and self._free(first)
                and self._free(last)
            ):
                path = [*path[: i + 1], first, last, *path[j + 1 :]]
                along = self._along(path)
        return self._tightened(np.array(self._without_detours(path)))

    def _tightened(self, path: Array) -> Array:
        """Pull corners in by a few joints at a time, which an obstacle often leaves free."""
        corners = self._random.integers(1, max(len(path) - 1, 2), _PULLS * (len(path) - 2))
        chosen = self._random.random((len(corners), path.shape[1])) < _PULLED_SHARE
        for i, joints in zip(corners.tolist(), chosen, strict=True):
            before, corner, after = path[i - 1 : i + 2]
            first, second = self._distance(before, corner), self._distance(corner, after)
            straight = before + (after - before) * (first / (first + second or 1.0))
            pulled = np.where(joints, straight, corner)
            saved = first + second - self._distance(before, pulled) - self._distance(pulled, after)
            if (
                saved > _WORTHWHILE * self._distance(path[0], path[-1])
                and self._free(pulled)
                and self.passable(before, pulled)
                and self.passable(pulled, after)
            ):
                path[i] = pulled
        return path

    def _distance(self, first: Array, last: Array) -> float:
        way = last - first
        return math.sqrt((way * way).dot(self._weights))

    def _without_detours(self, path: list[Array]) -> list[Array]:
        """From each corner straight to the farthest that it can see."""
        kept, end = [0], len(path) - 1
        while (i := kept[-1]) < end:
            # The whole way is known to be blocked.
            farther = range(end - (i == 0), i + 1, -1)
            kept.append(next((j for j in farther if self.passable(path[i], path[j])), i + 1))
        return [path[i] for i in kept]

    def _along(self, path: list[Array]) -> list[float]:
        return [0.0, *np.cumsum(np.sqrt((np.diff(path, axis=0) ** 2).dot(self._weights))).tolist()]


class _SearchTree:
    def __init__(self, root: Array, weights: Array) -> None:
        self.poses, self._weights = np.empty((64, len(root))), weights
        self._parents: list[int] = []
        self.add(root, -1)

    def __len__(self) -> int:
        return len(self._parents)

    def add(self, pose: Array, parent: int) -> int:
        node = len(self._parents)
        if node == len(self.poses):
            self.poses = np.vstack([self.poses, self.poses])
        self.poses[node] = pose
        self._parents.append(parent)
        return node

    def nearest(self, pose: Array) -> tuple[int, float]:
        gaps = self.poses[: len(self._parents)] - pose
        squares = (gaps * gaps).dot(self._weights)
        node = int(squares.argmin())
        return node, math.sqrt(squares[node])

    def branch(self, node: int) -> list[Array]:
        """The poses from `node` back to its root."""
        poses = []
        while node >= 0:
            poses.append(self.poses[node])
            node = self._parents[node]
        return poses


@lru_cache(maxsize=4096)
def _bisecting(count: int) -> Array:
    """A column of the fractions between `count` equal steps, coarse to fine, to hit early."""
    steps = np.arange(1, count)
    return steps[np.argsort(-(steps & -steps), kind="stable"), None] / count


def _point_at(path: list[Array], along: list[float], distance: float) -> tuple[int, Array]:
    """The edge that is `distance` along the path, and the pose there."""
    i = min(bisect_right(along, distance), len(path) - 1) - 1
    share = (distance - along[i]) / (along[i + 1] - along[i] or 1.0)
    return i, path[i] + share * (path[i + 1] - path[i])
