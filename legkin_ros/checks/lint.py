"""The findings that need neither a solver nor a simulation."""

import re

from legkin_ros.checks.axes import axis_findings
from legkin_ros.checks.finding import Finding, Severity
from legkin_ros.checks.joints import limit_findings, table_findings
from legkin_ros.checks.masses import mass_findings
from legkin_ros.checks.meshes import mesh_findings
from legkin_ros.checks.placeholders import placeholder_findings
from legkin_ros.checks.products import product_findings
from legkin_ros.checks.size import size_findings
from legkin_ros.derive.load import Inspection
from legkin_ros.model.problems import Problem

# What a part then seems to have wrong, only because that value could not be read.
_ECHOES = {
    "missing-limit": ("no-effort-limit", "no-velocity-limit"),
    "bad-number": ("no-mass", "inertia-impossible", "locked-joint"),
}


def lint(inspection: Inspection) -> list[Finding]:
    """The problems of an `inspection`, and all that its robot's numbers show."""
    # mesh_findings reports missing meshes, and tells visual from collision.
    findings = [_finding(p) for p in inspection.problems if p.code != "missing-mesh"]
    robot = inspection.robot
    if robot is None:
        return findings
    findings += [*size_findings(robot), *axis_findings(robot), *table_findings(robot)]
    if not robot.profile.dh:  # a table has no masses, meshes or motor limits to get wrong
        findings += [*limit_findings(robot), *placeholder_findings(robot), *mass_findings(robot)]
        findings += [*product_findings(robot), *mesh_findings(robot)]
    echoes = {(code, f.where) for f in findings for code in _ECHOES.get(f.code, ())}
    if any(finding.code == "no-mass" for finding in findings):  # every motor then seems too strong
        echoes |= {("placeholder-effort", name) for name in robot.joint_names}
    return [finding for finding in findings if (finding.code, finding.where) not in echoes]


def _finding(problem: Problem) -> Finding:
    """For a program, a part is its bare name."""
    where = re.sub(r"^(?:link|joint|leg) '([^']*)'$", r"\1", problem.where)
    severity: Severity = "error" if problem.fatal else "warning"
    return Finding(severity, problem.code, where, problem.message, problem.mend)
