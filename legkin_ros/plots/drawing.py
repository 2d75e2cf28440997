"""Pictures of drawings: the plan, and goal, ink and error."""

from collections.abc import Mapping
from pathlib import Path
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from legkin_ros.drawing.ink import Ink
from legkin_ros.drawing.plan import Plan
from legkin_ros.model.transforms import Array
from legkin_ros.plots.style import legend_below, new_figure, save

_GOAL, _INK, _TRAVEL, _ERROR = "#c5cbd3", "#12358f", "#e08a1e", "#c62828"
_MM = 1e3


def _paper(axes: Axes, plan: Plan, colour: str, width: float, label: str) -> None:
    paper = plan.arm.paper
    size = np.multiply(paper.size, _MM)
    corner = np.multiply(paper.center, _MM) - size / 2
    axes.add_patch(Rectangle(tuple(corner), *size, facecolor="#fbfaf5", edgecolor="#d8d4c8"))
    lines = [stroke * _MM for stroke in plan.strokes]
    axes.add_collection(LineCollection(lines, colors=colour, linewidths=width, label=label))
    dots = np.array([line[0] for line in lines if not np.ptp(line, axis=0).any()]).reshape(-1, 2)
    axes.plot(*dots.T, ".", color=colour, markersize=2 * width)
    axes.set(aspect="equal", xlabel="x (mm)", ylabel="y (mm)")
    axes.autoscale_view()


def _legend(axes: Axes) -> None:
    legend_below(cast(Figure, axes.figure), axes.get_legend_handles_labels()[0], 3)


def _where(mask: NDArray[np.bool_], values: Array) -> Array:
    """The rows in millimetres, with a gap wherever the mask is false."""
    return np.where(mask[:, None], values * _MM, np.nan)


def plot_plan(plan: Plan, path: Path) -> None:
    """The strokes on the paper, and the travel between them."""
    figure = new_figure(6.0, 6.5)
    axes = figure.subplots()
    _paper(axes, plan, _INK, 1.2, "strokes")
    ends = np.array([stroke[[0, -1]] for stroke in plan.strokes]) * _MM
    hops = list(np.stack([ends[:-1, 1], ends[1:, 0]], axis=1))
    label, style = ("travel", ":") if plan.arm.lift else ("travel, in ink", "-")
    axes.add_collection(
        LineCollection(hops, colors=_TRAVEL, linewidths=0.8, linestyles=style, label=label)
    )
    axes.plot(*ends[0, 0], "o", color=_TRAVEL, label="start")
    _legend(axes)
    figure.suptitle(f"{plan.arm.robot.name}: {len(ends)} strokes in {plan.duration:.1f} s")
    save(figure, path)


def _view(plan: Plan) -> Array:
    """The corners of a box around the drawing, in millimetres; never a thin one."""
    points = np.concatenate(plan.strokes) * _MM
    size = plan.size * _MM
    half = np.maximum(size, max(size.max() / 4, 1.0)) / 2 + 0.06 * size.max()
    return (points.min(axis=0) + points.max(axis=0)) / 2 + np.array([-half, half])


def _plot_run(top: Axes, bottom: Axes, plan: Plan, ink: Ink) -> None:
    _paper(top, plan, _GOAL, 3.5, "goal")
    top.set(xlim=_view(plan)[:, 0], ylim=_view(plan)[:, 1])
    top.plot(*_where(ink.down, ink.pen[:, :2]).T, color=_INK, linewidth=1.1, label="ink")
    errors = np.linalg.norm(ink.pen - ink.goals, axis=1, keepdims=True)
    bottom.plot(ink.times, _where(ink.down, errors), color=_ERROR, linewidth=0.9)
    bottom.set(xlabel="time (s)", ylabel="error (mm)")
    bottom.grid(alpha=0.3)


def plot_runs(runs: Mapping[str, tuple[Plan, Ink]], path: Path) -> None:
    """A column for each named run: goal and ink above, and the error over time below."""
    width, height = np.ptp(_view(next(iter(runs.values()))[0]), axis=0)
    heights = (4.1 * min(height / width, 1.0), 1.2)  # inches
    figure = new_figure(0.6 + 4.4 * len(runs), sum(heights) + 1.8)
    columns = figure.subplots(2, len(runs), squeeze=False, sharey="row", height_ratios=heights).T
    for (top, bottom), (name, (plan, ink)) in zip(columns, runs.items(), strict=True):
        _plot_run(top, bottom, plan, ink)
        rms, worst = (ink.rms_error or 0.0) * _MM, (ink.max_error or 0.0) * _MM
        top.set_title(f"{name}: {rms:.3f} mm rms, {worst:.3f} mm at worst", fontsize=11)
    _legend(columns[0, 0])
    columns[0, 1].set_ylim(bottom=0.0)
    save(figure, path)
