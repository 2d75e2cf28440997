"""Setpoints that come faster than the loop takes them."""

from itertools import product

import numpy as np

from legkin_ros.control.setpoints import SetpointTracker, make_setpoint
from support.hardware import arm
from support.loop import connected

PARTS = [
    {"position": {"shoulder": 0.3}},
    {"position": {"elbow": 1.0}, "velocity": {"elbow": 0.2}},
    {"velocity": {"shoulder": -0.5}},
    {"effort": 1.0, "kp": 0.0},
]


def test_two_setpoints_made_into_one_do_what_both_would():
    with connected(arm("unitree_go")) as (connection, _):
        robot, servos = connection.robot, connection.loop.servos
    setpoints = [make_setpoint(robot, servos, parts)[0] for parts in PARTS]

    def knots(*taken):
        tracker = SetpointTracker(robot, servos, robot.home_q, np.zeros(2))
        gains = [tracker.take(setpoint, 0.0) for setpoint in taken][-1]
        return np.vstack([*gains, *(tracker.advance(0.1, robot.home_q).copy() for _ in range(3))])

    for first, second in product(setpoints, repeat=2):
        assert np.array_equal(knots(second.after(first)), knots(first, second))
