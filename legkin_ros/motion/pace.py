"""How fast a move goes: the limits that its duration and pace imply, handed to the timing."""

import math
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from legkin_ros.errors import LegkinError
from legkin_ros.model.transforms import Array
from legkin_ros.motion.route import JointPath
from legkin_ros.motion.timing import MinimumJerk, MotionLimits, TimeOptimal
from legkin_ros.motion.trajectory import Trajectory

MAX_DURATION = 3600.0  # s

Pace = Literal["smooth", "fastest"]

EASY_SPEED, EASY_ACCELERATION = 3.0, 40.0  # rad/s and rad/s² of a joint, with no duration
_GENTLE_ACCELERATION = 4.0  # rad/s², at a smooth pace through rounded corners
_EASY_TIME, _LEAST_TIME = 0.3, 0.02  # s


def check_pace(duration: float, pace: str) -> None:
    """Raise `LegkinError` unless a move can be asked to take `duration` seconds at `pace`."""
    if not 0 <= duration <= MAX_DURATION:
        raise LegkinError(f"a duration must be 0 to {MAX_DURATION:g} s, not {duration}")
    if pace not in get_args(Pace):
        raise LegkinError(f"a pace is 'smooth' or 'fastest', not {pace!r}")


def easy_limits(path: JointPath, speed: float, joint_speed: ArrayLike = math.inf) -> MotionLimits:
    """For the columns of a path's curves, in a move with no duration.

    `speed` is a tip's peak in m/s, and `joint_speed` a further limit on the joints.
    """
    own = MotionLimits.of(path.robot, path.indices)
    easy = own.capped(own.speed / 2).capped(EASY_SPEED * path.units, EASY_ACCELERATION * path.units)
    return easy.capped(joint_speed).with_column(speed / path.extent if path.extent else math.inf)


def time_path(
    path: JointPath,
    lead: float,
    duration: float,
    pace: Pace,
    speed: float,
    joint_speed: ArrayLike = math.inf,
) -> tuple[Trajectory, Array]:
    """A path from rest to rest, and the fraction of it that is done at each point.

    Args:
        path: what to time.
        lead: s in which the joints first brake to the path's start; zero if they are at rest.
        duration: s for the whole, if the joints' limits allow it; zero for an easy pace.
        pace: "smooth" for minimum jerk, or "fastest" to ride on the limits.
        speed: m/s, a tip's peak at an easy pace.
        joint_speed: rad/s or m/s, a further limit on each joint at an easy pace.
    """
    robot, shape = path.robot, easy_limits(path, speed, joint_speed)
    limits = MotionLimits.of(robot, path.indices).with_column() if duration else shape
    if duration and pace == "fastest":  # which would start and stop in no time, but for a limit
        stated = np.isfinite(limits.acceleration)
        shape = limits = limits.capped(acceleration=np.where(stated, math.inf, shape.acceleration))
    if pace == "smooth" and path.rounded:
        # Minimum jerk would take the whole path at the pace of its tightest corner.
        shape = shape.capped(acceleration=np.append(_GENTLE_ACCELERATION * path.units, math.inf))
        limits = limits if duration else shape
    gentlest = pace == "smooth" and not path.rounded
    laws = [MinimumJerk(c) if gentlest else TimeOptimal(c, shape) for c in path.curves()]
    least = _EASY_TIME if pace == "smooth" and not duration else _LEAST_TIME
    spans = np.maximum([law.least_time(limits) for law in laws], least)
    spans *= max((duration - lead) / spans.sum(), 1.0)
    pieces = [law.samples(span) for law, span in zip(laws, spans, strict=True)]
    for piece, begins in zip(pieces, lead + np.cumsum(spans) - spans, strict=True):
        piece.times[:] += begins
    # The follower joins its command to the first point: the stop, or else the second sample.
    firsts = [0 if lead else 1] + [1] * (len(pieces) - 1)
    times, rows, *rates = (
        np.concatenate([column[first:] for column, first in zip(columns, firsts, strict=True)])
        for columns in zip(*pieces, strict=True)
        if columns[0] is not None
    )
    q = np.clip(rows[:, :-1], robot.lower[path.indices], robot.upper[path.indices])
    return Trajectory(path.joint_names, times, q, *(rate[:, :-1] for rate in rates)), rows[:, -1]
