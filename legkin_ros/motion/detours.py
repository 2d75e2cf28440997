"""Any free way from one pose to another: searched for, rounded, and confirmed finely."""

import math
import time
from collections.abc import Iterator, Sequence
from itertools import count, pairwise

import numpy as np
from numpy.typing import NDArray

from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import Array
from legkin_ros.motion.clearance import Clearance
from legkin_ros.motion.corners import Stretch, joined, most_reach, rounding
from legkin_ros.motion.curve import lengths_along
from legkin_ros.motion.search import EDGE_STEP, Free, PathSearch
from legkin_ros.motion.solver import Solver
from legkin_ros.motion.targets import Outcome, RefusedError, Target

TIMEOUT = 5.0  # s of searching
MAX_TIMEOUT = 600.0  # s
# Shortening pulls a path against the obstacles, so it would graze them between the poses checked.
MARGIN = 0.002  # m
FINE_STEP = 0.005  # rad between the poses at which a path is confirmed, with half the margin

_WIDEST, _TIGHTEST = 0.4, 0.02  # rad from a corner at which its rounding begins
_MOST_GOALS, _MOST_SEEDS = 8, 64
_STEPS_OUT, _WAYS_OUT = (0.05, 0.1, 0.2, 0.4), 50  # rad, and the directions tried for each


def check_search(timeout: float, seed: int) -> None:
    """Raise `LegkinError` unless a search can be given `timeout` seconds and this `seed`."""
    if not 0 < timeout <= MAX_TIMEOUT:
        raise LegkinError(f"a timeout must be over 0 and at most {MAX_TIMEOUT:g} s, not {timeout}")
    if not (isinstance(seed, int | np.integer) and seed >= 0):
        raise LegkinError(f"a seed must be a whole number of 0 or more, not {seed!r}")


