"""A move as a picture: the robot before and after, the tip's path, and the joints over time."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from legkin_ros.connection.recording import Recording
from legkin_ros.kinematics.chain import Chain
from legkin_ros.model.scene import Scene
from legkin_ros.model.transforms import Array
from legkin_ros.motion.line import CartesianLine
from legkin_ros.plots.arm import LINK_COLOUR, TARGET_COLOUR, fit_cube
from legkin_ros.plots.solids import Solids, add_solids, robot_solids, scene_solids
from legkin_ros.plots.style import new_figure, save

PATH_COLOUR = "#1f5fd6"
_FAINT, _ERROR_COLOUR, _FLOOR = "#b8c0c8", "#c62828", "#e3e0d8"
_PIECES = 16  # across the view, into which large faces are cut


def draw_stage(
    axes: Any, chain: Chain, line: CartesianLine, recording: Recording, scene: Scene | None = None
) -> Solids:
    """The robot as it starts, faintly, the floor and the target; with room for all of the move.

    Returns the objects of `scene` that are in view, to be drawn together with the robot.
    """
    robot, scene = chain.robot, scene or Scene()
    poses = robot.link_poses(recording.joints[0])
    limbs = [
        np.array([poses[link][:3, 3] for link in (robot.root, *(j.child for j in robot.path(tip)))])
        for tip in dict.fromkeys([*robot.tips, chain.tip])
    ]
    axes.computed_zorder = False
    for limb in limbs:
        axes.plot(*limb.T, "o-", color=_FAINT, linewidth=2, markersize=3, zorder=2)
    axes.plot(*line.end[:, None], "*", color=TARGET_COLOUR, markersize=13, label="target", zorder=9)
    rows = recording.joints[np.linspace(0, len(recording.times) - 1, 8).astype(int)]
    fit_cube(axes, np.vstack([*limbs, *(skeleton(chain, q) for q in rows), line.end]))
    # From the side of the limb that moves, so that the others do not hide it.
    x, y = recording.points[0, :2]
    if len(limbs) > 1:
        axes.view_init(elev=20, azim=np.copysign(60 if x >= 0 else 120, y))
    elif scene.objects:  # from the front, so that the arm hides neither them nor the path
        across = x * line.shift[1] - y * line.shift[0]
        outwards = x * line.shift[0] + y * line.shift[1]
        axes.view_init(
            elev=25, azim=np.degrees(np.arctan2(y, x)) - np.copysign(25, across * outwards)
        )
    low, high = np.transpose([axes.get_xlim(), axes.get_ylim(), axes.get_zlim()])
    if scene.floor:
        z = scene.floor.height - scene.with_robot(robot).base_pose[2, 3]
        across, along = np.meshgrid(*np.transpose([low, high])[:2])
        if low[2] <= z <= high[2]:
            axes.plot_surface(across, along, 0 * across + z, color=_FLOOR, shade=False, zorder=1)
    side = (high - low).max()
    return scene_solids(robot, scene).within(low - side / 6, high + side / 6, side / _PIECES)


def posed(axes: Any, chain: Chain, q: Array, objects: Solids) -> Solids:
    """The shapes of the robot with all its joints at `q`, among the `objects`, for `axes`."""
    links = robot_solids(chain.robot, q)
    longest = np.ptp(axes.get_xlim()) / _PIECES
    return Solids.joined([links.within(np.full(3, -np.inf), np.full(3, np.inf), longest), objects])


def skeleton(chain: Chain, q: Array) -> Array:
    """The origins of the `chain`'s links in metres, with all the robot's joints at `q`."""
    return chain.frames(q[chain.indices])[:, :3, 3]


def plot_move(
    chain: Chain,
    line: CartesianLine,
    recording: Recording,
    measured: bool,
    path: Path,
    scene: Scene | None = None,
    way: Array | None = None,
) -> None:
    """Draw a move into a file.

    Args:
        chain: to the tip that moved.
        line: from the tip's start to its target.
        recording: of the move.
        measured: False if the recording is of the command.
        path: of the picture.
        scene: what stands around the robot.
        way: the tip's planned points (n, 3) in metres, if it was not to keep to the line.
    """
    figure = new_figure(10.0, 5.2)
    grid = figure.add_gridspec(2, 2, width_ratios=(1.15, 1))
    stage: Any = figure.add_subplot(grid[:, 0], projection="3d")
    objects = draw_stage(stage, chain, line, recording, scene)
    add_solids(stage, posed(stage, chain, recording.joints[-1], objects))
    end = skeleton(chain, recording.joints[-1])
    stage.plot(*end.T, "o-", color=LINK_COLOUR, linewidth=1, ms=3, label="at the end", zorder=4)
    stage.plot(*recording.points.T, color=PATH_COLOUR, linewidth=2, label="path", zorder=5)
    stage.legend(loc="upper center", ncols=3, frameon=False, fontsize=9)

    joints = figure.add_subplot(grid[0, 1])
    curves = joints.plot(recording.times, recording.joints[:, chain.indices])
    names = [name.replace("$", r"\$") for name in chain.joint_names]
    joints.legend(curves, names, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    slides = any(chain.robot.joints[name].type == "prismatic" for name in chain.joint_names)
    joints.set(ylabel="joints (rad, m)" if slides else "joints (rad)")
    errors = figure.add_subplot(grid[1, 1], sharex=joints)
    off = line.distances(recording.points) if way is None else _distances(recording.points, way)
    errors.plot(recording.times, off * 1e3, color=_ERROR_COLOUR)
    errors.set(
        xlabel="time (s)",
        ylabel=f"off the {'line' if way is None else 'path'} (mm)",
        ylim=(0, None),
    )
    for axes in (joints, errors):
        axes.grid(alpha=0.3)
    miss = line.miss(recording.poses[-1])[0] * 1e3
    outcome = f"ends {miss:.3f} mm from its target" if measured else "as commanded, not measured"
    figure.suptitle(f"{chain.robot.name}: {chain.tip} {outcome}", parse_math=False)
    save(figure, path)


def _distances(points: Array, way: Array) -> Array:
    """Of each point from the nearest on the lines that join the points of `way`."""
    nearest = KDTree(way).query(points)[1]
    gaps = []
    for other in (np.maximum(nearest - 1, 0), np.minimum(nearest + 1, len(way) - 1)):
        offset, step = points - way[nearest], way[other] - way[nearest]
        share = np.clip((offset * step).sum(axis=1) / ((step * step).sum(axis=1) + 1e-30), 0, 1)
        gaps.append(np.linalg.norm(offset - share[:, None] * step, axis=1))
    return np.min(gaps, axis=0)
