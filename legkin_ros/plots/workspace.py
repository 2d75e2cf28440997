"""The cloud of a tip's positions, and a cut through it."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap

from legkin_ros.kinematics.chain import Chain
from legkin_ros.kinematics.workspace import CrossSection, ReachRange, cloud
from legkin_ros.model.transforms import Array
from legkin_ros.plots.arm import LINK_COLOUR, fit_cube
from legkin_ros.plots.style import new_figure, save

_DOTS = 8000


def plot_workspace(chain: Chain, reach: ReachRange, section: CrossSection, path: Path) -> None:
    """The cloud on the left and the section on the right, both with the chain at home."""
    figure = new_figure(11.0, 5.4)
    links, points = chain.frames(chain.home)[:, :3, 3], cloud(chain)[:_DOTS]

    space: Any = figure.add_subplot(1, 2, 1, projection="3d", computed_zorder=False)
    space.scatter(*points.T, c=points[:, 2], s=4, alpha=0.5, linewidths=0, rasterized=True)
    space.plot(*links.T, "o-", color=LINK_COLOUR, linewidth=3, markersize=4)
    space.set_title(f"{len(points):,} random poses, coloured by height", fontsize=10)
    fit_cube(space, np.vstack([points, links]))

    cut = figure.add_subplot(1, 2, 2)
    shades = ListedColormap(["white", "#9cc3e6"])
    cut.pcolormesh(
        section.right, section.up, section.reachable, cmap=shades, vmin=0, vmax=1, rasterized=True
    )
    cut.plot(*(links @ section.axes[:2].T).T, "o-", color=LINK_COLOUR, linewidth=3, markersize=5)
    right, up, normal = map(_name, section.axes)
    cut.set(aspect="equal", xlabel=f"{right} (m)", ylabel=f"{up} (m)")
    cut.set_title(f"reachable where {normal} = {section.depth:z.3f} m", fontsize=10)
    cut.grid(alpha=0.3)

    span = f"{reach.least:.3f} to {reach.greatest:.3f} m from {reach.joint}"
    figure.suptitle(f"{chain.robot.name}: {chain.tip} reaches {span}", parse_math=False)
    save(figure, path)


def _name(direction: Array) -> str:
    if direction.max() > 0.9999:
        return "xyz"[direction.argmax()]
    terms = zip(direction, "xyz", strict=True)
    return " ".join(f"{weight:+.2f}{axis}" for weight, axis in terms if abs(weight) > 0.005)
