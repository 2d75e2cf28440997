"""Servo gains that suit a robot's masses, where its profile gives none."""

from typing import Any

import numpy as np

from legkin_ros.derive.mechanics import inertia_and_weight, sample_poses
from legkin_ros.derive.stance import leg_length
from legkin_ros.model.parts import Leg
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import GRAVITY, Array

# Legs scale from the Unitree A1, which trots well on kp 100 and kd 2.
LEG_STIFFNESS = 8.2  # kp over (weight on one leg × the leg's length)
LEG_DAMPING = 0.1  # kd / kp over the leg's pendulum time, √(length / g)

ARM_BANDWIDTH = 40.0  # rad/s
ARM_SAG = 0.02  # rad or m, under the arm's weight and friction, with no feed-forward
LOOP_PERIOD = 0.001  # s; the gains stay stable in a PD loop that runs this often
MASSLESS_GAINS = (100.0, 2.0)  # kp and kd, where there is nothing to work from


def fill_gains(robot: Robot, given: list[dict[str, Any]]) -> None:
    """Add the `kp` and `kd` that are missing.

    Args:
        robot: with its home pose and legs.
        given: what is known of each actuated joint's servo, by the names of `Servo`'s fields.
    """
    settings = robot.profile.servos
    if settings.leg_stiffness and robot.mass > 0:
        for leg in robot.legs:
            kp = _tidy(settings.leg_stiffness * _leg_torque(robot, leg))
            for name in leg.joints:
                given[robot.index(name)].setdefault("kp", kp)
    if not all("kp" in values and "kd" in values for values in given):
        for values, kp, kd, inertia in zip(given, *_derived(robot), strict=True):
            if "kp" in values:
                kd = 2 * np.sqrt(values["kp"] * inertia) or kd * values["kp"] / kp
            values.setdefault("kp", _tidy(kp))
            values.setdefault("kd", _tidy(kd))


def _derived(robot: Robot) -> tuple[Array, Array, Array]:
    """kp, kd, and the inertia that each joint moves at home."""
    samples = [inertia_and_weight(robot, q) for q in [robot.home_q, *sample_poses(robot, 4)]]
    inertia = np.diag(samples[0][0])
    heaviest = np.max([np.diag(matrix) for matrix, _ in samples], axis=0)
    up = robot.base_pose[2, :3]
    load = GRAVITY * np.max([np.abs(up @ weight) for _, weight in samples], axis=0)
    load += [joint.friction for joint in robot.actuated]
    drag = np.array([joint.damping for joint in robot.actuated])
    kp = np.max([heaviest * ARM_BANDWIDTH**2, load / ARM_SAG, drag * ARM_BANDWIDTH], axis=0)
    kd = 2 * np.sqrt(kp * heaviest)
    for leg in robot.legs:
        length = leg_length(robot, leg)
        joints = [robot.index(name) for name in leg.joints]
        kp[joints] = LEG_STIFFNESS * _leg_torque(robot, leg)
        kd[joints] = kp[joints] * LEG_DAMPING * np.sqrt(length / GRAVITY)
    # A sampled damper overshoots on the least inertia that its joint can meet, which is with the
    # other joints free and, in an arm, lined up with it. Legs work near their home pose.
    zero = inertia_and_weight(robot, np.clip(0.0, robot.lower, robot.upper))
    floor = np.diag(1e-6 * heaviest + 1e-12)
    mobilities = np.array([np.diag(np.linalg.inv(m + floor)) for m, _ in [*samples, zero]])
    mobility = mobilities.max(axis=0)
    for alike in zip(*(map(robot.index, leg.joints) for leg in robot.legs), strict=True):
        mobility[list(alike)] = mobilities[0, list(alike)].max()  # the same on each, or it limps
    kd = np.minimum(kd, 0.8 / (mobility * LOOP_PERIOD))
    kp = np.minimum(kp, (kd + drag) / (5 * LOOP_PERIOD))
    known = (heaviest > 0) & (kp > 0)
    return np.where(known, kp, MASSLESS_GAINS[0]), np.where(known, kd, MASSLESS_GAINS[1]), inertia


def _leg_torque(robot: Robot, leg: Leg) -> float:
    return robot.mass * GRAVITY / len(robot.legs) * leg_length(robot, leg)


def _tidy(gain: float) -> float:
    """Three figures, so that a profile can state the very same number."""
    return float(f"{gain:.3g}")
