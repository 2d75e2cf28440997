"""The surface for RViz's clicks, which is drawn where the tip can go."""

import time
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from visualization_msgs.msg import Marker

from legkin_ros.model.transforms import Array, transform
from legkin_ros.motion.clicks import ClickSurface
from legkin_ros.motion.solver import Solver
from legkin_ros.nodes import markers

_UNDER = 0.003  # m below the pen's lowest place
_BUDGET = 0.005  # s of IK in one call, so that no stream of targets waits for it


class SurfaceDisplay:
    """It follows the lowest tip, since RViz cannot grab a handle through it.

    A plotter's stays under its paper.
    """

    def __init__(self, solver: Solver, surface: ClickSurface) -> None:
        self._solver, self._surface = solver, surface
        self._under_paper = surface.planar and solver.robot.profile.paper is not None
        self._pose: Array | None = None
        self._rows: Iterator[Array] | None = None  # while it is being worked out
        self._tiles: list[Array] = []
        self._hidden = False

    def hide(self) -> list[Marker]:
        """The marker that takes it off a drawing, if it could cover one. `show` undoes this."""
        if self._hidden or self._under_paper or not self._solver.robot.profile.paper:
            return []
        self._hidden, self._pose = True, None
        return [self._marker(np.eye(4), [])]

    def show(self) -> None:
        """Let `changes` draw it again."""
        self._hidden = False

    def changes(self, q: Array) -> list[Marker]:
        """The marker, if it has changed. Call it often, with all the joints of a robot at rest."""
        if self._hidden:
            return []
        surface, pose = self._surface, self._surface.pose
        if not self._under_paper:
            tips = (surface.chain.tip, *(() if surface.planar else self._solver.robot.tips))
            places = np.array([tip[:3, 3] for tip in self._solver.poses(tips, q)])
            pose = pose @ transform((0, 0, float(((places - pose[:3, 3]) @ surface.normal).min())))
        if self._pose is None or np.abs(pose - self._pose).max() > surface.side / 400:
            self._pose, self._rows, self._tiles = pose, surface.reachable(pose), []
        if self._rows is None:
            return []
        deadline = time.monotonic() + _BUDGET
        for row in self._rows:
            self._tiles.append(row)
            if time.monotonic() > deadline:
                return []
        self._rows = None
        depth = surface.depth + _UNDER if self._under_paper else 0.0
        return [self._marker(self._pose @ transform((0, 0, -depth)), np.concatenate(self._tiles))]

    def _marker(self, pose: Array, tiles: ArrayLike) -> Marker:
        return markers.tiles("click_surface", self._solver.robot.root, pose, tiles, markers.GLASS)
