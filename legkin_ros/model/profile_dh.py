"""The profile's `dh` section: an arm given as a Denavit-Hartenberg table."""

from typing import Literal

from legkin_ros.model.section import Section


class DhRow(Section):
    a: float = 0.0
    alpha: float = 0.0
    d: float = 0.0
    theta: float = 0.0
    type: Literal["revolute", "prismatic"] = "revolute"
    lower: float | None = None
    upper: float | None = None


class DhTable(Section):
    convention: Literal["standard", "modified"] = "standard"
    degrees: bool = False
    rows: tuple[DhRow, ...]
