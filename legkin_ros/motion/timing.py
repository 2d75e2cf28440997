"""When a path is where: the one place that turns speed and acceleration limits into times.

A path is run at one of two paces. `MinimumJerk` is the gentlest, and `TimeOptimal` the quickest;
`SpeedProfile` is the quickest for a long path of short straight steps, such as a drawing.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.curve import JointCurve
from legkin_ros.motion.trajectory import QUINTIC_PEAK, Trajectory

_QUINTIC_ACCELERATION = 10 / math.sqrt(3)  # its peak, over a unit distance in a unit time
_LEAST_POINTS = 16
_SPARE = 1.01  # for the peaks between the samples at which they are looked for
_GRID = 4  # points for each span of a curve, at which the limits are kept
_CHUNK = 4096  # grid points at a time, which bounds the memory
_TINY = 1e-12


class MotionLimits(NamedTuple):
    """For each column of a path: per second, and per second squared. Infinity is no limit."""

    speed: Array
    acceleration: Array

    @classmethod
    def of(cls, robot: Robot, indices: ArrayLike | None = None) -> "MotionLimits":
        """The limits of the robot's joints at `indices`, by default of all."""
        joints = slice(None) if indices is None else np.asarray(indices)
        return cls(robot.max_speed[joints], robot.max_acceleration[joints])

    def capped(
        self, speed: ArrayLike = math.inf, acceleration: ArrayLike = math.inf
    ) -> "MotionLimits":
        """The lesser of these limits and those given, as one number or one for each column."""
        return MotionLimits(
            np.minimum(self.speed, speed), np.minimum(self.acceleration, acceleration)
        )

    def with_column(self, speed: float = math.inf) -> "MotionLimits":
        """With one more column, which is limited in `speed` only."""
        return MotionLimits(np.append(self.speed, speed), np.append(self.acceleration, math.inf))

    def time_for(self, speeds: ArrayLike, accelerations: ArrayLike = 0.0) -> Array:
        """The least seconds for motions that would have these peaks if they took one second.

        The last axis is the columns. With no `accelerations`, `speeds` are steps at an even pace.
        """
        for_speed = np.abs(speeds) / self.speed
        return np.maximum(for_speed, np.sqrt(np.abs(accelerations) / self.acceleration)).max(-1)

    def steer(self, q: Array, v: Array, wished: Array, seconds: float) -> tuple[Array, Array]:
        """Position and velocity `seconds` after `q` and `v`, changing towards the speeds `wished`.

        What passes a limit is scaled as a whole, so that its direction is kept.
        """
        change = wished / np.maximum(self.time_for(wished), 1.0) - v
        change /= max(np.abs(change / self.acceleration).max() / seconds, 1.0)
        return q + (v + change / 2) * seconds, v + change

    def stop(self, q: Array, v: Array, least: float) -> tuple[Array, float]:
        """Where braking evenly from `q` and `v` ends, and its seconds: `least` or more."""
        seconds = float(np.abs(v / self.acceleration).max(initial=least))
        return q + v * seconds / 2, seconds


class Samples(NamedTuple):
    """A timed curve. The rows have the curve's columns."""

    times: Array  # s, from zero
    positions: Array
    velocities: Array
    accelerations: Array | None  # None where they jump, so that cubics join the points


def minimum_jerk(t: Array) -> tuple[Array, Array, Array]:
    """The fraction of the way, and its two derivatives, at fractions `t` of the time."""
    rest = t * (1 - t)
    return t**3 * (10 - 15 * t + 6 * t**2), 30 * rest**2, 60 * rest * (1 - 2 * t)


def rest_to_rest_times(poses: Array, limits: MotionLimits, least: ArrayLike = 0.0) -> Array:
    """Seconds from each row of `poses` to the next, on a straight line at minimum jerk.

    None is under `least`, which is one number of seconds or one for each line.
    """
    steps = np.diff(poses, axis=0)
    return np.maximum(limits.time_for(QUINTIC_PEAK * steps, _QUINTIC_ACCELERATION * steps), least)


def rest_to_rest(
    joint_names: Sequence[str], poses: Array, limits: MotionLimits, lead: float, least: ArrayLike
) -> Trajectory:
    """Be at the first row of `poses` in `lead` seconds, then go to each in turn and rest there.

    `least` is as for `rest_to_rest_times`. This is cheap enough for the control loop.
    """
    times = np.cumsum([lead, *rest_to_rest_times(poses, limits, least)])
    still = np.zeros_like(poses)
    return Trajectory(tuple(joint_names), times, poses, still, still)


