"""The sheet of paper in space."""

from dataclasses import dataclass

import numpy as np

from legkin_ros.errors import LegkinError
from legkin_ros.model.profile.paper import Paper
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array


def paper_of(robot: Robot) -> Paper:
    """The paper in the profile of `robot`, at the place where its calibration found it."""
    if robot.profile.paper is None:
        raise LegkinError(
            f"{robot.name} has no paper to draw on; its profile needs a line such as "
            "`paper: {center: [0.3, 0.1], size: [0.2, 0.2]}`"
        )
    found = robot.calibration.paper
    return robot.profile.paper.model_copy(
        update=found.model_dump(exclude_none=True) if found else {}
    )


@dataclass(frozen=True, eq=False)
class Sheet:
    """Paper coordinates are x and y along its edges, and the height above it, in metres.

    Its middle has the x and y that it has in the base frame, so on level paper that is not
    turned they are the base frame's own.
    """

    pose: Array  # 4×4 of its middle in the base frame; z is its normal, towards the pen
    size: tuple[float, float]

    @property
    def normal(self) -> Array:
        """The unit vector out of the side that is drawn on, in the base frame."""
        return self.pose[:3, 2]

    @property
    def middle(self) -> Array:
        """In paper coordinates."""
        return np.append(self.pose[:2, 3], 0.0)

    def to_base(self, points: Array) -> Array:
        """`points` (..., 3) in paper coordinates, or (..., 2) on the paper, in the base frame."""
        count = points.shape[-1]
        return (points - self.middle[:count]) @ self.pose[:3, :count].T + self.pose[:3, 3]

    def from_base(self, points: Array) -> Array:
        """`points` (..., 3) of the base frame in paper coordinates."""
        return (points - self.pose[:3, 3]) @ self.pose[:3, :3] + self.middle

    def grid(self, count: int) -> Array:
        """`count` × `count` points (x, y) from edge to edge."""
        x, y = np.meshgrid(*[np.linspace(-0.5, 0.5, count)] * 2)
        return self.middle[:2] + np.column_stack([x.ravel(), y.ravel()]) * self.size
