import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from legkin_ros.control.imu import Imu
from legkin_ros.model.transforms import rpy_of
from legkin_ros.motion.legs import Legs
from legkin_ros.walking.estimator import Estimator
from legkin_ros.walking.gait import Twist
from support.walk_cases import load
from support.walking import standing


def at_rest(rpy, bias, seconds):
    legs = Legs(load("a1"))
    estimator = Estimator(legs)
    accel = Rotation.from_euler("xyz", rpy).inv().apply([0, 0, 9.81])
    for time in np.arange(0, seconds, 0.01):
        estimator.add_imu(Imu(time, np.array(bias), accel))
        estimator.add_joints(time, legs.home, None)
        yield estimator.estimate


@pytest.mark.parametrize("rpy", [(0.2, -0.3, 0.0), (np.pi, 0.0, 0.0)])
def test_it_starts_at_the_attitude_that_gravity_gives(rpy):
    *_, estimate = at_rest(rpy, [0.0, 0.0, 0.0], 0.1)
    assert estimate.rotation == pytest.approx(Rotation.from_euler("xyz", rpy).as_matrix(), abs=1e-6)


def test_a_robot_at_rest_learns_a_large_gyro_bias_and_stops_drifting():
    estimates = list(at_rest((0, 0, 0), [0.05, -0.08, 0.1], 5.0))
    early, late = estimates[150], estimates[-1]
    assert rpy_of(late.rotation)[:2] == pytest.approx([0, 0], abs=1e-3)
    assert late.rotation == pytest.approx(early.rotation, abs=1e-3)
    assert late.position == pytest.approx(early.position, abs=1e-3)


def test_the_height_that_a_walk_had_drifted_by_when_it_was_cut_short_is_undone_at_rest():
    legs = Legs(load("a1"))
    estimator, errors = Estimator(legs), []
    for step in range(200):
        flying = 30 <= step < 40  # no foot is trusted, and the accelerometer is off
        trust = np.full(4, float(not flying)) if 30 <= step <= 40 else None
        estimator.add_imu(Imu(step / 100, np.zeros(3), np.array([0, 0, 9.81 + 2 * flying])))
        estimator.add_joints(step / 100, legs.home, trust)
        errors.append(estimator.estimate.position[2] - 0.3)
    assert errors[40] > 0.008
    assert errors[-1] == pytest.approx(0, abs=0.0005)


def test_the_horizon_stays_level_through_a_fast_turn():
    with standing(seconds=1.5) as rig:
        for _ in range(40):
            rig.run(0.1, Twist(1.0, 0.0, 1.5))
            rig.sense()
            estimate, truth = rig.walker.estimate, rig.simulator.ground_truth()
            assert rpy_of(estimate.rotation)[:2] == pytest.approx(rig.body_pose()[3:5], abs=0.015)
            assert estimate.velocity == pytest.approx(truth.linear_velocity, abs=0.1)
