"""A walk's path, speeds and footfalls."""

from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d

from legkin_ros.plots.style import new_figure, save
from legkin_ros.sim.walk_run import Walk
from legkin_ros.walking.walker import PERIOD

_FOOTFALL_TIME = 2.0  # s at the end of the walk; more would blur into a band


def plot_walk(walk: Walk, gait_period: float, title: str, path: Path) -> None:
    figure = new_figure(10.0, 5.0)
    figure.suptitle(title, parse_math=False)
    axes = figure.subplot_mosaic([["path", "speed"], ["path", "feet"]], height_ratios=[2, 1])

    ground = axes["path"]
    ground.plot(*walk.poses[:, :2].T, label="ground truth")
    ground.plot(*walk.odometry[:, :2].T, "--", label="odometry")
    ground.plot(*walk.poses[0, :2], "ko", label="start")
    ground.set(xlabel="x (m)", ylabel="y (m)")
    ground.set_aspect("equal", adjustable="datalim")
    ground.legend()

    speed = axes["speed"]
    stride = round(gait_period / PERIOD)
    means = uniform_filter1d(walk.velocities, stride, axis=0, mode="reflect")
    asked = walk.asked.forward, walk.asked.sideways, walk.asked.yaw_rate
    labels = "forward (m/s)", "sideways (m/s)", "turning (rad/s)"
    for values, goal, label in zip(means.T, asked, labels, strict=True):
        (line,) = speed.plot(walk.times[1:], values, label=label)
        speed.axhline(goal, color=line.get_color(), linestyle=":")
    speed.set(xlabel="time (s)", ylabel="mean over a stride; dotted: asked")
    speed.legend(loc="lower center", bbox_to_anchor=(0.5, 1.0), ncols=3, fontsize="small")

    feet = axes["feet"]
    shown = walk.times >= walk.times[-1] - _FOOTFALL_TIME
    for row, down in enumerate(walk.footfalls[shown].T):
        feet.fill_between(walk.times[shown], row - 0.35, row + 0.35, where=down, color="0.25")
    feet.set_yticks(np.arange(4), ["FL", "FR", "RL", "RR"])
    feet.set(xlabel="time (s)", ylabel="on the floor", ylim=(3.6, -0.6))
    save(figure, path)
