"""What the pen really did, beside what it should have done."""

import math
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from legkin_ros.drawing.plan import Plan
from legkin_ros.model.transforms import Array

_BATCH = 50_000  # readings at a time, which bounds the memory for their poses


@dataclass(frozen=True, eq=False)
class Ink:
    """A row for each reading from the pen's first touch to its last."""

    times: Array  # s since the first touch
    pen: Array  # (n, 3), in the base frame
    goals: Array
    down: NDArray[np.bool_]

    @cached_property
    def errors(self) -> Array:
        """The distance from the goal of that instant, for each reading with the pen down."""
        return np.linalg.norm(self.pen - self.goals, axis=1)[self.down]

    @property
    def rms_error(self) -> float | None:
        return float(np.sqrt(np.mean(self.errors**2))) if len(self.errors) else None

    @property
    def max_error(self) -> float | None:
        return float(self.errors.max()) if len(self.errors) else None


class InkRecorder:
    """Takes readings cheaply, so that it can sit in a control loop.

    `count`, `duration` and the errors cover all that has been taken from it so far.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._values = array("d")
        self._squares = 0.0
        self.count, self.duration, self.max_error = 0, 0.0, 0.0

    @property
    def rms_error(self) -> float:
        return math.sqrt(self._squares / max(self.count, 1))

    def add(self, time: float, q: Array) -> None:
        """A reading of all the robot's joints, at a time of the plan."""
        self._add(time, q[self._plan.arm.indices])

    def add_named(self, time: float, positions: Mapping[str, float]) -> None:
        """As `add`. A reading that lacks one of the arm's joints is someone else's."""
        q = [positions.get(name, math.nan) for name in self._plan.arm.joint_names]
        if all(abs(value) < 1e6 for value in q):
            self._add(time, q)

    def _add(self, time: float, q: Iterable[float]) -> None:
        if self._plan.begin <= time <= self._plan.end:
            self._values.append(time)
            self._values.extend(q)

    def take(self) -> Ink:
        """The readings since the last call, which are then forgotten."""
        plan, values, self._values = self._plan, self._values, array("d")
        rows = np.frombuffer(values).reshape(-1, 1 + len(plan.arm.joint_names))
        batches = np.split(rows[:, 1:], range(_BATCH, len(rows), _BATCH))
        pen = np.concatenate([plan.arm.pen_positions(batch) for batch in batches])
        times = rows[:, 0]
        ink = Ink(times - plan.begin, pen, plan.goals(times), plan.inked(times))
        self.count += len(ink.errors)
        self._squares += float(ink.errors @ ink.errors)
        self.max_error = float(ink.errors.max(initial=self.max_error))
        self.duration = float(ink.times.max(initial=self.duration))
        return ink
