"""Sharing the trunk's weight and a correcting torque among the feet that stand."""

import numpy as np

from legkin_ros.model.transforms import Array
from legkin_ros.walking.kernels import least_forces

_FRICTION = 0.6  # what the feet are asked for; a floor should offer more
# Two feet cannot meet all six demands. The sideways force gives way, so that the trunk stays
# level and sways like a pendulum, which the next step catches.
_GIVE = np.diag([3.0, 3.0, 1e-4, 1e-3, 1e-3, 1e-2, 0.0])[:6]


def share(feet: Array, loads: Array, force: Array, torque: Array, length: float) -> Array:
    """The floor's force on each foot, within the friction cone about z.

    `feet` are measured from the centre of mass; `loads` (0…1) say how much each may carry;
    `length` is the legs', and makes torques comparable with forces.
    """
    system, forces = _GIVE.copy(), np.empty((len(feet), 3))
    system[:3, 6], system[3:, 6] = force, torque / length
    levers = np.divide(feet, length, dtype=float)
    least_forces()(levers, np.asarray(loads, float), system, _FRICTION, forces)
    return forces
