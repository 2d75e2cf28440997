import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.motion.crouch import crouch


@pytest.mark.parametrize(
    ("name", "lying"), [("quadruped", [0.1, 0.907, 2.5]), ("a1", [0.4, 1.1, -2.69])]
)
def test_the_feet_come_under_the_hips_and_stay_there_all_the_way_up(name, lying):
    robot, lying = lk.load(name), np.tile(lying, 4)

    def feet(q):
        return np.array([robot.link_poses(q)[leg.tip][:2, 3] for leg in robot.legs])

    low, standing = crouch(robot, lying), feet(robot.home_q)
    assert low[2::3].tolist() == lying[2::3].tolist()
    assert np.abs(feet(lying) - standing).max() > 0.04
    for q in np.linspace(low, robot.home_q, 5):
        assert feet(q) == pytest.approx(standing, abs=1e-3)
