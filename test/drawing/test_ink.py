import numpy as np
import pytest

from legkin_ros.drawing.ink import InkRecorder, missing_points
from legkin_ros.drawing.request import Request, plan_drawing
from support.drawing import bundled


def record(plan, times, change=lambda times, q: q):
    recorder = InkRecorder(plan)
    for time, q in zip(times, change(times, plan.joints(times)), strict=True):
        recorder.add(time, q)
    return recorder, recorder.take()


def test_a_pen_that_skips_leaves_that_much_missing():
    plan = plan_drawing(bundled("plotter"), Request("square"))

    def skipping(times, q):
        q[np.abs(times - plan.begin - 1) < 0.25, 2] = 0.0005
        return q

    recorder, ink = record(plan, np.arange(0, plan.total_time, 0.01), skipping)
    # Half a second at 80 mm/s, less the tolerance at either end.
    assert recorder.figures().missing_length == pytest.approx(0.038, abs=0.0015)
    assert np.ptp(missing_points(plan, ink), axis=0) == pytest.approx((0.038, 0), abs=0.0015)
    assert not recorder.failure() and not ink.stray.any()


def test_lost_readings_are_neither_stray_nor_missing_ink():
    plan = plan_drawing(bundled("plotter"), Request(text="HE"))
    times = np.arange(0, plan.total_time, 0.01)
    recorder, _ = record(plan, np.append(times[times % 2 < 0.3], plan.total_time))
    figures = recorder.figures()
    assert figures.stray_length == figures.missing_length == 0 and not recorder.failure()
