import numba
import numpy as np

from legkin_ros.kinematics.kernels.angles import phase, phasor


@numba.njit
def both(angles, units):
    for i in range(len(angles)):
        angles[i], units[i] = phase(units[i]), phasor(angles[i])


def test_as_exact_as_the_c_library():
    rng = np.random.default_rng(0)
    edges = np.arange(-1024, 1025) * np.pi / 512
    angles = np.concatenate([edges, *(rng.uniform(-x, x, 50_000) for x in (1e-9, 7, 1e6))])
    units = np.exp(1j * angles)
    phases, phasors = angles.copy(), units.copy()
    both(phases, phasors)
    assert np.abs(phasors - units).max() < 5e-16
    tiny = np.abs(angles) <= 1e-9  # as the errors of a solved pose are
    assert np.all(np.abs(phases - angles)[tiny] <= 1e-15 * np.abs(angles[tiny]))
    assert np.abs(phases - np.angle(units)).max() < 5e-16
