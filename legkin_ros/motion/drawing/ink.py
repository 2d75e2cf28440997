"""What the pen really did, beside what it should have done."""

from array import array
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from legkin_ros.model.transforms import Array
from legkin_ros.motion.drawing.plan import Plan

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
    """Takes readings cheaply, so that it can sit in a control loop."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._width = 1 + len(plan.arm.joint_names)
        self._values = array("d")

    def add(self, time: float, q: Array) -> None:
        """A reading of all the robot's joints, at a time of the plan."""
        if self._plan.begin <= time <= self._plan.end:
            self._values.append(time)
            self._values.extend(q[self._plan.arm.indices])

    def ink(self, at_most: int | None = None) -> Ink:
        """The readings so far, or `at_most` of them, evenly spread."""
        plan, rows = self._plan, np.frombuffer(self._values).reshape(-1, self._width)
        rows = rows[:: len(rows) // at_most + 1 if at_most else 1].copy()
        batches = np.split(rows[:, 1:], range(_BATCH, len(rows), _BATCH))
        pen = np.concatenate([plan.arm.pen_positions(batch) for batch in batches])
        times = rows[:, 0]
        return Ink(times - plan.begin, pen, plan.goals(times), plan.inked(times))
