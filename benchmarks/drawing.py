"""How well the pen follows, on any plane and when resumed; and how quickly it is planned."""

import os
import sys
import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import legkin_ros as lk
from benchmarks.drawing_arms import along, ink, profile, tracked
from benchmarks.report import Row, report
from legkin_ros.cli.draw_run import run_plan
from legkin_ros.connection.drawing import plan_in_scene
from legkin_ros.connection.touch import PLACES
from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.fit_paper import fit_paper
from legkin_ros.drawing.request import Request, plan_drawing
from legkin_ros.model.profile.calibration import update_calibration
from legkin_ros.model.scene import Scene

TEXT = "The quick brown fox"


def accuracy(robot: str, engine: str, request: Request, worst_mm: float | None = None) -> Row:
    plan = plan_drawing(lk.load(robot), request)
    drawn = run_plan(plan, engine, None)
    rms, worst = drawn.rms_error * 1e3, drawn.max_error * 1e3
    return Row(
        f"{'plain ' * request.plain}{request.shape or 'text'}, {robot}, {engine}",
        f"{rms:.3f} mm rms, {worst:.3f} mm at worst, {plan.duration:.2f} s",
        f"{worst_mm} mm at worst" if worst_mm else "",
        worst_mm is None or worst <= worst_mm,
    )


def on_a_plane(folder: Path, name: str, paper: str) -> Row:
    robot = lk.load(profile(folder, name, paper))
    with tracked(robot) as (arm, track):
        result = arm.draw("square").result
    marks, figures = ink(robot, track), result.figures
    off = KDTree(along(result.plan.strokes)).query(marks[:, :2])[0].max()
    worst, depth = 1e3 * max(off, figures.max_error), -1e3 * marks[:, 2].min()
    return Row(
        f"square, {name}, {paper}",
        f"{worst:.3f} mm at worst, {depth:.3f} mm deep, {np.degrees(figures.max_tilt):.1f}° "
        f"tilted, {figures.stray_length * 1e3:.0f} mm stray",
        "0.1 mm, 0.2 mm deep, none stray",
        worst <= 0.1 and depth < 0.2 and not figures.stray_length,
    )


def so101(where: str, **options: object) -> Row:
    with lk.connect("so101", **options) as arm:
        figures = arm.draw(text="Hello\nSO-101", text_height=0.015).result.figures
    return Row(
        f"15 mm text, so101, {where}",
        f"{figures.rms_error * 1e3:.2f} mm rms, {figures.max_error * 1e3:.2f} at worst, "
        f"{figures.max_depth * 1e3:.1f} deep, {figures.stray_length * 1e3:.0f} stray, "
        f"{figures.missing_length * 1e3:.0f} missing",
        "1.5 mm rms",
        figures.rms_error <= 1.5e-3,
    )


def out_of_level(folder: Path, count: int, trials: int = 1000) -> Row:
    """The square's corners on each fitted paper; and the worst of the first 20 really drawn."""
    (folder := folder / f"level{count}").mkdir()
    path, rng, fits = profile(folder), np.random.default_rng(0), []
    sheet, middle = PenArm(lk.load(path)).sheet, np.array([0.25, 0.0, 0.003])
    for heading in rng.uniform(0, 2 * np.pi, trials):
        turn = Rotation.from_rotvec(np.radians(2) * np.array([np.cos(heading), np.sin(heading), 0]))
        axes = turn.as_matrix().T
        points = middle + 0.17 * np.array(list(PLACES.values())[:count]) @ axes[:2]
        paper = fit_paper(sheet, points + rng.normal(0, 2e-4, points.shape)).paper
        square = Rotation.from_euler("xyz", paper.rpy).apply(
            [(x, y, 0) for x in (-0.08, 0.08) for y in (-0.08, 0.08)]
        )
        depth = np.abs((square + np.array([*paper.center, paper.height]) - middle) @ axes[2]).max()
        fits.append((depth, paper, axes[2]))
    _, paper, normal = max(fits[:20], key=lambda fit: fit[0])
    update_calibration(lk.load(path), {}, paper)
    with lk.connect(path) as arm:
        drawn = arm.draw("square").result.ink
    worst = 1e3 * np.abs((drawn.pen[drawn.down] - middle) @ normal).max()
    within = np.mean([depth <= 5e-4 for depth, *_ in fits])
    return Row(
        f"paper 2° out of level, {count} touches",
        f"worst of 20: {worst:.2f} mm; within 0.5 mm in {within:.1%} of {trials}",
        "0.5 mm" * (count == len(PLACES)),
        count < len(PLACES) or worst <= 0.5,
    )


