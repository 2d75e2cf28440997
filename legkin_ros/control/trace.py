"""Recordings as CSV."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from legkin_ros.model.files import as_text_cells


def write_trace(path: Path, columns: Sequence[str], rows: ArrayLike) -> None:
    """Write a header and rows of numbers, at full precision."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(as_text_cells(columns))
        writer.writerows(np.asarray(rows, dtype=float).tolist())
