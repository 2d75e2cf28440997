import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.drawing.bookmark import Bookmark, Place
from legkin_ros.drawing.request import Request, plan_drawing
from support.drawing import own_profile


@pytest.mark.parametrize("font", ["futural", "timesr"])
def test_a_drawing_is_resumed_after_its_paper_was_found_elsewhere(font, tmp_path):
    """Letters have strokes that are equally near, so that rounding could change their order."""

    def planned(center, resume):
        robot = lk.load(own_profile(tmp_path / "arm.yaml", paper={"center": center.tolist()}))
        return plan_drawing(robot, Request(text="The quick brown fox", font=font, resume=resume))

    middle = np.array([0.32, 0.1])
    first = planned(middle, resume=False)
    Bookmark(first.arm, first.whole, simulated=False).save(Place(5, 0.0))
    for shift in np.random.default_rng(0).normal(0, 1e-3, (4, 2)).round(6):
        rest = np.concatenate(planned(middle + shift, resume=True).strokes)
        np.testing.assert_allclose(rest - shift, np.concatenate(first.strokes[5:]), atol=1e-9)