class Detours:
    """Poses hold all the joints of the `solver`'s robot, and `clearance` judges them."""

    def __init__(self, solver: Solver, clearance: Clearance) -> None:
        self._solver, self._clearance = solver, clearance

    def goals(self, start: Array, targets: Sequence[Target]) -> list[Array]:
        """Poses that reach the `targets`, nearest to `start` first: free ones, if there are any.

        Raises:
            RefusedError: if the targets cannot be reached.
        """
        solver = self._solver
        nearest = solver.solve(targets, start)
        if nearest.status:
            raise RefusedError(nearest.status, nearest.message)
        indices = np.array([solver.robot.index(name) for name in nearest.joint_names])
        first = solver.with_joints(start, nearest.joint_names, nearest.q)
        found = [] if self._clearance.pair(first) else [first]
        if found and self._straight(start, first):
            return found
        # Seeds ever farther from the start, so that joints to spare move no more than they must.
        lower, upper = self._bounds(indices, [start])
        seeds = np.random.default_rng(0).uniform(lower, upper, (_MOST_SEEDS, len(start)))
        for share, seed in zip(np.linspace(0.2, 1.0, _MOST_SEEDS), seeds, strict=True):
            other = solver.solve(targets, start + share * (seed - start))
            pose = solver.with_joints(start, other.joint_names, other.q)
            new = all(np.abs((pose - known) / solver.units).max() > 0.1 for known in found)
            if not other.status and new and not self._clearance.pair(pose):
                found.append(pose)
        found.sort(key=lambda pose: float(np.linalg.norm((pose - start) / solver.units)))
        return found[:_MOST_GOALS] or [first]

    def corners(
        self,
        start: Array,
        goals: Sequence[Array],
        indices: NDArray[np.intp],
        timeout: float = TIMEOUT,
        seed: int = 0,
    ) -> Iterator[Array]:
        """The corners of confirmed paths to one of `goals`, one path after another.

        Only the joints at `indices` move. The same `seed` gives the same paths.

        Raises:
            RefusedError: if the start or the goal collides, or once `timeout` seconds are over.
        """
        deadline = time.monotonic() + timeout
        for where, pose in (("start", start), ("goal", goals[0])):
            if pair := self._clearance.pair(pose):
                mend = "; move straight out of it first, or go home" * (where == "start")
                raise RefusedError(
                    Outcome.COLLISION, f"the {where} collides: {pair[0]} overlaps {pair[1]}{mend}"
                )
        bounds, units = self._bounds(indices, [start, *goals]), self._solver.units
        roomy, free = (
            self._clearance.with_margin(m, [start, *goals]) for m in (MARGIN, MARGIN / 2)
        )
        for attempt in count():
            step = max(EDGE_STEP / 2**attempt, FINE_STEP)
            coarse = PathSearch(roomy, bounds, units, seed + attempt, step)
            path = coarse.find(start, goals, deadline)
            if path is not None:
                # An edge that has stepped over something thin gets a detour of its own.
                fine = PathSearch(free, bounds, units, seed + attempt, FINE_STEP)
                half = (time.monotonic() + deadline) / 2  # the rest is for starting afresh
                ways = [fine.find(first, [last], half) for first, last in pairwise(path)]
                if len(found := [way[1:] for way in ways if way is not None]) == len(ways):
                    yield np.vstack([start, *found])
            if time.monotonic() >= deadline:
                break
        raise RefusedError(
            Outcome.NO_PATH,
            f"no free path was found in {timeout:g} s; there may be none, or it may need longer",
        )

    def way_out(self, start: Array, indices: NDArray[np.intp]) -> Array | None:
        """A free pose that a short line from `start` reaches without going deeper into anything.

        Only the joints at `indices` move. It is `start` if that is free, and None if none is found.
        """
        if not self._clearance.pair(start):
            return start
        bounds, units = self._bounds(indices, [start]), self._solver.units
        line = PathSearch(self._clearance.with_margin(0.0, [start]), bounds, units, 0, FINE_STEP)
        roomy = self._clearance.with_margin(MARGIN, [])
        ways = np.zeros((_WAYS_OUT, len(start)))
        ways[:, indices] = np.random.default_rng(0).normal(size=(_WAYS_OUT, len(indices)))
        ways *= units / np.linalg.norm(ways, axis=1, keepdims=True)
        ends = [np.clip(start + step * way, *bounds) for step in _STEPS_OUT for way in ways]
        for free in (roomy, self._clearance.with_margin(0.0, [])):
            for end in ends:
                if free(end) and line.passable(start, end):
                    return end
        return None

    def rounded(self, corners: Array) -> list[Array]:
        """The path through `corners`, each rounded as widely as is free, in parts rest to rest."""
        units = self._solver.units
        free = self._clearance.with_margin(MARGIN / 2, [corners[0], corners[-1]])
        edges = [np.array(edge) for edge in pairwise(corners)]
        stretches = [Stretch(lengths_along(edge, units), edge) for edge in edges]
        reaches = [_free_reach(*pair, units, free) for pair in pairwise(stretches)]
        return joined(stretches, reaches, units)

    def _straight(self, start: Array, goal: Array) -> bool:
        free = self._clearance.with_margin(MARGIN, [start, goal])
        return PathSearch(free, np.array([start, goal]), self._solver.units, 0).passable(
            start, goal
        )

    def _bounds(self, indices: NDArray[np.intp], poses: Sequence[Array]) -> Array:
        """Where to sample: a joint with no limits, within half a turn of these poses."""
        robot, span = self._solver.robot, math.pi * self._solver.units
        lower = np.where(np.isfinite(robot.lower), robot.lower, np.min(poses, axis=0) - span)
        upper = np.where(np.isfinite(robot.upper), robot.upper, np.max(poses, axis=0) + span)
        bounds = np.array([poses[0], poses[0]])
        bounds[:, indices] = lower[indices], upper[indices]
        return bounds


def _free_reach(before: Stretch, after: Stretch, units: Array, free: Free) -> float:
    reach = min(most_reach(before, after), _WIDEST)
    while reach >= _TIGHTEST:
        if all(map(free, rounding(before, after, reach, units))):
            return reach
        reach /= 2
    return 0.0
