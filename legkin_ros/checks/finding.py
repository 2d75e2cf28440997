"""What a check has to say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Finding:
    """One error or warning, with the way to mend it."""

    severity: Severity
    code: str  # stable, for programs
    where: str  # the link, joint, key or line
    message: str
    mend: str


@dataclass(frozen=True)
class Trial:
    """The outcome of an acceptance test. It has passed if it ran and left no finding."""

    name: str
    status: Literal["passed", "failed", "skipped"]
    summary: str
    figures: dict[str, float]
    findings: tuple[Finding, ...] = ()

    @staticmethod
    def judged(name: str, summary: str, findings: Sequence[Finding], **figures: float) -> "Trial":
        """The test `name`, which ran, and gave this `summary`, `findings` and `figures`."""
        return Trial(name, "failed" if findings else "passed", summary, figures, tuple(findings))

    @staticmethod
    def skipped(name: str, reason: str) -> "Trial":
        """The test `name`, which did not run for this `reason`."""
        return Trial(name, "skipped", reason, {})
