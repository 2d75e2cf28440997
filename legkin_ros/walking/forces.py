"""Sharing the trunk's weight and a correcting torque among the feet that stand."""

import numpy as np

from legkin_ros.model.transforms import Array

_FRICTION = 0.6  # what the feet are asked for; a floor should offer more
# Two feet cannot meet all six demands. The sideways force gives way, so that the trunk stays
# level and sways like a pendulum, which the next step catches.
_GIVE = np.diag([3.0, 3.0, 1e-4, 1e-3, 1e-3, 1e-2])
# The cross product with a point, as a linear map of that point.
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(0, 2, 1).reshape(3, 9)


def share(feet: Array, loads: Array, force: Array, torque: Array, length: float) -> Array:
    """The floor's force on each foot, within the friction cone about z.

    `feet` are measured from the centre of mass; `loads` (0…1) say how much each may carry;
    `length` is the legs', and makes torques comparable with forces.
    """
    effects = np.empty((len(feet), 6, 3))
    effects[:, :3] = np.eye(3)
    effects[:, 3:] = (feet / length @ _CROSS).reshape(-1, 3, 3)
    weighted = effects * loads[:, None, None]
    normal = (weighted @ effects.transpose(0, 2, 1)).sum(axis=0) + _GIVE
    forces = np.matmul(np.linalg.solve(normal, np.concatenate([force, torque / length])), weighted)
    forces[:, 2] = np.maximum(forces[:, 2], 0.0)
    grip = _FRICTION * forces[:, 2]
    forces[:, :2] *= (grip / np.maximum(np.hypot(forces[:, 0], forces[:, 1]), grip + 1e-9))[:, None]
    return forces
