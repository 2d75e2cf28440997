"""Each servo's lag, from how it follows a sweep at three speeds."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import optimize, signal

from legkin_ros.control.compensation import lead
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.hardware.calibration.subject import Subject
from legkin_ros.model.files import read_table
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.trajectory import Trajectory

MAX_RECORDING = 3600.0  # s
MAX_UNCERTAINTY = 0.008  # s

# Every joint follows this one wave, scaled. It never repeats, so it fits a recording one way only.
# Its reversals fall on whole cycles of every bus.
_STEPS = (0.5, 0.8, 1.6, 1.6, 0.8, 0.8, 0.5, 0.5, 0.5, 0.5, 0.8, 0.8, 0.8, 0.5)  # s
_WAVE = np.array([0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, 0, 0], dtype=float)
_TIMES = np.concatenate([[0.0], np.cumsum(_STEPS)])
_LEAD_IN = 1.5  # s from home to the middle of the sweep
_TURN, _SLIDE = 0.15, 0.01  # rad and m to each side
_GRID = np.arange(0.0, _TIMES[-1], 0.001)
_SEARCH_STEP = 0.01  # s
_MAX_MISFIT = 0.1  # of the sweep's amplitude, rms

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lag:
    """How far one servo trails its goal, and how well that is known."""

    seconds: float
    uncertainty: float  # s, one standard error
    misfit: float  # rms, as a fraction of the sweep's amplitude


def sweep(robot: Robot, joints: Sequence[str]) -> Trajectory:
    """From home, to and fro and back. A pen lift stays in the upper half of its stroke."""
    lift = robot.profile.paper.lift if robot.profile.paper else None
    columns = []
    for name in joints:
        i = robot.index(name)
        lower, upper = robot.lower[i], robot.upper[i]
        if lift and name == lift.joint:
            lower, upper = sorted((lift.up, (lift.up + lift.down) / 2))
        usual = _SLIDE if robot.actuated[i].type == "prismatic" else _TURN
        amplitude = min(usual, (upper - lower) / 2, robot.max_speed[i] * min(_STEPS) / 4)
        middle = np.clip(robot.home_q[i], lower + amplitude, upper - amplitude)
        columns.append([*(middle + amplitude * _WAVE), robot.home_q[i]])
    times = _LEAD_IN + np.append(_TIMES, _TIMES[-1] + _LEAD_IN)
    return Trajectory(tuple(joints), times, np.array(columns).T)


def record_sweep(arm: Subject, joints: Sequence[str]) -> tuple[Array, Array]:
    """Sweep the named `joints` of `arm`, which is `uncorrected` and has no feed-forward.

    Returns:
        The times and the joints' positions, for `fit_lags`.
    """
    times, positions = arm.sweep(sweep(arm.robot, joints)).result
    # The lag is what will be left to make up once the follower leads as it does with feed-forward.
    early = lead(arm.loop.period, feed_forward=False) - lead(arm.loop.period, feed_forward=True)
    return times - _LEAD_IN + early, positions[:, [arm.robot.index(name) for name in joints]]


def read_recording(path: Path, joints: Sequence[str]) -> tuple[list[str], Array, Array]:
    """Those of the joints that a CSV file has a column for, its times `t`, and their angles.

    A row with a gap, as where a tracker lost its marker, is passed over.
    """
    rows = read_table(path, ["t"], optional=joints)
    found = [joint for joint in joints if any(joint in row.values for row in rows)]
    rows = [row for row in rows if len(row.values) > len(found)]
    if not found or not rows:
        raise LegkinError(f"{path}: no row gives t and the joints; name them {', '.join(joints)}")
    if missing := [joint for joint in joints if joint not in found]:
        _log.warning("%s has no column for %s, whose lag stays as it is", path, ", ".join(missing))
    table = np.array([[row[column] for column in ("t", *found)] for row in rows])
    if len(back := np.flatnonzero(np.diff(table[:, 0]) < 0)):
        raise LegkinError(f"{path}: line {rows[back[0] + 1].line}: t runs backwards; sort by it")
    if np.abs(table).max() > 1e12:
        raise LegkinError(f"{path}: a value is far too large for seconds or an angle")
    return found, table[:, 0], table[:, 1:]


def _held_wave(period: float) -> Array:
    """The wave as the stairs that a servo gets. They sharpen each reversal, as less lag would."""
    nudges = np.array([[-0.25], [0.25]]) * _GRID[1]  # an edge on the grid gets its middle value
    return np.interp(np.round((_GRID + nudges) / period) * period, _TIMES, _WAVE).mean(axis=0)


def _response(wave: Array, lag: float, sluggishness: float) -> Array:
    """The wave through 1 / (1 + lag·s + sluggishness·(lag·s)²), which trails a ramp by `lag`."""
    k = 2 * lag / _GRID[1]  # the bilinear transform
    m = sluggishness * k * k
    return signal.lfilter([1, 2, 1], [1 + k + m, 2 - 2 * m, 1 - k + m], wave)


def _find_wave(times: Array, angles: Array) -> float:
    """The time in a recording at which the wave best matches all its columns."""
    wave = np.interp(np.arange(0.0, _TIMES[-1], _SEARCH_STEP), _TIMES, _WAVE)
    wave -= wave.mean()
    margin = _STEPS[0]  # the wave starts and ends at rest, which need not have been recorded
    if not _TIMES[-1] - 2 * margin + _SEARCH_STEP < times[-1] - times[0] <= MAX_RECORDING:
        raise LegkinError(
            f"the recording lasts {times[-1] - times[0]:.1f} s; it must hold the whole sweep of "
            f"{_TIMES[-1]:.1f} s and last at most {MAX_RECORDING:.0f} s. Is t in seconds?"
        )
    grid = np.arange(times[0] - margin, times[-1] + margin, _SEARCH_STEP)
    score, window = np.zeros(len(grid) - len(wave) + 1), np.ones(len(wave))
    for column in angles.T:
        x = np.interp(grid, times, (column - column.mean()) / (column.std() or 1.0))
        spread = signal.correlate(x * x, window, "valid")
        spread -= signal.correlate(x, window, "valid") ** 2 / len(wave)
        score += signal.correlate(x, wave, "valid") ** 2 / np.maximum(spread, 1e-6)
    return float(grid[score.argmax()])


def fit_lags(
    joints: Sequence[str], times: Array, angles: Array, period: float, *, synchronised: bool
) -> dict[str, Lag]:
    """Fit a column of `angles` for each joint, in any unit, sign and zero.

    `period` is that of the sweep's goals. Unless the times are `synchronised`, as from
    `record_sweep`, they may have any origin: the lag then shows in how the servo rounds each
    reversal. A dead time that all the joints share is lost that way, but it only makes the whole
    drawing late.

    Raises:
        JobError: if a joint did not follow the sweep, or the readings leave its lag uncertain.
    """
    if not synchronised:
        times = times - _find_wave(times, angles)
    inside = (times > _STEPS[0] / 2) & (times < _TIMES[-1] - _STEPS[-1] / 2)
    times, angles = times[inside], angles[inside]
    for name, column in zip(joints, angles.T, strict=True):
        if len(column) < 50 or not np.ptp(column):
            raise JobError(f"{name} did not move during the sweep, or was hardly ever read")
    wave, count = _held_wave(period), len(joints)
    angles = (angles - angles.mean(axis=0)) / angles.std(axis=0) * wave.std()

    def misfits(x: Array, weights: Array) -> Array:
        shifted = times if synchronised else times - x[-1]
        result = []
        for j, column in enumerate(angles.T):
            model = np.interp(shifted, _GRID, _response(wave, x[j], x[count + j]))
            model -= model.mean()
            result.append(weights[j] * (column - model * (model @ column) / (model @ model)))
        return np.concatenate(result)

    unknowns = [(0.05, 1e-4, 1.0)] * count + [(0.1, 1e-3, 4.0)] * count
    x, lower, upper = np.array(unknowns + ([] if synchronised else [(-0.05, -1.0, 1.0)])).T
    weights = np.ones(count)
    for _ in range(2):  # the second time, a noisy joint has less say in the shared origin
        fit = optimize.least_squares(
            misfits, x, bounds=(lower, upper), x_scale="jac", args=(weights,)
        )
        misfit = np.sqrt(np.mean(fit.fun.reshape(count, -1) ** 2, axis=1)) / weights
        jacobian = fit.jac / np.repeat(weights * np.maximum(misfit, 1e-6), len(times))[:, None]
        x, weights = fit.x, 1 / np.maximum(misfit, 1e-3)
    errors = np.sqrt(np.diag(np.linalg.pinv(jacobian.T @ jacobian, 1e-15)))
    lags = {name: Lag(x[j], errors[j], misfit[j]) for j, name in enumerate(joints)}
    for name, lag in lags.items():
        _check(name, lag)
    return lags


def _check(joint: str, lag: Lag) -> None:
    if lag.misfit > _MAX_MISFIT:
        raise JobError(
            f"{joint} does not follow the sweep (it is off by {lag.misfit:.0%} of the swing); "
            "is it free to move, and does the recording hold the whole sweep, with t in seconds?"
        )
    if lag.uncertainty > MAX_UNCERTAINTY:
        raise JobError(
            f"the readings give the lag of {joint} only to ±{lag.uncertainty * 1e3:.0f} ms; "
            "record more often or more finely"
        )
