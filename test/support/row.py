"""A measurement beside its target, for a test to assert or a benchmark to print."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    what: str
    measured: str
    target: str = ""
    met: bool = True
