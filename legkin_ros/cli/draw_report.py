"""What `legkin draw` prints and saves."""

import logging
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from legkin_ros.cli.common import report
from legkin_ros.errors import JobError

if TYPE_CHECKING:
    from legkin_ros.drawing.ink import InkFigures
    from legkin_ros.drawing.plan import Plan
    from legkin_ros.drawing.result import DrawingResult

# The keys of --json, each with its field of InkFigures and the factor from SI.
_FIGURES = {
    "rms_mm": ("rms_error", 1e3),
    "max_mm": ("max_error", 1e3),
    "depth_mm": ("max_depth", 1e3),
    "tilt_deg": ("max_tilt", 180 / math.pi),
    "stray_mm": ("stray_length", 1e3),
    "missing_mm": ("missing_length", 1e3),
}
_MEASURED = (
    "error {rms_mm:.3f} mm rms, {max_mm:.3f} mm at worst\n"
    "  pen up to {depth_mm:.2f} mm deep and {tilt_deg:.1f}° tilted; "
    "{stray_mm:.0f} mm of stray ink, {missing_mm:.0f} mm missing"
)

_log = logging.getLogger(__name__)


def _values(figures: "InkFigures | None", duration: float) -> dict[str, Any]:
    found = {key: figures and getattr(figures, name) * by for key, (name, by) in _FIGURES.items()}
    return {"status": "OK", **found, "duration_s": duration}


def report_plan(plan: "Plan", as_json: bool) -> None:
    """Print what `plan` would draw, for a program with `as_json`."""
    count, (width, height) = len(plan.strokes), plan.size * 1e3
    layers = [
        {"name": layer.name, "pen": layer.pen, "strokes": strokes}
        for layer, strokes in Counter(plan.layers).items()
    ]
    lines = [
        f"{count} stroke{'s' * (count != 1)}, {width:.1f} × {height:.1f} mm, "
        f"{plan.length:.2f} m of line, all within reach of {plan.arm.pen}: {plan.duration:.1f} s"
    ]
    if len(layers) > 1:
        lines += [f"  {layer.title}: {strokes}" for layer, strokes in Counter(plan.layers).items()]
    details = {
        "tip": plan.arm.pen,
        "strokes": plan.strokes,
        "elbow": plan.arm.elbow,
        "layers": layers,
    }
    report(_values(None, plan.duration) | details, "\n".join(lines), as_json)


def report_runs(runs: "Mapping[str, DrawingResult]", as_json: bool, note: str = "") -> None:
    """Print the named `runs` and any `note`, for a program with `as_json`.

    Any run before the last is a plain one.
    """
    *before, last = values = [_values(run.figures, run.plan.duration) for run in runs.values()]
    lines = [
        f"{name}: drawn in {found['duration_s']:.2f} s, "
        + ("error not measured" if found["rms_mm"] is None else _MEASURED.format(**found))
        for name, found in zip(runs, values, strict=True)
    ]
    tip = next(iter(runs.values())).plan.arm.pen
    result = last | {"tip": tip} | ({"plain": before[0]} if before else {})
    report(result, "\n".join([*lines, f"the tip is {tip}"]), as_json, note)


def report_failure(error: JobError, runs: "Sequence[DrawingResult]", as_json: bool) -> None:
    """With `as_json`, print the `error`, and how far the last of the `runs` got."""
    from legkin_ros.drawing.arm import OutOfReachError

    if as_json:
        failure = _values(runs[-1].figures, runs[-1].duration) if runs else {}
        failure |= {"status": "FAILED", "message": str(error)}
        if runs and (place := runs[-1].stopped_at):
            failure["stopped_at"] = {"stroke": place.stroke + 1, "along_m": place.along}
        if isinstance(error, OutOfReachError):
            failure |= {"status": error.status.name, "point": error.point[:2]}
        report(failure, "", as_json)


def save_runs(runs: "Mapping[str, DrawingResult]", plot: Path | None, trace: Path | None) -> None:
    """Save a `plot` of the named `runs`, and a `trace` of the last, where those paths are given."""
    import numpy as np

    from legkin_ros.control.trace import write_trace

    inked = {name: (run.plan, run.ink) for name, run in runs.items() if run.ink}
    if trace and inked:
        _, ink = list(inked.values())[-1]
        write_trace(trace, ("t", "x", "y", "z"), np.column_stack([ink.times, ink.pen]))
    elif trace and runs:
        _log.warning("%s was not written: the servos told of no ink", trace)
    if plot and inked:
        from legkin_ros.plots.drawing import plot_runs

        plot_runs(inked, plot)
