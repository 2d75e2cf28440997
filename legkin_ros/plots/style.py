"""Figures that need no display, and their saving."""

from pathlib import Path

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from legkin_ros.errors import LegkinError


def new_figure(width: float = 9.0, height: float = 4.5) -> Figure:
    """A figure of this many inches, outside pyplot's global state."""
    figure = Figure(figsize=(width, height), dpi=110, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def save(figure: Figure, path: Path) -> None:
    """Write the figure in the format that the suffix names."""
    formats = figure.canvas.get_supported_filetypes()
    if path.suffix[1:].lower() not in formats:
        raise LegkinError(f"{path}: cannot draw that kind of file; use .png, .svg or .pdf")
    figure.savefig(path)
