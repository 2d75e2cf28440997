import numpy as np
import pytest

from legkin_ros.walking.forces import share

FEET = np.array([[0.25, 0.1, -0.3], [0.25, -0.1, -0.3], [-0.15, 0.1, -0.3], [-0.15, -0.1, -0.3]])
WEIGHT = np.array([0.0, 0.0, 120.0])


def test_four_feet_give_the_force_and_torque_asked_for():
    torque = np.array([1.0, -2.0, 0.5])
    forces = share(FEET, np.ones(4), WEIGHT, torque, 0.3)
    assert forces[:, 2].sum() == pytest.approx(120.0, rel=1e-3)
    assert np.cross(FEET, forces).sum(axis=0) == pytest.approx(torque, abs=0.05)


def test_two_feet_carry_the_weight_without_tipping_the_trunk():
    forces = share(FEET, np.array([1.0, 0, 0, 1]), WEIGHT, np.zeros(3), 0.3)
    assert not forces[1:3].any()
    assert forces[:, 2].sum() == pytest.approx(120.0, rel=1e-3)
    assert np.cross(FEET, forces).sum(axis=0) == pytest.approx([0, 0, 0], abs=0.05)


def test_no_foot_pulls_or_asks_for_more_friction_than_there_is():
    forces = share(FEET, np.ones(4), WEIGHT, np.array([80.0, 0.0, 80.0]), 0.3)
    assert (np.hypot(forces[:, 0], forces[:, 1]) <= 0.6 * forces[:, 2] + 1e-6).all()
