"""What a trajectory must pass before the follower takes it, and its slowing to the limits."""

import logging
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import PchipInterpolator

from legkin_ros.control import spline
from legkin_ros.control.caution import joint_units, untimed_limits
from legkin_ros.control.goals import GoalError, GoalReason
from legkin_ros.control.spline import ACCELERATION, EFFORT, POSITION, VELOCITY
from legkin_ros.errors import JobError, UnknownNameError
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.trajectory import MAX_DURATION, MAX_POINTS, Trajectory

log = logging.getLogger(__name__)

EASED = 0.01  # rad past a limit that a point may lie, as a measured pose does; it is moved inside
_OVERSHOOT = 1e-3  # rad or m that the curve between two points may pass a limit; it is clipped
_LARGEST = 1e9  # beyond any real value, and small enough that no polynomial overflows
_PIECE = 0.25  # s; the longest piece of a stream
_TOO_FAST = 1.0 + 1e-6
_TOO_HARD = 1.02  # of an acceleration limit, which a sampled plan meets only nearly
_NO_TIME = 1e-3  # s
_NEAR = 0.02  # rad: a first point this near is where the robot already is
_STAMPED_NOW = 0.5  # s that a single point with no time may have been on its way


@dataclass(frozen=True, eq=False)
class Admitted:
    """A trajectory fit to follow, all but the approach to its first knot.

    Making one takes time in proportion to its points. Nothing that the loop does with one does.
    """

    joints: NDArray[np.intp]  # indices into the robot's joints
    times: Array  # of the knots, s from the start
    knots: Array
    degrees: NDArray[np.int_]
    segments: Array
    planned: bool  # by our planners, which have kept the limits of acceleration themselves

    def skipping(self, elapsed: float) -> "Admitted":
        """What is left once `elapsed` seconds are over. Raises a GoalError if nothing is."""
        times = self.times
        if elapsed <= 0 or (times[-1] < _NO_TIME and elapsed < _STAMPED_NOW):
            return self
        if elapsed > times[-1]:
            ago = elapsed - times[-1]
            raise GoalError(GoalReason.LATE, f"by its stamp it ended {ago:.3f} s ago")
        ahead = slice(int(np.searchsorted(times, elapsed)), None)
        rest = times[ahead] - elapsed, self.knots[ahead], self.degrees[ahead], self.segments[ahead]
        return Admitted(self.joints, *rest, self.planned)

    def only(self, keep: NDArray[np.bool_]) -> "Admitted":
        """The same for those of its joints that `keep` marks."""
        knots, segments = self.knots[..., keep], self.segments[..., keep]
        return Admitted(self.joints[keep], self.times, knots, self.degrees, segments, self.planned)


def admit(robot: Robot, trajectory: Trajectory, *, planned: bool = False) -> Admitted:
    """Check a trajectory, fit its curve, and slow it to the joints' limits.

    Args:
        robot: whose limits apply.
        trajectory: as it was sent.
        planned: whether our planners timed it.

    Raises:
        JobError: with the reason, if any part of it is unfit.
    """
    joints = _joint_indices(robot, trajectory.joint_names)
    times = _times(trajectory)
    knots, degrees = _knots(trajectory, len(times)), _degrees(trajectory)
    positions = knots[:, POSITION]
    slack = EASED * joint_units(robot)[joints]
    _check_limits(robot, joints, positions.min(axis=0), positions.max(axis=0), slack, "a point")
    np.clip(positions, robot.lower[joints], robot.upper[joints], out=positions)
    most = robot.max_acceleration[joints]
    bounded = not planned and bool(np.isfinite(most).any())
    if bounded and (corners := degrees == spline.LINEAR).any():
        # A straight line from point to point turns its corners in no time.
        knots[corners, VELOCITY] = smooth_velocities(times, positions)[corners]
        degrees = np.maximum(degrees, spline.CUBIC)

    durations = np.diff(times)
    segments = spline.fit(knots, durations, np.minimum(degrees[:-1], degrees[1:]))
    peaks = np.abs(knots[0, VELOCITY])
    if len(segments):
        peaks = np.maximum(peaks, spline.peak_speeds(segments, durations))
        least, greatest = spline.position_range(segments)
        _check_limits(robot, joints, least, greatest, _OVERSHOOT, "the curve between points")
    excess, limit = peaks / robot.max_speed[joints], "speed"
    if bounded:
        hard = spline.peak_accelerations(segments, durations) / most
        if hard.max() > max(_TOO_HARD, excess.max() ** 2):
            excess, limit = np.sqrt(hard), "acceleration"
    if (slowing := excess.max()) > _TOO_FAST:
        # The segments are in scaled time, so the same path is just given longer.
        times = times[0] + (times - times[0]) * slowing
        knots[:, VELOCITY] /= slowing
        knots[:, ACCELERATION] /= slowing**2
        name = trajectory.joint_names[excess.argmax()]
        message = "trajectory slowed %.3g times to keep %s within its %s limit"
        log.log(_level(planned, trajectory.times), message, slowing, name, limit)
    return Admitted(joints, times, knots, degrees, segments, planned)


def smooth_velocities(times: Array, positions: Array) -> Array:
    """Velocities at the points, for a curve from rest to rest that overshoots none of them."""
    velocities = np.zeros_like(positions)
    if len(times) > 2:
        velocities[1:-1] = PchipInterpolator(times, positions)(times[1:-1], 1)
    return velocities


