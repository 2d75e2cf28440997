import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from legkin_ros.model.transforms import shortest_turn


@pytest.mark.parametrize("end", [(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0.6, 0, -0.8)])
def test_it_takes_one_vector_to_the_other_by_the_angle_between_them(end):
    turn = shortest_turn(np.eye(3)[0], np.array(end))
    assert Rotation.from_rotvec(turn).apply([1, 0, 0]) == pytest.approx(end)
    assert np.linalg.norm(turn) == pytest.approx(np.arccos(end[0]))
