import numpy as np
import pytest

from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.ink import InkRecorder
from legkin_ros.drawing.plan import plan_strokes
from legkin_ros.drawing.request import Request, plan_drawing
from legkin_ros.drawing.sketch import MAX_SEGMENTS, InkSketch, plan_segments
from support.drawing import bundled, distances, length


def test_a_dense_plan_is_coarsened_and_keeps_its_shape():
    robot, turn = bundled("plotter"), np.linspace(0, 2 * np.pi, 3 * MAX_SEGMENTS)
    circle = (0.32, 0.1) + 0.07 * np.column_stack([np.cos(turn), np.sin(turn)])
    segments = plan_segments(plan_strokes(PenArm(robot), [circle], robot.home_q))
    assert len(segments) <= MAX_SEGMENTS
    assert distances(circle[::100], segments[:, :, :2]).max() < 1e-4


def test_ink_leaves_out_travel_however_the_readings_are_split():
    plan = plan_drawing(bundled("plotter"), Request(text="HI", true_size=True))
    recorder, sketch, segments = InkRecorder(plan), InkSketch(plan), []
    times = np.arange(0, plan.total_time, 0.004)
    for part in np.array_split(times, 37):
        for time, q in zip(part, plan.joints(part), strict=True):
            recorder.add(time, q)
        segments += list(sketch.add(recorder.take()))
    assert length(segments) == pytest.approx(plan.length, rel=1e-3)
    assert distances(np.mean(segments, axis=1), plan.strokes).max() < 1e-5
