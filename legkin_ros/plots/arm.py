"""A chain as a stick figure, with the frame of each link."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from legkin_ros.kinematics.chain import Chain
from legkin_ros.model.transforms import Array
from legkin_ros.plots.style import legend_below, new_figure, save

LINK_COLOUR = "#37474f"
_AXIS_COLOURS = {"x": "#d62728", "y": "#2ca02c", "z": "#1f5fd6"}
TARGET_COLOUR = "#e08a1e"


def fit_cube(axes: Any, points: Array) -> None:
    """Give 3D axes one scale, and room for the points."""
    low, high = points.min(axis=0), points.max(axis=0)
    half = 0.6 * max((high - low).max(), 1e-3)
    x, y, z = (low + high)[:, None] / 2 + [-half, half]
    axes.set(xlim=x, ylim=y, zlim=z, xlabel="x (m)", ylabel="y (m)", zlabel="z (m)")
    axes.set_box_aspect((1, 1, 1), zoom=0.85)
    for axis in (axes.xaxis, axes.yaxis, axes.zaxis):
        axis.set_major_locator(MaxNLocator(4))
    axes.tick_params(labelsize=8)


def plot_poses(
    chain: Chain, poses: Mapping[str, Array], path: Path, target: Array | None = None
) -> None:
    """A panel for each named row of joints, all to one scale. `target` is a position."""
    frames = [chain.frames(q) for q in poses.values()]
    points = np.vstack([links[:, :3, 3] for links in frames] + ([] if target is None else [target]))
    columns = min(len(poses), 4)
    rows, side = math.ceil(len(poses) / columns), 6.0 if len(poses) == 1 else 4.0
    figure = new_figure(side * columns, side * rows + 0.7)
    for number, (title, links) in enumerate(zip(poses, frames, strict=True), 1):
        axes: Any = figure.add_subplot(rows, columns, number, projection="3d")
        axes.plot(*links[:, :3, 3].T, "o-", color=LINK_COLOUR, linewidth=3, markersize=5)
        for column, colour in enumerate(_AXIS_COLOURS.values()):
            arrows = 0.1 * chain.size * links[:, :3, column]
            axes.quiver(*links[:, :3, 3].T, *arrows.T, color=colour, arrow_length_ratio=0)
        for name, pose in ((chain.base, links[0]), (chain.tip, links[-1])):
            axes.text(*pose[:3, 3], f"  {name}", fontsize=8, va="top", parse_math=False)
        if target is not None:
            axes.plot(*target[:, None], "*", color=TARGET_COLOUR, markersize=13, zorder=9)
        axes.set_title(title, fontsize=9, wrap=True)
        fit_cube(axes, points)
    keys = [Line2D([], [], color=colour, label=name) for name, colour in _AXIS_COLOURS.items()]
    if target is not None:
        keys.append(Line2D([], [], color=TARGET_COLOUR, marker="*", ls="", ms=11, label="target"))
    legend_below(figure, keys, 4)
    figure.suptitle(f"{chain.robot.name}: {chain.base} to {chain.tip}", parse_math=False)
    save(figure, path)