def resumed(robot: lk.Robot, request: Request, limit_mm: float) -> Row:
    """Half of the 20 are a `stop`, which leaves the pen where it is, and half a cancel."""
    with tracked(robot) as (arm, track):
        plan = arm.draw(request).result.plan
    unbroken, rng = ink(robot, track)[:, :2], np.random.default_rng(0)
    moments = np.sort(rng.uniform(plan.begin + 0.2, plan.end - 0.5, 20))
    with tracked(robot) as (arm, track):
        goal = arm.draw(rest := plan, wait=False)
        for moment, stop in zip(moments, rng.permutation(10 * [True, False]), strict=True):
            while (1 - goal.progress) * rest.total_time > plan.total_time - moment:
                arm.sleep(0.01)
            arm.stop() if stop else goal.cancel()
            arm.sleep(1.0)
            arm.enable()
            again = replace(request, resume=True)
            rest = plan_in_scene(robot, again, Scene(), arm.loop.status, simulated=True)
            goal = arm.draw(rest, wait=False)
        goal.wait()
    broken = ink(robot, track)[:, :2]
    lost, added = (
        1e3 * KDTree(one).query(other)[0].max()
        for one, other in ((broken, unbroken), (unbroken, broken))
    )
    return Row(
        f"stopped 20 times and resumed, {robot.name}",
        f"unbroken ink is within {lost:.2f} mm of it, and it within {added:.2f} mm",
        f"{limit_mm} mm",
        max(lost, added) <= limit_mm,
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


def planned(robot: lk.Robot, file: Path) -> float:
    """From the file to the last piece of trajectory, collisions included; seconds of drawing."""
    plan = plan_in_scene(robot, Request(svg=file), Scene(), simulated=True)
    for _ in plan.pieces():
        pass
    return plan.duration


def planning_cost(robot: lk.Robot, strokes: list[np.ndarray], folder: Path) -> np.ndarray:
    """Seconds of CPU, bytes at the peak, and seconds of drawing."""
    paths = ("M" + " ".join(f"{x:.3f},{y:.3f}" for x, y in stroke) for stroke in strokes)
    file = folder / "big.svg"
    file.write_text("<svg>" + "".join(f'<path d="{d}"/>' for d in paths) + "</svg>")
    start = time.process_time()
    drawing = planned(robot, file)
    seconds = time.process_time() - start
    tracemalloc.start()
    plan_in_scene(robot, Request(svg=file), Scene(), simulated=True)  # pieces are not kept
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([seconds, peak, drawing])


def planning(robot: lk.Robot, folder: Path) -> list[Row]:
    rows = []
    for kind in (spiral, scribbles):
        small, large = (planning_cost(robot, kind(n), folder) for n in (25_000, 100_000))
        (seconds, peak, drawing), growth = large, (large / small)[:2]
        rows += [
            Row(
                f"planning 100,000 points, {kind.__name__}, {robot.name}",
                f"{seconds:.2f} s for {drawing:.0f} s of drawing: 1/{drawing / seconds:.0f}; "
                f"{peak / 1e6:.0f} MB",
                "under 1/20",
                seconds < drawing / 20,
            ),
            Row(
                "  against 25,000 points",
                "{:.1f} times the time, {:.1f} times the memory".format(*growth),
                "at most about 4",
                growth.max() < 6,
            ),
        ]
    return rows


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        os.environ["XDG_STATE_HOME"], folder = name, Path(name)
        five, plotter, word = lk.load(profile(folder)), lk.load("plotter"), Request(text="Big jug")
        rows = [
            accuracy("pen_arm", "mujoco", Request("square", plain=True)),
            accuracy("pen_arm", "pybullet", Request("square", plain=True)),
            accuracy("pen_arm", "mujoco", Request("square"), 0.1),
            accuracy("pen_arm", "pybullet", Request("square"), 0.3),
            accuracy("pen_arm", "mujoco", Request("circle"), 0.1),
            accuracy("plotter", "mujoco", Request(text=TEXT), 0.1),
            *(on_a_plane(folder, "five joints", paper) for paper in ("table", "easel")),
            *(on_a_plane(folder, "six joints", paper) for paper in ("table", "easel", "wall")),
            so101("MuJoCo"),
            so101("PyBullet", engine="pybullet"),
            so101("emulated Feetech", emulate=True),
            *(out_of_level(folder, count) for count in (9, 5, 3)),
            resumed(plotter, word, 0.2),
            resumed(five, word, 0.2),
            *planning(plotter, folder),
            *planning(five, folder),
        ]
    return report("Drawing", rows)


if __name__ == "__main__":
    sys.exit(main())
