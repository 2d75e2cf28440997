"""Acceptance test 1: forward kinematics against positions that were measured elsewhere."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from legkin_ros.checks.finding import Finding, Trial
from legkin_ros.derive.mechanics import sample_poses
from legkin_ros.errors import LegkinError
from legkin_ros.kinematics.chain import Chain
from legkin_ros.model.files import TableRow, read_table
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.sim.engine_urdf import skeleton
from legkin_ros.sim.simulator import Simulator

WITHIN_MM = 1.0


@dataclass(frozen=True, eq=False)
class Measurement:
    """Where a tip is for some joint positions, by a row of the CAD table."""

    source: str  # where a person can find it
    tip: str
    q: Array  # over all the robot's joints
    position: Array


def read_cad(robot: Robot, path: Path) -> list[Measurement]:
    """The CSV at `path`: for each tip in each pose, x, y, z in metres, and the joints."""
    if taken := {"tip", "x", "y", "z"}.intersection(robot.joint_names):
        raise LegkinError(f"{path}: joint {min(taken)!r} has a column's own name; rename the joint")
    rows = read_table(path, ("x", "y", "z"), text=("tip",), optional=("tip", *robot.joint_names))
    measurements = []
    for row in rows:
        place = f"line {row.line} of {path.name}"
        try:
            measurements.append(_measurement(robot, row, place))
        except LegkinError as error:
            raise LegkinError(f"{path}: line {row.line}: {error}") from None
    return measurements


def _measurement(robot: Robot, row: TableRow, place: str) -> Measurement:
    if "tip" not in row.values and len(robot.tips) != 1:
        raise LegkinError(f"no tip; name one of {', '.join(robot.tips)} in a column 'tip'")
    tip = row.values.get("tip") or robot.tips[0]
    for joint in robot.path(tip):
        name = joint.mimic.joint if joint.mimic else joint.name
        if joint.moves and name not in row.values:
            raise LegkinError(f"nothing in a column {name!r}, and {tip!r} hangs from that joint")
    q = np.array([row.values.get(name, 0.0) for name in robot.joint_names])
    return Measurement(place, tip, q, np.array([row["x"], row["y"], row["z"]]))


def against_cad(robot: Robot, measurements: list[Measurement]) -> Trial:
    """The test of whether the FK of `robot` agrees with the rows of a CAD table."""
    mend = "compare the leg's origins and axes with CAD; the table is in metres and radians"
    return _compare(robot, measurements, "CAD", mend)


def against_mujoco(robot: Robot) -> Trial:
    """With no measurements, the engine stands in: that tests the import, but not the drawing."""
    poses = {"zero": np.zeros(len(robot.actuated)), "home": robot.home_q}
    poses["reaching"] = sample_poses(robot, 1)[0]
    measurements = []
    with Simulator(skeleton(robot)) as simulator:
        for name, q in poses.items():
            simulator.reset(q)
            measurements += [
                Measurement(f"the {name} pose", tip, q, simulator.link_pose(tip)[:3, 3])
                for tip in robot.tips
            ]
    trial = _compare(robot, measurements, "MuJoCo", "report this as a bug, with the file")
    return replace(trial, summary=f"{trial.summary} (--cad compares with CAD)")


def _compare(robot: Robot, measurements: list[Measurement], rival: str, mend: str) -> Trial:
    findings, worst = [], 0.0
    for tip in dict.fromkeys(measurement.tip for measurement in measurements):
        own = [measurement for measurement in measurements if measurement.tip == tip]
        found = _positions(robot, tip, np.array([measurement.q for measurement in own]))
        misses = 1000 * np.linalg.norm(found - [m.position for m in own], axis=1)
        index = misses.argmax()
        worst = max(worst, float(misses[index]))
        if misses[index] > WITHIN_MM:
            x, y, z = np.round(found[index], 4) + 0.0
            message = (
                f"is {misses[index]:.1f} mm from {rival} at {own[index].source}, where the model "
                f"gives {x:g}, {y:g}, {z:g}; {np.sum(misses > WITHIN_MM)} of {len(own)} poses miss"
            )
            findings.append(Finding("error", "fk-mismatch", tip, message, mend))
    summary = f"{len(measurements)} positions are within {worst:.3f} mm of {rival}"
    return Trial.judged("positions", summary, findings, max_mm=worst)


def _positions(robot: Robot, tip: str, q: Array) -> Array:
    if not any(joint.moves for joint in robot.path(tip)):
        return np.tile(robot.link_poses(robot.home_q)[tip][:3, 3], (len(q), 1))
    chain = Chain(robot, tip)
    return chain.fk(q[:, chain.indices])[:, :3, 3]
