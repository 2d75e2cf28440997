"""How much of each joint's effort limit it takes merely to hold the robot up."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from legkin_ros.checks.finding import Finding
from legkin_ros.derive.mechanics import center_of_mass, jacobian, sample_poses
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import GRAVITY, Array
from legkin_ros.sim.dynamics import InverseDynamics

_ARM_POSES = 2000


@dataclass(frozen=True)
class Load:
    """In N·m, or N for a slide. Limit and margin are None where they are infinite."""

    joint: str
    home: float  # the effort that holds the home pose
    worst: float  # for a leg, on half the legs or at its peak in a walk; otherwise in any pose
    limit: float | None
    margin: float | None  # limit / |home|; for a leg that has walked, limit / worst


def static_loads(robot: Robot) -> list[Load]:
    """The efforts that hold each joint of `robot` still against gravity."""
    dynamics, still = InverseDynamics(robot), np.zeros(len(robot.actuated))
    limbs = dynamics(robot.home_q, still, still)
    poses = [robot.home_q, *sample_poses(robot, _ARM_POSES)]
    worst = np.max([np.abs(dynamics(q, still, still)) for q in poses], axis=0)
    floor = floor_efforts(robot) if robot.legs and robot.floating else still
    home = limbs + floor
    if floor.any():
        legs = [robot.index(name) for leg in robot.legs for name in leg.joints]
        worst[legs] = np.maximum(np.abs(home), np.abs(limbs + 2 * floor))[legs]
    loads = []
    for joint, at_home, most in zip(robot.actuated, home.tolist(), worst.tolist(), strict=True):
        limit = joint.effort if math.isfinite(joint.effort) else None
        margin = limit / abs(at_home) if limit and abs(at_home) > 1e-6 * limit else None
        loads.append(Load(joint.name, at_home, most, limit, margin))
    return loads


def torque_findings(robot: Robot, loads: list[Load]) -> Iterator[Finding]:
    """The joints of `robot` whose `loads` pass their limits."""
    in_legs = {name for leg in robot.legs for name in leg.joints if robot.floating}
    mend = "lighten the robot, shorten the lever or use a stronger motor; check the limit's unit"
    for load in loads:
        if load.limit is None or load.worst <= load.limit:
            continue
        unit = "N" if robot.joints[load.joint].type == "prismatic" else "N·m"
        limit = f"over its limit of {load.limit:g}"
        if abs(load.home) > load.limit:
            message = f"needs {abs(load.home):.3g} {unit} to hold the home pose, {limit}"
            yield Finding("error", "torque-margin", load.joint, message, mend)
        else:
            when = "merely to stand on half the legs" if load.joint in in_legs else "in some poses"
            message = f"needs {load.worst:.3g} {unit} {when}, {limit}"
            yield Finding("warning", "torque-margin", load.joint, message, mend)


def floor_efforts(robot: Robot) -> Array:
    """-JᵀF, for the most even upright forces on the feet that balance the robot."""
    poses = robot.link_poses(robot.home_q)
    turn = robot.base_pose[:3, :3]
    feet = np.array([poses[leg.tip][:3, 3] for leg in robot.legs])
    levers = (feet - center_of_mass(robot, poses)) @ turn.T
    balance = np.vstack([np.ones(len(feet)), levers[:, 0], levers[:, 1]])
    forces = np.linalg.pinv(balance)[:, 0] * robot.mass * GRAVITY
    lifts = [
        turn[2] @ jacobian(robot, poses, leg.tip, foot)[:3]
        for leg, foot in zip(robot.legs, feet, strict=True)
    ]
    return -forces @ lifts
