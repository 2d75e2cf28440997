import numpy as np
import pytest

from legkin_ros.control.follower import Follower
from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.lead_in import lead_in
from support.drawing import bundled, pen_xy


def test_the_pen_rises_before_it_travels_and_keeps_to_the_travel_speed(caplog):
    robot, down = bundled("plotter"), np.array([0.8, -1.0, 0.0])
    trajectory = lead_in(PenArm(robot), down, np.zeros(3), robot.home_q, hold=1.0)
    follower = Follower(robot, down)
    follower.submit(trajectory, 0.0, "", None)
    q = np.array([follower.sample(t)[0] for t in np.arange(0, trajectory.duration, 0.01)])
    assert np.ptp(q[q[:, 2] < 0.00499, :2], axis=0).max() < 1e-12
    assert np.linalg.norm(np.diff(pen_xy(q), axis=0), axis=1).max() / 0.01 <= 0.15
    assert q[-95] == pytest.approx(robot.home_q) and not caplog.text
