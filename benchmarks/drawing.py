"""How well the pen follows, and how quickly a big drawing is planned."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import legkin_ros as lk
from benchmarks.report import Row, report
from legkin_ros.cli.draw_run import run_plan
from legkin_ros.drawing.request import Request, plan_drawing

TEXT = "The quick brown fox"


def accuracy(robot: str, engine: str, request: Request, worst_mm: float | None = None) -> Row:
    plan = plan_drawing(lk.load(robot), request)
    ink = run_plan(plan, engine, None)
    rms, worst = ink.rms_error * 1e3, ink.max_error * 1e3
    return Row(
        f"{'plain ' * request.plain}{request.shape or 'text'}, {robot}, {engine}",
        f"{rms:.3f} mm rms, {worst:.3f} mm at worst, {plan.duration:.2f} s",
        f"{worst_mm} mm at worst" if worst_mm else "",
        worst_mm is None or worst <= worst_mm,
    )


def spiral(points: int) -> list[np.ndarray]:
    """One smooth stroke, 30 points to the millimetre: the quickest kind to draw."""
    t = np.linspace(0, 1, points)
    angle = 2 * np.pi * t * points / 10_000
    return [(20 + 80 * t)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])]


def scribbles(points: int) -> list[np.ndarray]:
    """Short wavy strokes of 20 points, in no order."""
    rng, count = np.random.default_rng(0), points // 20
    headings = np.cumsum(rng.normal(0, 0.3, (count, 20)), axis=1) + rng.uniform(0, 7, (count, 1))
    steps = 0.5 * np.stack([np.cos(headings), np.sin(headings)], axis=2)
    return list(np.cumsum(steps, axis=1) + rng.uniform(0, 200, (count, 1, 2)))


def planning_time(strokes: list[np.ndarray]) -> tuple[float, float]:
    """CPU seconds from the file to the last piece of trajectory, and seconds of drawing."""
    robot = lk.load("plotter")
    paths = ("M" + " ".join(f"{x:.3f},{y:.3f}" for x, y in stroke) for stroke in strokes)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "big.svg")
        file.write_text("<svg>" + "".join(f'<path d="{d}"/>' for d in paths) + "</svg>")
        start = time.process_time()
        plan = plan_drawing(robot, Request(svg=file))
        list(plan.pieces())
        return time.process_time() - start, plan.duration


def planning() -> list[Row]:
    rows = []
    for kind in (spiral, scribbles):
        small, _ = planning_time(kind(25_000))
        seconds, drawing = planning_time(kind(100_000))
        measured = f"{seconds:.2f} s for {drawing:.0f} s of drawing: 1/{drawing / seconds:.0f}"
        what = f"planning 100,000 points, {kind.__name__}"
        rows.append(Row(what, measured, "under 1/20", seconds < drawing / 20))
        growth = seconds / small
        rows.append(Row("  against 25,000 points", f"{growth:.1f} times", "about 4", growth < 6))
    return rows


def main() -> int:
    rows = [
        accuracy("pen_arm", "mujoco", Request("square", plain=True)),
        accuracy("pen_arm", "pybullet", Request("square", plain=True)),
        accuracy("pen_arm", "mujoco", Request("square"), 0.1),
        accuracy("pen_arm", "pybullet", Request("square"), 0.3),
        accuracy("pen_arm", "mujoco", Request("circle"), 0.1),
        accuracy("plotter", "mujoco", Request(text=TEXT), 0.1),
    ]
    return report("Drawing at 80 mm/s", rows + planning())


if __name__ == "__main__":
    sys.exit(main())
