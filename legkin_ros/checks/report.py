"""Every check of a robot, in one run."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from legkin_ros.checks.finding import Finding, Trial
from legkin_ros.checks.joints import JointRow, joint_table
from legkin_ros.checks.lint import lint
from legkin_ros.checks.paper import paper_reach
from legkin_ros.checks.positions import against_cad, against_mujoco, read_cad
from legkin_ros.checks.round_trips import round_trips
from legkin_ros.checks.standing import balance, stand
from legkin_ros.checks.torque import Load, static_loads, torque_findings
from legkin_ros.checks.walking import Walking, try_walking, with_walk
from legkin_ros.derive.load import inspect
from legkin_ros.errors import LegkinError
from legkin_ros.model.robot import Robot
from legkin_ros.sim.export import equipped_spec
from legkin_ros.sim.mujoco_model import compile_spec

_TRIALS = ("positions", "round-trips", "standing", "balance")
# With any of these a simulation would show only what is known already, and bury it in the rest.
_SPOILS_PHYSICS = {
    "length-units", "inertia-units", "mesh-units", "mesh-scale-mismatch", "missing-mesh",
    "bad-mesh", "placeholder-inertia",
}  # fmt: skip


@dataclass(frozen=True)
class MujocoSummary:
    """Of the model that `legkin export --mjcf` writes."""

    nq: int
    nv: int
    nu: int
    nbody: int
    nsensor: int
    mass: float
    extent: float


@dataclass(frozen=True)
class Report:
    """All that `legkin check` has found out about a robot."""

    robot: str
    loads: bool  # whether the other commands take it
    findings: list[Finding]  # errors first
    acceptance: list[Trial]
    joints: list[JointRow]
    torques: list[Load]
    mujoco: MujocoSummary | None
    walking: Walking | None = None
    tips: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        """Whether no finding is an error."""
        return all(finding.severity != "error" for finding in self.findings)

    def as_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        trials = [
            {"name": trial.name, "status": trial.status, "summary": trial.summary, **trial.figures}
            for trial in self.acceptance
        ]
        return {"ok": self.ok, **asdict(self), "acceptance": trials}


def check_robot(name: str, *, cad: Path | None = None, base: str | None = None) -> Report:
    """Check the robot, profile or model file `name`, even one that cannot be loaded.

    `cad` is a table for `read_cad`, and `base` is as for `load`.
    """
    inspection = inspect(name, base)
    robot = inspection.robot
    loads = not any(problem.fatal for problem in inspection.problems)
    joints = joint_table(robot) if robot else []
    report = Report(
        name, loads, lint(inspection), [], joints, [], None, tips=robot.tips if robot else ()
    )
    if robot is None or not loads:
        report = _untried(report, "the robot cannot be loaded")
    elif not robot.actuated:
        report = _untried(report, "it has no moving joint")
    else:
        report = _tried(report, robot, cad)
    return replace(report, findings=sorted(report.findings, key=lambda f: f.severity != "error"))


def _untried(report: Report, reason: str) -> Report:
    return replace(report, acceptance=[Trial.skipped(name, reason) for name in _TRIALS])


def _tried(report: Report, robot: Robot, cad: Path | None) -> Report:
    measurements = read_cad(robot, cad) if cad else None
    findings, loads, summary, walking = list(report.findings), [], None, None
    positions = against_cad(robot, measurements) if measurements else None
    spoilt = [f.code for f in findings if f.severity == "error" and f.code in _SPOILS_PHYSICS]
    standing = Trial.skipped("standing", f"mend {spoilt[0]} first" if spoilt else "MuJoCo refused")
    try:
        positions = positions or against_mujoco(robot)
        loads = static_loads(robot)
        if not spoilt:
            summary = _summary(robot)
            standing = stand(robot)
            if not any(finding.severity == "error" for finding in standing.findings):
                walking, troubles = try_walking(robot)
                loads, findings = with_walk(loads, walking), findings + troubles
    except LegkinError as error:
        findings.append(Finding("error", "mujoco", robot.name, str(error), "mend what it names"))
    positions = positions or Trial.skipped("positions", "MuJoCo refused")
    trials = [positions, round_trips(robot), standing, balance(robot)]
    trials += [paper_reach(robot)] if robot.profile.paper else []
    findings += torque_findings(robot, loads)
    findings += [finding for trial in trials for finding in trial.findings]
    report = replace(report, findings=findings, acceptance=trials, torques=loads)
    return replace(report, mujoco=summary, walking=walking)


def _summary(robot: Robot) -> MujocoSummary:
    model = compile_spec(equipped_spec(robot), robot)
    sizes = model.nq, model.nv, model.nu, model.nbody, model.nsensor
    return MujocoSummary(*sizes, float(model.body_mass.sum()), float(model.stat.extent))