class MinimumJerk:
    """A curve from rest to rest at the pace of least jerk along its length in joint space.

    A tip therefore slows down near a singularity.
    """

    def __init__(self, curve: JointCurve) -> None:
        self._curve = curve
        self._count = max(_LEAST_POINTS, math.ceil(QUINTIC_PEAK * curve.spans))
        _, speeds, accelerations = self._sample(np.linspace(0, 1, 3 * self._count + 1))
        self._peaks = [np.abs(rates).max(axis=0) * _SPARE for rates in (speeds, accelerations)]

    def least_time(self, limits: MotionLimits) -> float:
        """The seconds that it needs to stay within `limits`."""
        return float(limits.time_for(*self._peaks))

    def samples(self, duration: float) -> Samples:
        """The motion in `duration` seconds, with points at most 0.01 rad apart."""
        t = np.linspace(0, 1, self._count + 1)
        positions, speeds, accelerations = self._sample(t)
        positions[[0, -1]] = self._curve.ends
        return Samples(t * duration, positions, speeds / duration, accelerations / duration**2)

    def _sample(self, t: Array) -> tuple[Array, Array, Array]:
        u, rate, rise = minimum_jerk(t)
        rate, rise, slope = rate[:, None], rise[:, None], self._curve(u, 1)
        return self._curve(u), slope * rate, self._curve(u, 2) * rate**2 + slope * rise


class TimeOptimal:
    """A curve at the quickest pace that `limits` allow, ending at rest. Its acceleration jumps.

    It starts at rest too, or with as much of the columns' `velocity` as lies along the curve and
    still lets it stop. Every joint needs a finite acceleration limit.
    """

    def __init__(
        self, curve: JointCurve, limits: MotionLimits, velocity: Array | None = None
    ) -> None:
        count = max(_GRID * curve.spans, _GRID * _LEAST_POINTS)
        u = np.linspace(0, 1, count + 1)
        slopes = curve(u, 1)
        first = 0.0
        if velocity is not None:
            along = slopes[0, : len(velocity)]
            first = max(float(velocity @ along), 0.0) / max(float(along @ along), _TINY**2)
        rates = np.sqrt(_squared_rates(slopes, curve(u, 2), limits, first**2))
        spans = 2 / count / (rates[:-1] + rates[1:])
        self._positions = curve(u)
        self._positions[[0, -1]] = curve.ends
        # From here on, as if it took one second.
        self._times = np.concatenate([[0.0], np.cumsum(spans)]) / spans.sum()
        self._speeds = slopes * rates[:, None] * spans.sum()
        self._peaks = _cubic_peaks(self._times, self._positions, self._speeds)

    def least_time(self, limits: MotionLimits) -> float:
        """The seconds that it needs to stay within `limits`, between its points too."""
        return float(limits.time_for(*self._peaks))

    def samples(self, duration: float) -> Samples:
        """The motion in `duration` seconds, with points at most 0.0025 rad apart."""
        return Samples(self._times * duration, self._positions, self._speeds / duration, None)


def _squared_rates(slopes: Array, bends: Array, limits: MotionLimits, first: float) -> Array:
    """The greatest x = (du/dt)² at each point of an even grid over u, by reachability analysis.

    Within a step of length h, u has a steady acceleration r, so the next x is x + 2·h·r. At both
    ends of the step each joint needs |a·r + b·x| ≤ its limit, which bounds the next x to
    k·x ± reach. A backward pass finds the x from which the end can still be reached at rest, and
    a forward pass speeds up as far as that allows.
    """
    h = 1 / (len(slopes) - 1)
    # The last term keeps a curve of no length from taking no time.
    caps = np.minimum((limits.speed / np.maximum(np.abs(slopes), _TINY)).min(axis=1), 1e3) ** 2
    bound = np.isfinite(limits.acceleration)
    slopes, bends = slopes[:, bound], bends[:, bound]
    a = np.hstack([slopes[:-1], slopes[1:] + 2 * h * bends[1:]])
    a[np.abs(a) < _TINY] = _TINY
    k = 1 - 2 * h * np.hstack([bends[:-1], bends[1:]]) / a
    reach = 2 * h * np.tile(limits.acceleration[bound], 2) / np.abs(a)
    # No lower bound on the next x may pass an upper one, and no upper one may be under zero.
    for start in range(0, len(k), _CHUNK):
        rows = slice(start, min(start + _CHUNK, len(k)))
        spread = (k[rows, :, None] - k[rows, None]) / (reach[rows, :, None] + reach[rows, None])
        tightest = np.maximum(spread.max(axis=(1, 2)), (-k[rows] / reach[rows]).max(axis=1))
        caps[rows] = np.minimum(caps[rows], 1 / np.maximum(tightest, _TINY**2))
    x, back = caps.tolist(), 1 / np.maximum(k, _TINY**2)
    x[-1] = 0.0
    for i in range(len(k) - 1, -1, -1):
        x[i] = min(x[i], ((x[i + 1] + reach[i]) * back[i]).min())
    x[0] = min(x[0], first)
    for i in range(len(k)):
        # Two points at rest in a row would never be left.
        x[i + 1] = min(x[i + 1], max((k[i] * x[i] + reach[i]).min(), 1e-6 * x[i + 1]))
    return np.array(x)


