"""Figures that need no display, and their saving."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from legkin_ros.errors import LegkinError


def new_figure(width: float = 9.0, height: float = 4.5) -> Figure:
    """A figure of this many inches, outside pyplot's global state."""
    figure = Figure(figsize=(width, height), dpi=110, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def legend_below(figure: Figure, handles: Sequence[Artist], columns: int) -> None:
    """A key to the labelled `handles`, in this many `columns`, under all of the `figure`'s axes."""
    legend = figure.legend(handles=handles, loc="lower center", ncols=columns, frameon=False)
    # Ubuntu 24.04's Matplotlib cannot yet make room for a figure's legend by itself.
    top = legend.get_window_extent().y1 / figure.bbox.height
    figure.set_layout_engine("constrained", rect=(0, top, 1, 1 - top))


def save(figure: Figure, path: Path) -> None:
    """Write the figure in the format that the suffix names."""
    formats = figure.canvas.get_supported_filetypes()
    if path.suffix[1:].lower() not in formats:
        raise LegkinError(f"{path}: cannot draw that kind of file; use .png, .svg or .pdf")
    figure.savefig(path)
