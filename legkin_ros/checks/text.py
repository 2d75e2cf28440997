"""The report as plain text, 100 columns wide, to read or to print."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

from legkin_ros.checks.finding import Finding
from legkin_ros.checks.report import Report
from legkin_ros.sim.joint_loads import load_table

_WIDTH = 100


def report_text(report: Report) -> str:
    """`report` as `legkin check` prints it."""
    sections = []
    if report.joints:
        header = "joint", "index", "bus", "ID", "sign", "axis", "+ moves the tip"
        rows = [
            (r.name, r.index, r.bus, r.id, r.sign and f"{r.sign:+d}", r.axis, r.moves_tip)
            for r in report.joints
        ]
        sections.append(["Joints", *_table(header, rows)])
    if report.tips:
        sections.append(["Tips", *_wrapped(", ".join(report.tips), "  ")])
    if report.torques:
        header_ = "joint", "home", "worst", "limit", "margin"
        loads = [
            (t.joint, *map(_figure, (t.home, t.worst, t.limit)), _times(t.margin))
            for t in report.torques
        ]
        sections.append(["Torque (N·m, or N for a slide)", *_table(header_, loads)])
        has_legs = any(t.name == "balance" and t.status != "skipped" for t in report.acceptance)
        if has_legs and not report.walking:
            sections[-1].append("  no walk was tried, and stepping takes far more than these")
    if walk := report.walking:
        lines = [line for part in walk.description.splitlines() for line in _wrapped(part, "  ")]
        lines.append(f"  loads on a flat floor, as `legkin walk` gives them with {walk.options}:")
        lines += ["  " + line for line in load_table(walk.joints).splitlines()]
        sections.append(["Walking", *lines])
    if m := report.mujoco:
        sizes = f"nq {m.nq}, nv {m.nv}, nu {m.nu}, nbody {m.nbody}, {m.nsensor} sensors"
        sections.append(["MuJoCo", f"  {sizes}, mass {m.mass:.4g} kg, extent {m.extent:.2f} m"])
    trials = [
        line
        for number, trial in enumerate(report.acceptance, 1)
        for line in _wrapped(f"{number} {trial.name:12} {trial.status:8} {trial.summary}", "  ")
    ]
    sections.append(["Acceptance", *trials])
    # Last, where a terminal leaves them in view.
    if report.findings:
        sections.append(["Findings", *_findings(report.findings)])
    errors = sum(finding.severity == "error" for finding in report.findings)
    counts = _count(errors, "error"), _count(len(report.findings) - errors, "warning")
    sections.append([f"{report.robot}: {', '.join(counts)}"])
    return "\n\n".join("\n".join(lines) for lines in sections)


def _figure(value: float | None) -> str | None:
    return None if value is None else f"{round(value, 2) + 0.0:.2f}"


def _times(margin: float | None) -> str | None:
    return None if margin is None else f"{margin:.1f}x" if margin < 100 else ">100x"


def _count(number: int, noun: str) -> str:
    return f"{number or 'no'} {noun}{'' if number == 1 else 's'}"


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> Iterator[str]:
    cells = [header, *(["-" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()


def _findings(findings: Sequence[Finding]) -> Iterator[str]:
    """One entry for all the parts that have the very same fault."""
    groups = defaultdict(list)
    for f in findings:
        groups[f.severity, f.code, f.message, f.mend].append(f.where)
    for (severity, code, message, mend), places in groups.items():
        yield from _wrapped(f"{severity} [{code}] {', '.join(places)}", "  ")
        yield from _wrapped(message, "      ")
        yield from _wrapped(f"to mend: {mend}", "      ")


def _wrapped(text: str, indent: str) -> list[str]:
    # Paths and names stay whole, so that they can be copied.
    return textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=indent,
        subsequent_indent="      ",
        break_long_words=False,
        break_on_hyphens=False,
    )
