"""The errors that the library raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class LegkinError(Exception):
    """Bad input: a file, name or value that cannot be used. Base of all our errors."""


class JobError(LegkinError):
    """The input made sense but the job failed: a target out of reach, a fault, a fall."""


class UnknownNameError(LegkinError):
    """A link, joint, tip or other named thing that does not exist."""

    def __init__(self, kind: str, name: str, where: str, valid: Iterable[str]) -> None:
        self.name = name
        self.valid = tuple(dict.fromkeys(valid))
        close = get_close_matches(name[:200], self.valid, n=1, cutoff=0.5)
        if close:
            hint = f"did you mean {close[0]!r}?"
        else:
            more = ", ..." if len(self.valid) > 12 else ""
            hint = f"choose from: {', '.join(self.valid[:12]) or 'nothing'}{more}"
        super().__init__(f"no {kind} {name[:200]!r} in {where}; {hint}")
