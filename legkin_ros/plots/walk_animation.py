"""A walk as a GIF: a stick figure over a floor grid, drawn with no OpenGL."""

import math
from pathlib import Path

import numpy as np
from matplotlib.animation import PillowWriter
from matplotlib.collections import LineCollection, PolyCollection
from scipy.ndimage import uniform_filter1d
from scipy.spatial import ConvexHull

from legkin_ros.model.parts import Box
from legkin_ros.model.transforms import Array, transform
from legkin_ros.motion.legs import Legs
from legkin_ros.plots.style import new_figure
from legkin_ros.sim.walk_record import Walk
from legkin_ros.walking.gait_choice import gait_for
from legkin_ros.walking.walker import PERIOD

_FRAME_RATE = 25
_LONGEST = 3.0  # s, from the end of the walk
_GRID = 0.7  # of the legs' length
# Rows: right, up and towards the camera, which looks from the front right and above.
_VIEW = transform(rpy=(math.radians(-68), 0, 0))[:3, :3] @ transform(rpy=(0, 0, -0.55))[:3, :3]
_COLORS = ("tab:blue", "tab:orange")  # of the legs that step in each half of the period


def animate_walk(walk: Walk, legs: Legs, title: str, path: Path) -> None:
    """Write the last seconds of `walk` as a GIF file at `path`."""
    figure = new_figure(4.4, 2.8)
    axes = figure.add_axes((0, 0, 1, 1))
    figure.set_layout_engine("none")
    size = max(legs.longest, float(np.abs(legs.home_feet[:, :2]).max()))
    axes.set(xlim=(-2.2 * size, 2.2 * size), ylim=(-0.95 * size, 1.85 * size))
    axes.set_axis_off()
    floor = LineCollection([], colors="0.85", linewidths=0.8, antialiaseds=False)
    trunk = PolyCollection([], facecolors="0.4", edgecolors="0.25", linewidths=5, zorder=4)
    trunk.set_joinstyle("round")
    axes.add_collection(floor)
    axes.add_collection(trunk)
    (trail,) = axes.plot([], [], color="tab:green", linewidth=1, zorder=2)
    (support,) = axes.plot([], [], "o", color="tab:red", markersize=9, zorder=2.5)
    colors = [_COLORS[phase >= 0.5] for phase in (walk.gait or gait_for(legs)).phases]
    limbs = [axes.plot([], [], "-o", color=c, linewidth=4, markersize=4)[0] for c in colors]
    tops = LineCollection([], colors="tab:brown", linewidths=1.0, zorder=1.5)
    axes.add_collection(tops)
    edges, track = _top_edges(walk), walk.poses[:, :3] * (1, 1, 0)
    if walk.footholds is not None:
        ground = walk.footholds[:, :, 2].mean(axis=1)
        track[:, 2] = uniform_filter1d(ground, round(0.5 / PERIOD), mode="nearest")
    level = walk.scene.floor.height if walk.scene and walk.scene.floor else 0.0
    caption = axes.text(0.02, 0.97, "", transform=axes.transAxes, va="top", parse_math=False)

    first = max(0, len(walk.times) - round(_LONGEST / PERIOD))
    writer = PillowWriter(fps=_FRAME_RATE)
    with writer.saving(figure, path, dpi=100):
        for row in range(first, len(walk.times), round(1 / PERIOD / _FRAME_RATE)):
            under = track[row]
            joints = (_skeleton(walk, legs, row) - under) @ _VIEW.T
            hips = joints[:, :-2, :2].reshape(-1, 2)
            trunk.set_verts([hips[ConvexHull(hips, qhull_options="QJ").vertices]])
            for limb, points in zip(limbs, joints, strict=True):
                limb.set_data(points[-3:, 0], points[-3:, 1])
                limb.set_zorder(5 if points[-3, 2] > joints[:, -3, 2].mean() else 3)
            support.set_data(*joints[walk.footfalls[row], -1, :2].T)
            trail.set_data(*((track[: row + 1] - under) @ _VIEW[:2].T).T)
            grid = _grid(under, size) + np.array([0.0, 0.0, level - under[2]])
            floor.set_segments(list(grid @ _VIEW[:2].T))
            tops.set_segments(list((edges - under) @ _VIEW[:2].T))
            caption.set_text(f"{title}\n{walk.times[row]:.1f} s")
            writer.grab_frame()


def _skeleton(walk: Walk, legs: Legs, row: int) -> Array:
    """(legs, points, 3): each leg's joints and its foot, in the world."""
    robot = legs.robot
    poses = robot.link_poses(walk.joints[row])
    links = [[*(robot.joints[name].child for name in leg.joints), leg.tip] for leg in robot.legs]
    points = np.array([[poses[link][:3, 3] for link in leg] for leg in links])
    body = transform(walk.poses[row, :3], walk.poses[row, 3:])
    return points @ (body[:3, :3] @ legs.root_in_body).T + body[:3, 3]


def _top_edges(walk: Walk) -> Array:
    """(edges, 2, 3): the outline of the top of each box in the scene."""
    corners = np.array([(1, 1, 1), (1, -1, 1), (-1, -1, 1), (-1, 1, 1)]) / 2
    edges = [np.empty((0, 2, 3))]
    for item in walk.scene.objects if walk.scene else ():
        if isinstance(item.geometry, Box) and not item.loose:
            top = corners * item.geometry.size @ item.pose[:3, :3].T + item.pose[:3, 3]
            edges.append(np.stack([top, np.roll(top, 1, axis=0)], axis=1))
    return np.concatenate(edges)


def _grid(center: Array, size: float) -> Array:
    """The floor's lines, measured from `center`, for legs of this `size`."""
    extent, gap = 6 * size, _GRID * size
    steps = np.arange(-math.ceil(extent / gap), extent / gap) * gap
    along_y = [[(x, -extent, 0), (x, extent, 0)] for x in steps - center[0] % gap]
    along_x = [[(-extent, y, 0), (extent, y, 0)] for y in steps - center[1] % gap]
    return np.array(along_x + along_y)
