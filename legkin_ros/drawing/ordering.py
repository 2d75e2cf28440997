"""Joining strokes that meet, and ordering them to shorten travel."""

from collections import deque

import numpy as np
from scipy.spatial import KDTree

from legkin_ros.model.transforms import Array

JOIN_DISTANCE = 2e-5  # m: far less than the width of a pen's line


class _Pool:
    """The strokes not yet taken, found by either end."""

    def __init__(self, strokes: list[Array]) -> None:
        self._strokes = strokes
        self._taken = [False] * len(strokes)
        # Ends at one spot share a point of the tree, which many equal points would make slow.
        ends = np.array([stroke[end] for stroke in strokes for end in (0, -1)])
        self._spots, spot_of = np.unique(ends.round(6), axis=0, return_inverse=True)
        self._ends: list[list[int]] = [[] for _ in self._spots]
        for end, spot in reversed(list(enumerate(spot_of.ravel().tolist()))):
            self._ends[spot].append(end)
        self._live = list(range(len(self._spots)))
        self._rebuild()

    def _free_end(self, spot: int) -> int | None:
        ends = self._ends[spot]
        while ends and self._taken[ends[-1] // 2]:
            ends.pop()
        return ends[-1] if ends else None

    def _rebuild(self) -> None:
        self._live = [spot for spot in self._live if self._free_end(spot) is not None]
        self._tree = KDTree(self._spots[self._live])
        self._wasted = 0

    def take(self, index: int) -> Array | None:
        if self._taken[index]:
            return None
        self._taken[index] = True
        return self._strokes[index]

    def take_nearest(self, point: Array, within: float = np.inf) -> Array | None:
        """The stroke with an end nearest to `point`, turned to start there."""
        count = 8
        while self._live:
            for found in self._tree.query(point, count, distance_upper_bound=within)[1].tolist():
                if found == len(self._live):
                    return None
                if (end := self._free_end(self._live[found])) is not None:
                    self._taken[end // 2] = True
                    return self._strokes[end // 2][:: -1 if end % 2 else 1]
            # Rebuilding only once spent points have cost as much keeps the total near linear.
            self._wasted += count
            if self._wasted > len(self._live):
                self._rebuild()
            else:
                count *= 4
        return None


def join(strokes: list[Array]) -> list[Array]:
    """Chain the `strokes` whose ends meet, so that the pen stays down between them."""
    pool = _Pool(strokes)
    joined = []
    for index in range(len(strokes)):
        if (first := pool.take(index)) is None:
            continue
        chain = deque([first])
        while (after := pool.take_nearest(chain[-1][-1], JOIN_DISTANCE)) is not None:
            chain.append(after[1:])
        while (before := pool.take_nearest(chain[0][0], JOIN_DISTANCE)) is not None:
            chain.appendleft(before[:0:-1])
        joined.append(np.concatenate(chain))
    return joined


def travel(strokes: list[Array]) -> float:
    """The distance from the end of each of the `strokes` to the start of the next, summed."""
    ends = np.array([stroke[[0, -1]] for stroke in strokes])
    return float(np.linalg.norm(ends[1:, 0] - ends[:-1, 1], axis=1).sum())


def order(strokes: list[Array]) -> list[Array]:
    """From the first of the `strokes` on to the nearest, unless the given order is shorter."""
    pool = _Pool(strokes)
    ordered = []
    stroke = pool.take(0)
    while stroke is not None:
        ordered.append(stroke)
        stroke = pool.take_nearest(stroke[-1])
    return min(strokes, ordered, key=travel)
