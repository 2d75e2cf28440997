"""What is wrong with a robot's files, collected so that one run can report it all."""

from dataclasses import dataclass, replace
from pathlib import Path

from legkin_ros.errors import LegkinError, UnknownNameError


@dataclass(frozen=True)
class Problem:
    """One fault in a file: where it is, what is wrong, and how to mend it."""

    code: str  # stable, for programs
    where: str  # the link, joint, key or line
    message: str
    mend: str
    fatal: bool = True  # the robot must not be used

    def __str__(self) -> str:
        return f"{self.where}: {self.message}; {self.mend}"

    def within(self, file: Path) -> "Problem":
        """Naming its file, for when that is not the one that the user asked for."""
        return replace(self, message=f"{self.message} (in {file.name})")

    @staticmethod
    def unknown(where: str, error: UnknownNameError, code: str = "unknown-name") -> "Problem":
        """The problem, with this `code`, of a name at `where` that gave this `error`."""
        message, _, mend = str(error).rpartition("; ")
        return Problem(code, where, message, mend)


class FileError(LegkinError):
    """A file that cannot be read at all, with every reason found."""

    def __init__(self, file: Path | str, *problems: Problem) -> None:
        self.file = Path(file)
        self.problems = problems
        more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
        super().__init__(f"{file}: {problems[0]}{more}")

    def problems_seen_from(self, source: Path | None) -> list[Problem]:
        """Its problems, which name their file unless that is `source`."""
        return [p if self.file == source else p.within(self.file) for p in self.problems]