def _cubic_peaks(times: Array, positions: Array, speeds: Array) -> tuple[Array, Array]:
    """Each column's greatest speed and acceleration on the cubics through these points."""
    spans = np.diff(times)[:, None]
    mean, first, last = np.diff(positions, axis=0) / spans, speeds[:-1], speeds[1:]
    rise, fall = 6 * mean - 4 * first - 2 * last, 2 * first + 4 * last - 6 * mean
    turns = rise * fall < 0
    crest = first + rise**2 / (2 * np.where(turns, rise - fall, np.inf))
    accelerations = np.maximum(np.abs(rise), np.abs(fall)) / spans
    return np.abs(np.vstack([speeds, crest])).max(axis=0), accelerations.max(axis=0)


@dataclass(frozen=True, eq=False)
class SpeedProfile:
    """Along straight steps. In each the speed rises from `first` to `peak`, holds, falls to `last`.

    Lengths are in any one unit, such as metres of a pen's line. The work is linear in the steps.
    """

    lengths: Array
    first: Array
    peak: Array
    last: Array
    acceleration: Array
    times: Array  # s, of each corner

    @staticmethod
    def of(
        lengths: Array, first: Array, peak: Array, last: Array, acceleration: Array
    ) -> "SpeedProfile":
        """The profile with these values for each step, which must fit in its length."""
        lost = ((peak - first) ** 2 + (peak - last) ** 2) / (2 * acceleration)
        times = np.concatenate([[0.0], np.cumsum((lengths + lost) / peak)])
        return SpeedProfile(lengths, first, peak, last, acceleration, times)

    @staticmethod
    def even(lengths: Array, top: Array) -> "SpeedProfile":
        """Each step at its `top` speed, from the first instant and through every corner."""
        return SpeedProfile.of(lengths, top, top, top, np.ones_like(top))

    @staticmethod
    def quickest(lengths: Array, top: Array, acceleration: Array, corners: Array) -> "SpeedProfile":
        """From rest to rest, within each step's `top` speed and `acceleration`.

        `corners` has the greatest speed at each corner between two steps.
        """
        # Squared speed changes by at most 2·a·length a step, so the backward and forward passes
        # are running minima.
        gain = np.concatenate([[0.0], np.cumsum(2 * acceleration * lengths)])
        squared = np.pad(np.minimum.reduce([corners, top[:-1], top[1:]]), 1) ** 2
        forward = gain + np.minimum.accumulate(squared - gain)
        backward = np.minimum.accumulate((squared + gain)[::-1])[::-1] - gain
        speeds = np.sqrt(np.clip(np.minimum(forward, backward), 0.0, squared))
        first, last = speeds[:-1], speeds[1:]
        peak = np.minimum(top, np.sqrt((first**2 + last**2) / 2 + acceleration * lengths))
        peak = np.maximum.reduce([peak, first, last])
        return SpeedProfile.of(lengths, first, peak, last, acceleration)

    def locate(self, times: Array) -> tuple[NDArray[np.intp], Array]:
        """For each time (s), the index of its step and the fraction of that step that is done."""
        times = np.clip(times, 0.0, self.times[-1])
        i = np.minimum(np.searchsorted(self.times, times, "right"), len(self.lengths)) - 1
        peak, a = self.peak[i], self.acceleration[i]
        elapsed = times - self.times[i]
        rise, fall = (peak - self.first[i]) / a, (peak - self.last[i]) / a
        to_rise = np.maximum(rise - elapsed, 0.0)
        fallen = np.maximum(times - (self.times[i + 1] - fall), 0.0)
        distance = peak * elapsed - a / 2 * (rise**2 - to_rise**2 + fallen**2)
        return i, np.clip(distance / self.lengths[i], 0.0, 1.0)