def approach(
    robot: Robot, admitted: Admitted, present: Array, cautious: bool = False
) -> tuple[Array, float]:
    """The segment from the `present` knot to the first one, and the seconds that it takes.

    With `cautious`, a first point that was given no time is approached gently.
    """
    joints, first = admitted.joints, admitted.knots[0]
    knots, asked, degree = np.array([present, first]), admitted.times[0], int(admitted.degrees[0])
    way = np.abs(first[POSITION] - present[POSITION])
    limits, most = robot.max_speed[joints], robot.max_acceleration[joints]
    untimed = cautious and not admitted.planned and asked < _NO_TIME
    if untimed and (len(admitted.times) == 1 or (way > _NEAR * joint_units(robot)[joints]).any()):
        limits, most = (values[joints] for values in untimed_limits(robot))
        degree = max(degree, spline.CUBIC)
    bounded = not admitted.planned and bool(np.isfinite(most).any())
    # No amount of time makes the ends slower than they are.
    fastest = np.maximum(limits, np.abs(knots[:, VELOCITY]).max(axis=0))
    duration = np.array([max(asked, (way / limits).max(), _NO_TIME if bounded else 1e-9)])
    while True:
        segments = spline.fit(knots, duration, degree)
        peaks = spline.peak_speeds(segments, duration)
        excess = peaks / fastest
        if bounded:
            hard = spline.peak_accelerations(segments, duration) / (most * _TOO_HARD)
            excess = np.maximum(excess, np.sqrt(hard))
        if excess.max() <= _TOO_FAST:
            break
        duration *= max(excess.max(), 1.02)
        # With accelerations at its ends, a longer quintic would only swing wider.
        if knots[:, ACCELERATION].any():
            degree = min(degree, spline.CUBIC)
    if duration[0] > asked + 1e-3:
        name = robot.joint_names[joints[(peaks / limits).argmax()]]
        log.log(
            _level(admitted.planned, admitted.times),
            "approach to the first point slowed from %.3f s to %.3f s to keep %s within its %s",
            asked, duration[0], name, "limits" if bounded else "speed limit",
        )  # fmt: skip
    return segments[0], float(duration[0])


def _level(planned: bool, times: Array) -> int:
    """A walk sends a hundred short pieces a second, and says for itself what holds it back."""
    return logging.DEBUG if planned and times[-1] <= _PIECE else logging.WARNING


def check_approach(robot: Robot, joints: NDArray[np.intp], segment: Array) -> None:
    """Raise a JobError if this segment takes any of these joints past a limit."""
    least, greatest = spline.position_range(segment[None])
    _check_limits(robot, joints, least, greatest, _OVERSHOOT, "the approach to the first point")


def _joint_indices(robot: Robot, names: tuple[str, ...]) -> NDArray[np.intp]:
    if not names:
        raise JobError("it names no joint")
    try:
        indices = [robot.index(name) for name in names]
    except UnknownNameError as error:
        raise JobError(str(error)) from None
    if len(set(indices)) < len(indices):
        repeated = next(name for i, name in enumerate(names) if name in names[:i])
        raise JobError(f"it names joint {repeated!r} twice")
    return np.array(indices)


def _times(trajectory: Trajectory) -> Array:
    times = np.array(trajectory.times, dtype=float)
    if times.ndim != 1 or not 0 < len(times) <= MAX_POINTS:
        raise JobError(f"it has {times.size} points; it needs 1 to {MAX_POINTS:,}")
    if not (times[0] >= 0 and (np.diff(times) >= 1e-10).all()):
        raise JobError("its times must start at zero or later, and rise from point to point")
    if times[-1] > MAX_DURATION:
        raise JobError(f"it lasts {times[-1]:.0f} s; the most is {MAX_DURATION:.0f} s")
    return times


def _degrees(trajectory: Trajectory) -> NDArray[np.int_]:
    if trajectory.degrees is not None:
        return trajectory.degrees
    degree = spline.LINEAR
    if trajectory.velocities is not None:
        degree = spline.CUBIC if trajectory.accelerations is None else spline.QUINTIC
    return np.full(len(trajectory.times), degree)


def _knots(trajectory: Trajectory, points: int) -> Array:
    names = trajectory.joint_names
    knots = np.zeros((points, 4, len(names)))
    for row, field in enumerate(("positions", "velocities", "accelerations", "efforts")):
        values = getattr(trajectory, field)
        if values is None:
            continue
        if np.shape(values) != (points, len(names)):
            raise JobError(f"each of its {points} points needs {len(names)} {field}")
        knots[:, row] = values
    sane = np.abs(knots) < _LARGEST
    if not sane.all():
        point, row, joint = np.argwhere(~sane)[0]
        kind = ("position", "velocity", "acceleration", "effort")[row]
        raise JobError(f"point {point} gives {names[joint]} the {kind} {knots[point, row, joint]}")
    if trajectory.velocities is None:
        knots[:, ACCELERATION:EFFORT] = 0.0
    return knots


def _check_limits(
    robot: Robot,
    joints: NDArray[np.intp],
    least: Array,
    greatest: Array,
    slack: Array | float,
    what: str,
) -> None:
    below = least < robot.lower[joints] - slack
    outside = below | (greatest > robot.upper[joints] + slack)
    if outside.any():
        i = int(outside.argmax())
        joint = robot.actuated[joints[i]]
        raise JobError(
            f"{what} takes {joint.name} to {least[i] if below[i] else greatest[i]:.4f}, "
            f"outside its limits of {joint.lower:.4f} to {joint.upper:.4f}"
        )
