"""The ground as the feet have felt it. Points seen from above are complex numbers, x + iy."""

from collections.abc import Sequence

import numpy as np

from legkin_ros.model.transforms import Array

_STEEPEST = 0.7  # rise over run
_EVEN = 0.05  # of the gait's height, by which feet on a level floor may differ
_RAMP = 0.28, 0.36  # rise over run, between which a slope becomes steep
_ROUGH = 0.04, 0.09  # of the gait's height, between which a miss turns into a stair
_MEMORY = 0.8  # of the roughness that is left after each footfall


class Ground:
    """A plane through the place where each foot last stood.

    Args:
        places, heights: of the feet's centres, in m.
        size: the gait's height, in m.
    """

    def __init__(self, places: Sequence[complex], heights: Sequence[float], size: float) -> None:
        self.places, self.heights = list(places), list(heights)
        self._size = size
        self.slope = 0j  # points uphill; its length is rise over run
        self._roughness = 0.0  # m by which feet have lately missed the height expected
        self.fit(1.0)

    @property
    def level(self) -> bool:
        """Whether all the feet last stood at about one height."""
        return max(self.heights) - min(self.heights) < _EVEN * self._size

    @property
    def rampness(self) -> float:
        """How surely (0…1) it is a steep, smooth slope, and neither easy ground nor stairs."""
        steep = (abs(self.slope) - _RAMP[0]) / (_RAMP[1] - _RAMP[0])
        smooth = (_ROUGH[1] - self._roughness / self._size) / (_ROUGH[1] - _ROUGH[0])
        return min(max(min(steep, smooth), 0.0), 1.0)

    def touch(self, foot: int, place: complex, height: float) -> None:
        """Note where a foot has landed, in m."""
        self._roughness = max(self._roughness * _MEMORY, abs(height - self.height(place)))
        self.places[foot], self.heights[foot] = place, height

    def miss(self, foot: int, place: complex, height: float) -> None:
        """Note where a foot has reached without finding the ground, in m: it lies lower still."""
        if height < self.height(place):
            self.places[foot], self.heights[foot] = place, height

    def fit(self, share: float) -> None:
        """Move the slope by this share (0…1) of the way to the one that fits the feet best."""
        self._middle = sum(self.places) / len(self.places)
        self._mean = sum(self.heights) / len(self.heights)
        xx = yy = 0.01 * self._size**2  # feet in a line say nothing of the slope across it
        xy = xz = yz = 0.0
        for place, height in zip(self.places, self.heights, strict=True):
            x, y = (place - self._middle).real, (place - self._middle).imag
            xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
            xz, yz = xz + x * (height - self._mean), yz + y * (height - self._mean)
        slope = complex(yy * xz - xy * yz, xx * yz - xy * xz) / (xx * yy - xy * xy)
        self.slope += (at_most(slope, _STEEPEST) - self.slope) * min(share, 1.0)

    def rise(self, step: complex) -> float:
        """The height gained over a step, or the rate of climb at a velocity."""
        return (self.slope.conjugate() * step).real

    def height(self, place: complex) -> float:
        """Of the centre of a foot that stands at `place`."""
        return self._mean + self.rise(place - self._middle)


def is_slope(feet: Array, size: float) -> bool:
    """Whether `feet` (m, z up) lie in one plane that is not level. `size` is the gait's height."""
    plane = np.column_stack([feet[:, :2], np.ones(len(feet))])
    fitted = plane @ np.linalg.lstsq(plane, feet[:, 2], rcond=None)[0]
    return bool(np.ptp(fitted) > _EVEN * size > 4 * np.ptp(feet[:, 2] - fitted))


def at_most(vector: complex, length: float) -> complex:
    """`vector`, shortened to `length` if it is longer."""
    return vector if abs(vector) <= length else vector * length / abs(vector)
