"""Clicks into targets, and the surface that is drawn for them to land on."""

import numpy as np

from legkin_ros.kinematics.chain import Chain
from legkin_ros.model.transforms import Array

_PARALLEL = 1e-4  # rad


class ClickSurface:
    """A square through a tip's home position: in a planar arm's plane, and otherwise level.

    An arm counts as planar if all its hinges are parallel, even with a slide along them.
    """

    def __init__(self, chain: Chain) -> None:
        home = chain.fk(chain.home)[:3, 3]
        normal = _plane_normal(chain)
        self.planar = normal is not None
        up = chain.robot.base_pose[2, :3]
        self.normal = up if normal is None else normal * (-1 if normal @ up < 0 else 1)
        climb = self.normal @ chain.jacobian(chain.home)[:3]
        lifts = np.abs(climb) > _PARALLEL
        travel = (np.array([chain.lower, chain.upper]) - chain.home)[:, lifts] * climb[lifts]
        self._heights = self.normal @ home + np.sort(travel, axis=0).sum(axis=1)

        first = next((j for j in chain.robot.path(chain.tip) if j.moves), None)
        root = chain.robot.link_poses(chain.robot.home_q)[first.child][:3, 3] if first else home
        x = np.cross(np.eye(3)[np.abs(self.normal).argmin()], self.normal)
        x /= np.linalg.norm(x)
        self.pose = np.eye(4)  # of its centre, with z along the normal
        self.pose[:3, :3] = np.column_stack([x, np.cross(self.normal, x), self.normal])
        self.pose[:3, 3] = root + self.normal * (self.normal @ (home - root))
        self.side = 2 * chain.size

    def project(self, point: Array) -> Array:
        """For a planar arm, the nearest point at a height that its tip can have."""
        if not self.planar:
            return point
        height = self.normal @ point
        return point + self.normal * (np.clip(height, *self._heights) - height)


def _plane_normal(chain: Chain) -> Array | None:
    columns = np.hstack(list(chain.jacobian(chain.sample(8))))
    directions, turning, _ = np.linalg.svd(columns[3:])
    if not len(turning):
        return None
    if turning[0] > _PARALLEL:
        return directions[:, 0] if turning[1] < _PARALLEL * turning[0] else None
    directions, sliding, _ = np.linalg.svd(columns[:3])
    return directions[:, 2] if sliding[2] < _PARALLEL * sliding[0] else None
