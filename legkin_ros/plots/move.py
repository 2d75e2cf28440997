"""A move as a picture: the robot before and after, the tip's path, and the joints over time."""

from pathlib import Path
from typing import Any

import numpy as np

from legkin_ros.connection.recording import Recording
from legkin_ros.kinematics.chain import Chain
from legkin_ros.model.transforms import Array
from legkin_ros.motion.line import CartesianLine
from legkin_ros.plots.arm import LINK_COLOUR, TARGET_COLOUR, fit_cube
from legkin_ros.plots.style import new_figure, save

PATH_COLOUR = "#1f5fd6"
_FAINT, _ERROR_COLOUR = "#b8c0c8", "#c62828"


def draw_stage(axes: Any, chain: Chain, line: CartesianLine, recording: Recording) -> None:
    """The whole robot as it starts, faintly, and the target; with room for all of the move."""
    robot = chain.robot
    poses = robot.link_poses(recording.joints[0])
    limbs = [
        np.array([poses[link][:3, 3] for link in (robot.root, *(j.child for j in robot.path(tip)))])
        for tip in dict.fromkeys([*robot.tips, chain.tip])
    ]
    for limb in limbs:
        axes.plot(*limb.T, "o-", color=_FAINT, linewidth=2, markersize=3)
    axes.plot(*line.end[:, None], "*", color=TARGET_COLOUR, markersize=13, label="target", zorder=9)
    rows = recording.joints[np.linspace(0, len(recording.times) - 1, 8).astype(int)]
    fit_cube(axes, np.vstack([*limbs, *(skeleton(chain, q) for q in rows), line.end]))
    # From the side of the limb that moves, so that the others do not hide it.
    x, y = recording.points[0, :2]
    if len(limbs) > 1:
        axes.view_init(elev=20, azim=np.copysign(60 if x >= 0 else 120, y))


def skeleton(chain: Chain, q: Array) -> Array:
    return chain.frames(q[chain.indices])[:, :3, 3]


def plot_move(
    chain: Chain, line: CartesianLine, recording: Recording, measured: bool, path: Path
) -> None:
    """If it was not `measured`, the recording is of the command."""
    figure = new_figure(10.0, 5.2)
    grid = figure.add_gridspec(2, 2, width_ratios=(1.15, 1))
    scene: Any = figure.add_subplot(grid[:, 0], projection="3d")
    draw_stage(scene, chain, line, recording)
    end = skeleton(chain, recording.joints[-1])
    scene.plot(*end.T, "o-", color=LINK_COLOUR, linewidth=3, markersize=5, label="at the end")
    scene.plot(*recording.points.T, color=PATH_COLOUR, linewidth=2, label="path")
    scene.legend(loc="upper center", ncols=3, frameon=False, fontsize=9)

    joints = figure.add_subplot(grid[0, 1])
    curves = joints.plot(recording.times, recording.joints[:, chain.indices])
    names = [name.replace("$", r"\$") for name in chain.joint_names]
    joints.legend(curves, names, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    slides = any(chain.robot.joints[name].type == "prismatic" for name in chain.joint_names)
    joints.set(ylabel="joints (rad, m)" if slides else "joints (rad)")
    errors = figure.add_subplot(grid[1, 1], sharex=joints)
    errors.plot(recording.times, line.distances(recording.points) * 1e3, color=_ERROR_COLOUR)
    errors.set(xlabel="time (s)", ylabel="off the line (mm)", ylim=(0, None))
    for axes in (joints, errors):
        axes.grid(alpha=0.3)
    miss = line.miss(recording.poses[-1])[0] * 1e3
    outcome = f"ends {miss:.3f} mm from its target" if measured else "as commanded, not measured"
    figure.suptitle(f"{chain.robot.name}: {chain.tip} {outcome}", parse_math=False)
    save(figure, path)
