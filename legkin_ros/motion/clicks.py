"""Clicks into targets, and the surface that is drawn for them to land on."""

from collections.abc import Iterator

import numpy as np

from legkin_ros.kinematics.chain import Chain
from legkin_ros.model.transforms import Array

_PARALLEL = 1e-4  # rad
_TILES = 48  # along a side


class ClickSurface:
    """A square through a tip's home position: in a planar arm's plane, and otherwise level.

    An arm counts as planar if all its hinges are parallel, even with a slide along them.
    """

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        home = chain.fk(chain.home)[:3, 3]
        normal = _plane_normal(chain)
        self.planar = normal is not None
        up = chain.robot.base_pose[2, :3]
        self.normal = up if normal is None else normal * (-1 if normal @ up < 0 else 1)
        climb = self.normal @ chain.jacobian(chain.home)[:3]
        lifts = np.abs(climb) > _PARALLEL
        travel = (np.array([chain.lower, chain.upper]) - chain.home)[:, lifts] * climb[lifts]
        self._heights = self.normal @ home + np.sort(travel, axis=0).sum(axis=1)

        self.depth = float(self.normal @ home - self._heights[0])  # m that its slides go down

        first = next((j for j in chain.robot.path(chain.tip) if j.moves), None)
        root = chain.robot.link_poses(chain.robot.home_q)[first.child][:3, 3] if first else home
        x = np.cross(np.eye(3)[np.abs(self.normal).argmin()], self.normal)
        x /= np.linalg.norm(x)
        self.pose = np.eye(4)  # of its centre, with z along the normal
        self.pose[:3, :3] = np.column_stack([x, np.cross(self.normal, x), self.normal])
        self.pose[:3, 3] = root + self.normal * (self.normal @ (home - root))
        self.side = 2 * chain.size

    def project(self, point: Array) -> Array:
        """For a planar arm, the nearest to `point` (3,) at a height that its tip can have."""
        if not self.planar:
            return point
        height = self.normal @ point
        return point + self.normal * (np.clip(height, *self._heights) - height)

    def reachable(self, pose: Array) -> Iterator[Array]:
        """The part of the square that the tip can reach, if the square is at `pose` (4, 4).

        It comes a row at a time, as rectangles (N, 2, 2): the lowest x and y, then the highest.
        """
        ticks = np.linspace(-0.5, 0.5, _TILES + 1) * self.side
        last = np.zeros(len(ticks), dtype=bool)
        for row, y in enumerate(ticks):
            corners = pose[:3, 3] + y * pose[:3, 1] + np.outer(ticks, pose[:3, 0])
            reached = self.chain.ik_batch(corners).status == 0
            both, last = reached & last, reached
            edges = np.flatnonzero(np.diff(both[:-1] & both[1:], prepend=False, append=False))
            runs = ticks[edges].reshape(-1, 2)
            yield np.stack([runs, np.broadcast_to([ticks[row - 1], y], runs.shape)], axis=2)


def _plane_normal(chain: Chain) -> Array | None:
    columns = np.hstack(list(chain.jacobian(chain.sample(8))))
    directions, turning, _ = np.linalg.svd(columns[3:])
    if not len(turning):
        return None
    if turning[0] > _PARALLEL:
        return directions[:, 0] if turning[1] < _PARALLEL * turning[0] else None
    directions, sliding, _ = np.linalg.svd(columns[:3])
    return directions[:, 2] if sliding[2] < _PARALLEL * sliding[0] else None
