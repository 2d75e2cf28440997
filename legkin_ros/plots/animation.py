"""A move as a GIF: the links and the scene, drawn with no OpenGL."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from legkin_ros.connection.recording import Recording
from legkin_ros.kinematics.chain import Chain
from legkin_ros.model.scene import Scene
from legkin_ros.motion.line import CartesianLine
from legkin_ros.plots.arm import LINK_COLOUR
from legkin_ros.plots.move import PATH_COLOUR, draw_stage, posed, skeleton
from legkin_ros.plots.solids import add_solids
from legkin_ros.plots.style import new_figure

_FRAME = 0.05  # s
_MOST_FRAMES = 120  # a longer move is played faster


def animate_move(
    chain: Chain,
    line: CartesianLine,
    recording: Recording,
    path: Path,
    progress: Callable[[float], None],
    scene: Scene | None = None,
) -> None:
    """As `plot_move`, into the GIF at `path`. `progress` is told the fraction done."""
    figure = new_figure(4.6, 4.6)
    axes: Any = figure.add_subplot(projection="3d")
    objects = draw_stage(axes, chain, line, recording, scene)
    figure.suptitle(f"{chain.robot.name}: {chain.tip}", parse_math=False)
    # The stage is drawn once, and what moves is painted over copies of it.
    canvas: Any = figure.canvas
    canvas.draw()
    stage = canvas.copy_from_bbox(figure.bbox)
    (trail,) = axes.plot([], [], [], color=PATH_COLOUR, linewidth=2)
    (limb,) = axes.plot([], [], [], "o-", color=LINK_COLOUR, linewidth=1, markersize=3)
    (target,) = [each for each in axes.lines if each.get_label() == "target"]
    clock = figure.text(0.03, 0.03, "")

    times, frames = recording.times, []
    count = min(round((times[-1] - times[0]) / _FRAME) + 1, _MOST_FRAMES)
    for row in np.searchsorted(times, np.linspace(times[0], times[-1], count)):
        trail.set_data_3d(*recording.points[: row + 1].T)
        limb.set_data_3d(*skeleton(chain, recording.joints[row]).T)
        clock.set_text(f"{times[row]:.2f} s")
        canvas.restore_region(stage)
        solids = add_solids(axes, posed(axes, chain, recording.joints[row], objects))
        if solids.axes:  # a DH table has no shapes
            solids.do_3d_projection()
            figure.draw_artist(solids)
            solids.remove()
        for artist in (limb, trail, target, clock):
            figure.draw_artist(artist)
        frames.append(Image.fromarray(np.array(canvas.buffer_rgba())[:, :, :3]))
        progress(len(frames) / count)
    # One palette for all keeps the colours from flickering, and the file small.
    palette = frames[-1].quantize(128, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(path, "GIF", save_all=True, append_images=rest, duration=_FRAME * 1e3, loop=0)
