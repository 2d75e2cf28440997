"""The table that every benchmark prints."""

from rich.console import Console
from rich.table import Table

from support.row import Row


def report(title: str, rows: list[Row]) -> int:
    """Print the rows, and return the exit status: 1 if a target was missed."""
    table = Table("", "measured", "target", "", title=title, title_justify="left")
    for row in rows:
        verdict = ("met" if row.met else "MISSED") if row.target else ""
        table.add_row(row.what, row.measured, row.target, verdict)
    Console(width=140, markup=False).print(table)
    return 0 if all(row.met for row in rows) else 1
