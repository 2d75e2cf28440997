import numpy as np
import pytest

import legkin_ros as lk
from legkin_ros.model.transforms import transform
from legkin_ros.motion.body_pose import BodyPose
from legkin_ros.motion.legs import Legs


@pytest.fixture(scope="module")
def legs():
    return Legs(lk.load("a1"))


def test_every_pose_on_the_way_is_within_reach_and_the_feet_stay_planted(legs):
    random = np.random.default_rng(0)
    feet, center = legs.home_feet, legs.center_of_mass(legs.home)
    for _ in range(10):
        body = BodyPose(legs, feet, center)
        assert body.feet(0.0)[0] == pytest.approx(feet)
        reached = body.aim(random.uniform(-1, 1, 6) * [0.1, 0.1, 0.15, 0.5, 0.5, 0.5])
        for _ in range(220):
            body.advance(0.02)
            feet = body.feet(0.0)[0]
            assert legs.ik(feet, legs.home)[1]
        pose = transform(reached[:3], reached[3:])
        assert feet @ pose[:3, :3].T + pose[:3, 3] == pytest.approx(legs.home_feet, abs=1e-6)
