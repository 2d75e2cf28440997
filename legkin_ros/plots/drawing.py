"""Pictures of drawings: the plan; and the goal, the ink, the error and the pen's height."""

from collections.abc import Mapping
from pathlib import Path
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from legkin_ros.drawing.ink import Ink, missing_points
from legkin_ros.drawing.plan import Plan
from legkin_ros.model.transforms import Array
from legkin_ros.plots.style import legend_below, new_figure, save

_GOAL, _INK, _TRAVEL, _ERROR = "#c5cbd3", "#12358f", "#e08a1e", "#c62828"
_MM = 1e3

Run = tuple[Plan, Ink]


def _paper(axes: Axes, plan: Plan) -> None:
    paper = plan.arm.paper
    size = np.multiply(paper.size, _MM)
    corner = np.multiply(paper.center, _MM) - size / 2
    axes.add_patch(Rectangle(tuple(corner), *size, facecolor="#fbfaf5", edgecolor="#d8d4c8"))
    axes.set(aspect="equal", xlabel="x (mm)", ylabel="y (mm)")


def _lines(axes: Axes, lines: list[Array], colour: str, width: float, label: str) -> None:
    lines = [line * _MM for line in lines]
    axes.add_collection(LineCollection(lines, colors=colour, linewidths=width, label=label))
    dots = np.array([line[0] for line in lines if np.ptp(line, axis=0).max() < 0.05]).reshape(-1, 2)
    axes.plot(*dots.T, ".", color=colour, markersize=2 * width)


def _legend(axes: Axes) -> None:
    legend_below(cast(Figure, axes.figure), axes.get_legend_handles_labels()[0][:12], 4)


def _plain_text(text: str) -> str:
    """Matplotlib reads dollars as mathematics, and hides a label that starts with _."""
    return " " + text[:30].replace("$", r"\$")


def plot_plan(plan: Plan, path: Path) -> None:
    """Save at `path` the strokes of `plan` in their layers' colours, and the travel between."""
    figure = new_figure(6.0, 6.5)
    axes = figure.subplots()
    _paper(axes, plan)
    for number, layer in enumerate(layers := dict.fromkeys(plan.layers)):
        strokes = [s for s, own in zip(plan.strokes, plan.layers, strict=True) if own is layer]
        several = layer.pen.replace("#ffffff", _GOAL) if layer.pen[:1] == "#" else f"C{number}"
        label = _plain_text(layer.title) if len(layers) > 1 else "strokes"
        _lines(axes, strokes, several if len(layers) > 1 else _INK, 1.2, label)
    ends = np.array([stroke[[0, -1]] for stroke in plan.strokes]) * _MM
    hops = list(np.stack([ends[:-1, 1], ends[1:, 0]], axis=1))
    label, style = ("travel", ":") if plan.arm.lifts else ("travel, in ink", "-")
    axes.add_collection(
        LineCollection(hops, colors=_TRAVEL, linewidths=0.8, linestyles=style, label=label)
    )
    axes.plot(*ends[0, 0], "o", color=_TRAVEL, label="start")
    axes.autoscale_view()
    _legend(axes)
    name = _plain_text(plan.arm.robot.name)
    figure.suptitle(f"{name}: {len(ends)} strokes in {plan.duration:.1f} s")
    save(figure, path)


def _view(runs: Mapping[str, Run]) -> Array:
    """The corners of a box around the drawings and their ink, in millimetres; never a thin one."""
    parts = (part for plan, ink in runs.values() for part in (*plan.strokes, ink.marks[:, 1]))
    points = np.concatenate(list(parts)) * _MM
    size = np.ptp(points, axis=0)
    half = np.maximum(size, max(size.max() / 4, 1.0)) / 2 + 0.06 * size.max()
    return (points.min(axis=0) + points.max(axis=0)) / 2 + np.array([-half, half])


def _joined(marks: Array) -> list[Array]:
    """Marks that follow on, as one line each."""
    (breaks,) = np.nonzero((marks[1:, 0] != marks[:-1, 1]).any(axis=1))
    return [np.vstack([run[0, 0], run[:, 1]]) for run in np.split(marks, breaks + 1) if len(run)]


def _where(mask: NDArray[np.bool_], values: Array) -> Array:
    """The values in millimetres, with a gap wherever the mask is false."""
    return np.where(mask, values * _MM, np.nan)


def _plot_run(column: tuple[Axes, ...], plan: Plan, ink: Ink) -> None:
    top, middle, bottom = column
    _paper(top, plan)
    _lines(top, plan.strokes, _GOAL, 3.5, "goal")
    missing = missing_points(plan, ink).T * _MM
    top.plot(*missing, ".", color=_TRAVEL, markersize=5, label="missing", zorder=2)
    _lines(top, _joined(ink.marks[~ink.stray]), _INK, 1.1, "ink")
    _lines(top, _joined(ink.marks[ink.stray]), _ERROR, 1.1, "stray")
    errors = np.linalg.norm(ink.pen - ink.goals, axis=1)
    middle.plot(ink.times, _where(ink.down, errors), color=_ERROR, linewidth=0.9)
    middle.set(ylabel="error (mm)")
    bottom.axhline(0.0, color=_GOAL)
    bottom.plot(ink.times, ink.heights * _MM, color=_INK, linewidth=0.9)
    bottom.set(xlabel="time (s)", ylabel="height (mm)")
    bottom.sharex(middle)
    for axes in (middle, bottom):
        axes.grid(alpha=0.3)


def plot_runs(runs: Mapping[str, Run], path: Path) -> None:
    """Save at `path` a column for each of the named `runs`: the paper, the error and the height."""
    view = _view(runs)
    width, height = np.ptp(view, axis=0)
    heights = (4.1 * min(height / width, 1.0), 0.9, 0.9)  # inches
    figure = new_figure(0.9 + 4.4 * len(runs), sum(heights) + 2.2)
    columns = figure.subplots(3, len(runs), squeeze=False, sharey="row", height_ratios=heights).T
    for column, (name, run) in zip(columns, runs.items(), strict=True):
        _plot_run(column, *run)
        rms, worst = (run[1].rms_error or 0.0) * _MM, (run[1].max_error or 0.0) * _MM
        column[0].set(xlim=view[:, 0], ylim=view[:, 1])
        column[0].set_title(f"{name}: {rms:.3f} mm rms, {worst:.3f} mm at worst", fontsize=11)
    figure.suptitle(_plain_text(run[0].arm.robot.name))
    _legend(columns[0, 0])
    columns[0, 1].set_ylim(bottom=0.0)
    save(figure, path)
