"""How far a leg's knee is from straight, where it could bend either way."""

import math
from dataclasses import dataclass

import numpy as np

from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

MARGIN = 0.05  # rad from straight, which a move may leave but never enter
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Knee:
    """A leg's last hinge."""

    name: str
    straight: float  # the position at which the calf continues the thigh

    def first_straightening(self, positions: Array) -> int | None:
        """The first of these positions that enters the margin, or turns back or over within it."""
        bend = (positions - self.straight + math.pi) % math.tau - math.pi
        size = np.abs(bend)
        if size.min() >= MARGIN:
            return None
        wrong = size < np.minimum(np.maximum.accumulate(size), MARGIN) - _ROUNDING
        if _ROUNDING < size[0] < MARGIN:
            wrong |= (bend * bend[0] < 0) & (size < MARGIN)
        return int(wrong.argmax()) if wrong.any() else None


def find_knees(robot: Robot) -> dict[str, Knee]:
    """The knee of each leg, by its joint's name."""
    poses, knees = robot.link_poses(robot.home_q), {}
    for leg in robot.legs:
        hip, knee = (robot.joints[name] for name in leg.joints[-2:])
        at_knee = poses[knee.child]
        axis = at_knee[:3, :3] @ knee.axis
        thigh = np.cross(axis, (at_knee - poses[hip.child])[:3, 3])
        calf = np.cross(axis, (poses[leg.tip] - at_knee)[:3, 3])
        bend = math.atan2(np.cross(thigh, calf) @ axis, thigh @ calf)
        knees[knee.name] = Knee(knee.name, float(robot.home_q[robot.index(knee.name)]) - bend)
    return knees
