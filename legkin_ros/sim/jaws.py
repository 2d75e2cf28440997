"""Jaws that collide by their true shape: a hull would fill the gap that they grip with."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy.spatial import ConvexHull

from legkin_ros.model.meshes import hull_corners, triangles
from legkin_ros.model.parts import Mesh, Vector
from legkin_ros.model.robot import Robot
from legkin_ros.model.tools import hand_links, tool_axis
from legkin_ros.model.transforms import Array

_SLABS = 8
_NEARLY_CONVEX = 0.8  # of its hull's volume; such a mesh is not worth the cost of cutting


def jaw_axes(robot: Robot) -> dict[str, Array]:
    """For each link of a hand, the way that the tool points, in its frame, with the jaws closed."""
    axes: dict[str, Array] = {}
    for gripper in robot.grippers:
        q = robot.home_q.copy()
        q[robot.index(gripper.joint)] = gripper.closed
        poses = robot.link_poses(q)
        way = poses[gripper.tip][:3, :3] @ tool_axis(robot, gripper.tip)
        axes |= {link: way @ poses[link][:3, :3] for link in hand_links(robot, gripper)}
    return axes


@lru_cache(maxsize=64)
def slabs(mesh: Mesh, axis: Vector) -> list[Array]:
    """The corners of the convex slices of `mesh` across `axis`; none if its hull will do.

    The mesh need not be watertight. A gap between two prongs of one mesh stays filled.
    """
    faces = triangles(mesh)
    edges = np.stack([faces, np.roll(faces, 1, axis=1)], axis=2).reshape(-1, 2, 3)
    heights = edges @ axis
    levels = np.linspace(heights.min(), heights.max(), _SLABS + 1)
    cuts = []
    for level in levels:
        crosses = (heights[:, 0] < level) != (heights[:, 1] < level)
        (first, last), (low, high) = edges[crosses].swapaxes(0, 1), heights[crosses].T
        cuts.append(first + (last - first) * ((level - low) / (high - low))[:, None])
    parts, volume = [], 0.0
    for (low, high), ends in zip(pairwise(levels), pairwise(cuts), strict=True):
        inside = edges[(low <= heights[:, 0]) & (heights[:, 0] <= high), 0]
        points = np.unique(np.vstack([inside, *ends]), axis=0)
        if len(points) > 3:
            hull = ConvexHull(points, qhull_options="QJ")  # joggled, since it may be flat
            parts.append(points[hull.vertices])
            volume += hull.volume
    if len(parts) < 2:
        return []
    whole = ConvexHull(hull_corners(mesh), qhull_options="QJ").volume
    return parts if volume < _NEARLY_CONVEX * whole else []
