"""The surface for RViz's clicks, which is drawn where the tip can go."""

import time
from collections.abc import Iterator

import numpy as np
from visualization_msgs.msg import Marker

from legkin_ros.model.transforms import Array, transform
from legkin_ros.motion.clicks import ClickSurface
from legkin_ros.motion.solver import Solver
from legkin_ros.nodes import markers

NAME = "click_surface"
_UNDER = 0.003  # m; a planar arm's surface lies under its paper
_BUDGET = 0.005  # s of IK in one call, so that no stream of targets waits for it


class SurfaceDisplay:
    """A level surface follows the lowest tip, since RViz cannot grab a handle through it."""

    def __init__(self, solver: Solver, surface: ClickSurface) -> None:
        self._solver, self._surface = solver, surface
        self._pose: Array | None = None
        self._rows: Iterator[Array] | None = None  # while it is being worked out
        self._tiles: list[Array] = []

    def changes(self, q: Array) -> list[Marker]:
        """The marker, if it has changed. Call it often, with all the joints of a robot at rest."""
        surface, robot = self._surface, self._solver.robot
        if not surface.planar and robot.profile.paper:
            return []  # it would cover the drawing, and the paper is there to click on
        pose = surface.pose
        if not surface.planar:
            tips = self._solver.poses((*robot.tips, surface.chain.tip), q)
            lowest = min(float((tip[:3, 3] - pose[:3, 3]) @ surface.normal) for tip in tips)
            pose = pose @ transform((0, 0, lowest))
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
        pose = self._pose @ transform((0, 0, -_UNDER * surface.planar))
        return [markers.tiles(NAME, robot.root, pose, np.concatenate(self._tiles), markers.GLASS)]
