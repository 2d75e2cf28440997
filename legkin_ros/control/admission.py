"""What a trajectory must pass before the follower takes it, and its slowing to the limits."""

import logging
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from legkin_ros.control import spline
from legkin_ros.control.spline import ACCELERATION, EFFORT, POSITION, VELOCITY
from legkin_ros.errors import JobError, UnknownNameError
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.trajectory import MAX_DURATION, MAX_POINTS, Trajectory

log = logging.getLogger(__name__)

_ROUNDING = 1e-9  # rad or m past a limit that is only arithmetic
_OVERSHOOT = 1e-3  # rad or m that the curve between two points may pass a limit; it is clipped
_LARGEST = 1e9  # beyond any real value, and small enough that no polynomial overflows
_TOO_FAST = 1.0 + 1e-6


@dataclass(frozen=True, eq=False)
class Admitted:
    """A trajectory fit to follow, all but the approach to its first knot."""

    joints: NDArray[np.intp]  # indices into the robot's joints
    degree: int  # of the approach
    times: Array  # of the knots, s from the start
    first: Array
    last: Array
    segments: Array


def admit(robot: Robot, trajectory: Trajectory, elapsed: float = 0.0) -> Admitted:
    """Check a trajectory, of which `elapsed` seconds are already over, and fit its curve.

    Raises:
        JobError: with the reason, if any part of it is unfit.
    """
    joints = _joint_indices(robot, trajectory.joint_names)
    times = _times(trajectory)
    knots = _knots(trajectory, len(times))
    positions = knots[:, POSITION]
    _check_limits(robot, joints, positions.min(axis=0), positions.max(axis=0), _ROUNDING, "a point")
    if elapsed > times[-1]:
        raise JobError(f"by its stamp it ended {elapsed - times[-1]:.3f} s ago")
    degrees = _degrees(trajectory)
    if elapsed > 0:
        ahead = np.searchsorted(times, elapsed)
        times, knots, degrees = times[ahead:] - elapsed, knots[ahead:], degrees[ahead:]

    durations = np.diff(times)
    segments = spline.fit(knots, durations, np.minimum(degrees[:-1], degrees[1:]))
    peaks = np.abs(knots[0, VELOCITY])
    if len(segments):
        peaks = np.maximum(peaks, spline.peak_speeds(segments, durations))
        least, greatest = spline.position_range(segments)
        _check_limits(robot, joints, least, greatest, _OVERSHOOT, "the curve between points")
    excess = peaks / robot.max_speed[joints]
    slowing = excess.max()
    if slowing > _TOO_FAST:
        # The segments are in scaled time, so the same path is just given longer.
        times = times[0] + (times - times[0]) * slowing
        knots[:, VELOCITY] /= slowing
        knots[:, ACCELERATION] /= slowing**2
        name = trajectory.joint_names[excess.argmax()]
        log.warning("trajectory slowed %.3g times to keep %s within its speed limit", slowing, name)
    return Admitted(joints, int(degrees[0]), times, knots[0].copy(), knots[-1].copy(), segments)


def approach(robot: Robot, admitted: Admitted, present: Array) -> tuple[Array, float]:
    """The segment from the `present` knot to the first one, and how long it takes."""
    knots = np.array([present, admitted.first])
    asked = float(admitted.times[0])
    limits = robot.max_speed[admitted.joints]
    at_limit = np.abs(admitted.first[POSITION] - present[POSITION]) / limits
    duration = np.array([max(asked, at_limit.max(), 1e-9)])
    degree = admitted.degree
    while True:
        segments = spline.fit(knots, duration, degree)
        peaks = spline.peak_speeds(segments, duration)
        # No amount of time makes the ends slower than they are.
        excess = peaks / np.maximum(limits, np.abs(knots[:, VELOCITY]).max(axis=0))
        if excess.max() <= _TOO_FAST:
            break
        duration *= max(excess.max(), 1.02)
        # With accelerations at its ends, a longer quintic would only swing wider.
        if knots[:, ACCELERATION].any():
            degree = min(degree, spline.CUBIC)
    if duration[0] > asked + 1e-3:
        name = robot.joint_names[admitted.joints[(peaks / limits).argmax()]]
        log.warning(
            "approach to the first point slowed from %.3f s to %.3f s to keep %s within its "
            "speed limit", asked, duration[0], name,
        )  # fmt: skip
    return segments[0], float(duration[0])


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
    robot: Robot, joints: NDArray[np.intp], least: Array, greatest: Array, slack: float, what: str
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
