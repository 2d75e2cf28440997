"""Where a tip really went during a move."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from legkin_ros.control.plant import State
from legkin_ros.model.transforms import Array

SETTLING = 0.5  # s after the move's end, at which its error is taken
_MOST_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Recording:
    """A row for each reading."""

    times: Array  # s from the start
    joints: Array  # (rows, all the robot's joints)
    poses: Array  # (rows, 4, 4), of the tip in the base frame

    @property
    def points(self) -> Array:
        """The tip's positions, in metres."""
        return self.poses[:, :3, 3]


class Recorder:
    """Listens to readings from the time `start` on. `locate` gives the tip's pose at each."""

    def __init__(self, start: float, locate: Callable[[State], Array]) -> None:
        self.start, self._locate = start, locate
        self._rows: list[tuple[float, Array, Array]] = []
        self._gap, self._due = 0.0, -math.inf

    def __call__(self, state: State) -> None:
        if state.time >= self._due:
            self._due = state.time + self._gap
            self._rows.append((state.time - self.start, state.position.copy(), self._locate(state)))
        if len(self._rows) > _MOST_ROWS:  # a long move is recorded more thinly
            self._rows, self._gap = self._rows[::2], 2 * (state.time - self.start) / _MOST_ROWS

    def recording(self) -> Recording:
        """All the readings so far."""
        return Recording(*map(np.array, zip(*self._rows, strict=True)))
