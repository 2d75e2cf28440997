import numpy as np

from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.ink import Ink
from legkin_ros.drawing.plan import plan_strokes
from legkin_ros.drawing.request import Request, plan_drawing
from legkin_ros.drawing.sketch import MAX_SEGMENTS, InkSketch, plan_segments
from support.drawing import bundled, distances


def test_a_dense_plan_is_coarsened_and_keeps_its_shape():
    robot, turn = bundled("plotter"), np.linspace(0, 2 * np.pi, 3 * MAX_SEGMENTS)
    circle = (0.32, 0.1) + 0.07 * np.column_stack([np.cos(turn), np.sin(turn)])
    segments = plan_segments(plan_strokes(PenArm(robot), [circle], robot.home_q))
    assert len(segments) <= MAX_SEGMENTS
    assert distances(circle[::100], segments[:, :, :2]).max() < 1e-4


def test_ink_leaves_out_travel_however_the_readings_are_split():
    sketch = InkSketch(plan_drawing(bundled("plotter"), Request("square")))
    x = np.arange(300) * 1e-4
    pen, down = np.column_stack([x, 0 * x, 0 * x]), (x < 0.01) | ((x > 0.02) & (x < 0.025))
    parts = (slice(first, first + 7) for first in range(0, 300, 7))
    segments = np.concatenate([sketch.add(Ink(x[p], pen[p], pen[p], down[p])) for p in parts])
    lengths = np.diff(segments[:, :, 0])
    assert lengths.max() < 7e-4 and 0.0145 < lengths.sum() < 0.015 and len(segments) < 35
