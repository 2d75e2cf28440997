"""What inverse kinematics answers."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from legkin_ros.model.transforms import Array


class Status(IntEnum):
    """How a solve ended."""

    OK = 0
    UNREACHABLE = 1
    JOINT_LIMIT = 2  # reachable but for a limit
    NOT_CONVERGED = 3
    INVALID_TARGET = 4  # a target or seed that is not finite, or a pose that is not rigid


class IkResult(NamedTuple):
    """One solve. `q` is finite and within the limits; after a failure it is the nearest found.

    A tuple, because a frozen dataclass takes longer to make than a leg takes to solve.
    """

    status: Status
    q: Array
    error: float  # m, from the tip at q to the target; infinite for an invalid target
    angle_error: float  # rad; 0 for a position target

    @property
    def ok(self) -> bool:
        """Whether the target was met within the tolerances."""
        return not self.status


@dataclass(frozen=True, eq=False)
class IkBatch:
    """The fields of `IkResult`, with a row for each target."""

    status: NDArray[np.int8]
    q: Array
    error: Array
    angle_error: Array

    @property
    def ok(self) -> NDArray[np.bool_]:
        """For each target, whether it was met within the tolerances."""
        return self.status == Status.OK
