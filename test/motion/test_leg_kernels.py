import numpy as np
import pytest

from legkin_ros.motion.leg_kernels import damped_solve


@pytest.mark.parametrize("shape", [(3, 3), (3, 2), (2, 3)])
def test_it_equals_least_squares_on_the_stacked_system(shape):
    random = np.random.default_rng(0)
    matrices, vectors = random.normal(size=(4, *shape)), random.normal(size=(8, shape[0]))
    matrices[0, :, 1] = matrices[0, :, 0]  # as at a straight knee
    out = np.empty((8, shape[1]))
    damped_solve()(matrices, vectors, 1e-4, out)
    for i, vector in enumerate(vectors):
        stacked = np.vstack([matrices[i % 4], 1e-2 * np.eye(shape[1])])
        expected = np.linalg.lstsq(stacked, np.append(vector, np.zeros(shape[1])), rcond=None)[0]
        assert out[i] == pytest.approx(expected, abs=1e-6)
