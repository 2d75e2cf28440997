"""A robot's links and a scene as shaded triangles, for Matplotlib's 3D axes."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import to_rgba
from mpl_toolkits.mplot3d.art3d import Poly3DCollection
from scipy.spatial import ConvexHull

from legkin_ros.errors import LegkinError
from legkin_ros.model.meshes import hull_corners, triangles
from legkin_ros.model.parts import Box, Cylinder, Geometry, Mesh
from legkin_ros.model.robot import Robot
from legkin_ros.model.scene import Scene
from legkin_ros.model.transforms import Array, inverse

_LINK_COLOUR = "#8fa3b0"
_MOST_FACES = 1500  # of a mesh; a finer one is drawn as its hull
_LIGHT = np.array([0.3, -0.5, 0.81])


class Solids(NamedTuple):
    """Triangles in the base frame, (n, 3, 3) in metres, and a row of RGBA for each."""

    faces: Array
    colours: Array

    @classmethod
    def joined(cls, parts: Iterable["Solids"]) -> "Solids":
        """All the `parts` as one."""
        faces, colours = zip((np.zeros((0, 3, 3)), np.zeros((0, 4))), *parts, strict=True)
        return cls(np.concatenate(faces), np.concatenate(colours))

    def within(self, low: Array, high: Array, longest: float) -> "Solids":
        """Cut to edges of at most `longest`, without what is outside the box from `low` to `high`.

        Matplotlib sorts whole triangles by depth and clips none, so large ones would hide small.
        """
        faces, colours = self
        while True:
            near = ((faces.max(axis=1) >= low) & (faces.min(axis=1) <= high)).all(axis=1)
            faces, colours = faces[near], colours[near]
            edges = np.linalg.norm(np.roll(faces, -1, axis=1) - faces, axis=2)
            if not (long := edges.max(axis=1, initial=0.0) > longest).any():
                return Solids(faces, colours)
            order = (edges[long].argmax(axis=1)[:, None] + np.arange(3)) % 3
            a, b, c = np.take_along_axis(faces[long], order[..., None], axis=1).swapaxes(0, 1)
            halves = [np.stack(ends, axis=1) for ends in ((a, (a + b) / 2, c), ((a + b) / 2, b, c))]
            faces = np.concatenate([faces[~long], *halves])
            colours = np.concatenate([colours[~long], colours[long], colours[long]])


def robot_solids(robot: Robot, q: Array) -> Solids:
    """The visual shapes of `robot`, or else its collision shapes, with all its joints at `q`."""
    poses = robot.link_poses(q)
    return Solids.joined(
        _solid(shape.geometry, poses[name] @ shape.origin, shape.rgba or _LINK_COLOUR)
        for name, link in robot.links.items()
        for shape in [each for each in link.visuals if len(_faces(each.geometry))]
        or link.collisions
    )


def scene_solids(robot: Robot, scene: Scene) -> Solids:
    """The objects of `scene` where they start, seen from where `robot` starts."""
    world = inverse(scene.with_robot(robot).base_pose)
    return Solids.joined(_solid(o.geometry, world @ o.pose, o.rgba) for o in scene.objects)


def add_solids(axes: Any, solids: Solids) -> Any:
    """Draw `solids` on the 3D `axes`, and return the artist."""
    # Without antialiasing no seams show between the triangles.
    artist = Poly3DCollection(
        solids.faces, facecolors=solids.colours, linewidths=0, antialiased=False, zorder=3
    )
    if len(solids.faces):
        axes.add_collection(artist, autolim=False)
    return artist


def _solid(geometry: Geometry, pose: Array, colour: Any) -> Solids:
    faces = _faces(geometry) @ pose[:3, :3].T + pose[:3, 3]
    normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
    facing = np.abs(normals @ _LIGHT) / (np.linalg.norm(normals, axis=1) + 1e-30)
    colours = np.tile(to_rgba(colour), (len(faces), 1))
    colours[:, :3] = colours[:, :3] * (0.5 + 0.4 * facing[:, None]) + 0.1 * facing[:, None]
    return Solids(faces, colours)


@lru_cache(maxsize=256)
def _faces(geometry: Geometry) -> Array:
    turn = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ring = np.column_stack([np.cos(turn), np.sin(turn)])
    if isinstance(geometry, Mesh):
        try:
            if len(faces := triangles(geometry)) <= _MOST_FACES:
                return faces
            points = hull_corners(geometry)
        except LegkinError:  # the simulator has reported it
            return np.zeros((0, 3, 3))
    elif isinstance(geometry, Box):
        points = np.array(list(product((-0.5, 0.5), repeat=3))) * geometry.size
    elif isinstance(geometry, Cylinder):
        rims = product(geometry.radius * ring, (-0.5, 0.5))
        points = np.array([(*xy, end * geometry.length) for xy, end in rims])
    else:
        rings = product(ring, np.linspace(-1.4, 1.4, 8))
        points = geometry.radius * np.array([(*xy * np.cos(up), np.sin(up)) for xy, up in rings])
    return points[ConvexHull(points, qhull_options="QJ").simplices]
