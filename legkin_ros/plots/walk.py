"""A walk's path, speeds, tilt, height and footfalls."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from numpy.lib.stride_tricks import sliding_window_view

from legkin_ros.plots.style import new_figure, save
from legkin_ros.sim.walk_record import Walk

_FOOTFALL_PERIODS = 6  # at the end of the walk; more would blur into a band


def plot_walk(walk: Walk, gait_period: float, title: str, path: Path) -> None:
    """Draw `walk` into the file `path`. Speeds are averaged over `gait_period` seconds."""
    figure = new_figure(11.0, 7.0)
    figure.suptitle(title + ("" if walk.measured else ", by its odometry"), parse_math=False)
    axes = figure.subplot_mosaic([["path", "speed"], ["path", "tilt"], ["feet", "height"]])
    _path(axes["path"], walk)
    _speeds(axes["speed"], walk, gait_period)
    _tilts(axes["tilt"], walk)
    _heights(axes["height"], walk)
    _footfalls(axes["feet"], walk, gait_period)
    for name in "speed", "tilt", "height":
        axes[name].sharex(axes["height"])
        if not axes[name].lines:
            continue
        axes[name].legend(
            loc="lower center", bbox_to_anchor=(0.5, 1.0), ncols=3, fontsize="small", frameon=False
        )
    save(figure, path)


def _path(axes: Axes, walk: Walk) -> None:
    if walk.measured:
        axes.plot(*walk.poses[:, :2].T, label="ground truth")
    axes.plot(*walk.odometry[:, :2].T, "--", label="odometry")
    axes.plot(*walk.poses[0, :2], "ko", label="start")
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.legend()


def _speeds(axes: Axes, walk: Walk, gait_period: float) -> None:
    # Only whole strides count: a part of one would show its sway as a speed.
    rows = min(walk.rows_in(gait_period), len(walk.times) - 1)
    means = sliding_window_view(walk.velocities, rows, axis=0).mean(axis=2)
    times = (walk.times[rows:] + walk.times[:-rows]) / 2
    goals = walk.limited.forward, walk.limited.sideways, walk.limited.yaw_rate
    labels = "forward (m/s)", "sideways (m/s)", "turning (rad/s)"
    for values, goal, label in zip(means.T, goals, labels, strict=True):
        (line,) = axes.plot(times, values, "-" if len(times) > 1 else "o", label=label)
        axes.axhline(goal, color=line.get_color(), linestyle=":")
    axes.set(ylabel="mean over a stride;\ndotted: planned")


def _tilts(axes: Axes, walk: Walk) -> None:
    axes.set(ylabel="tilt (°)")
    if not walk.measured:
        axes.text(0.5, 0.5, "not measured", ha="center", va="center", transform=axes.transAxes)
        axes.set_yticks([])
        return
    for column, label in (3, "roll"), (4, "pitch, nose down"):
        axes.plot(walk.times, np.degrees(walk.poses[:, column]), label=label, linewidth=1)


def _heights(axes: Axes, walk: Walk) -> None:
    axes.plot(walk.times, walk.poses[:, 2], label="trunk")
    if walk.footholds is not None:
        ground = walk.footholds[:, :, 2]
        axes.plot(walk.times, ground.mean(axis=1), color="tab:brown", label="ground under the feet")
        low, high = ground.min(axis=1), ground.max(axis=1)
        band = "lowest to highest foot"
        axes.fill_between(walk.times, low, high, color="tan", alpha=0.6, linewidth=0, label=band)
    axes.set(xlabel="time (s)", ylabel="height (m)")


def _footfalls(axes: Axes, walk: Walk, gait_period: float) -> None:
    shown = walk.times >= walk.times[-1] - _FOOTFALL_PERIODS * gait_period
    for row, down in enumerate(walk.footfalls[shown].T):
        axes.fill_between(walk.times[shown], row - 0.35, row + 0.35, where=down, color="0.25")
    axes.set_yticks(np.arange(len(walk.leg_names)), walk.leg_names)
    axes.set(xlabel="time (s)", ylabel="on the ground", ylim=(len(walk.leg_names) - 0.4, -0.6))
