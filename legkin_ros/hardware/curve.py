"""A hobby servo's measured curve, between the angle that it is told and where its joint goes."""

from bisect import bisect
from collections.abc import Sequence

from legkin_ros.errors import LegkinError
from legkin_ros.model.profile.calibration_file import Curve, JointCalibration
from legkin_ros.model.robot import Robot


class MeasuredCurve:
    """Straight between its `points`, and straight on past the first and the last.

    Args:
        points: rows of a servo's angle in rad, rising, and its joint's position in rad or m.
    """

    def __init__(self, points: Curve) -> None:
        self._by_angle = tuple(zip(*points, strict=True))
        self._by_position = tuple(zip(*sorted((p, a) for a, p in points), strict=True))

    def position(self, angle: float) -> float:
        """Where the joint goes when its servo is told this `angle`."""
        return _along(angle, *self._by_angle)

    def angle(self, position: float) -> float:
        """What to tell the servo, for the joint to go to this `position`."""
        return _along(position, *self._by_position)


def measured_curve(robot: Robot, joint: str, protocol: str) -> MeasuredCurve | None:
    """The curve in `robot`'s calibration for the named `joint`, whose bus speaks `protocol`."""
    points = robot.calibration.joints.get(joint, JointCalibration()).curve
    if points and protocol != "text":
        raise LegkinError(
            f"the calibration has a hobby servo's curve for {joint}, which is now on a {protocol} "
            "bus; run `legkin calibrate joints` for its new servo"
        )
    return MeasuredCurve(points) if points else None


def _along(x: float, xs: Sequence[float], ys: Sequence[float]) -> float:
    i = bisect(xs, x, 1, len(xs) - 1)
    return ys[i - 1] + (x - xs[i - 1]) * (ys[i] - ys[i - 1]) / (xs[i] - xs[i - 1])
