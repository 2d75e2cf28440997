"""Jacobians, mass and inertia in plain NumPy: loading must not wait for a compiler."""

from collections.abc import Mapping

import numpy as np

from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

Poses = Mapping[str, Array]  # as Robot.link_poses gives them


def jacobian(robot: Robot, poses: Poses, link: str, point: Array) -> Array:
    """(6, joints) at `poses`, of a `point` (m, in the root's frame) that moves with `link`."""
    result = np.zeros((6, len(robot.actuated)))
    for joint in robot.path(link):
        if not joint.moves:
            continue
        frame = poses[joint.child]
        x, y, z = axis = frame[:3, :3] @ joint.axis
        dx, dy, dz = point - frame[:3, 3]
        if joint.type == "prismatic":
            column = np.array([*axis, 0, 0, 0])
        else:
            column = np.array([y * dz - z * dy, z * dx - x * dz, x * dy - y * dx, *axis])
        if joint.mimic:
            result[:, robot.index(joint.mimic.joint)] += joint.mimic.multiplier * column
        else:
            result[:, robot.index(joint.name)] += column
    return result


def center_of_mass(robot: Robot, poses: Poses) -> Array:
    """At `poses`, in metres in the root's frame; the origin for a robot with no mass."""
    moment = np.zeros(3)
    for name, link in robot.links.items():
        if link.inertial:
            moment += link.inertial.mass * (poses[name] @ [*link.inertial.center, 1])[:3]
    return moment / robot.mass if robot.mass > 0 else np.zeros(3)


def inertia_and_weight(robot: Robot, q: Array) -> tuple[Array, Array]:
    """The mass matrix at `q`, and (3, joints) efforts per m/s² of gravity. The base is held."""
    poses = robot.link_poses(q)
    matrix = np.zeros((len(q), len(q)))
    weight = np.zeros((3, len(q)))
    for name, link in robot.links.items():
        inertial = link.inertial
        if inertial is None or inertial.mass <= 0:
            continue
        rows = jacobian(robot, poses, name, (poses[name] @ [*inertial.center, 1])[:3])
        moments, axes = np.linalg.eigh(inertial.inertia)
        # A file's inertia may be zero or negative; no real part is smaller than this.
        moments = np.maximum(moments, inertial.mass * 0.005**2)
        spin = (poses[name][:3, :3] @ axes).T @ rows[3:]
        scaled = np.vstack([np.sqrt(inertial.mass) * rows[:3], np.sqrt(moments)[:, None] * spin])
        matrix += scaled.T @ scaled
        weight += inertial.mass * rows[:3]
    return matrix, weight


def sample_poses(robot: Robot, count: int) -> Array:
    """The same `count` joint vectors every time, spread over the limits."""
    lower = np.maximum(robot.lower, np.minimum(robot.upper, np.pi) - 2 * np.pi)
    upper = np.minimum(robot.upper, lower + 2 * np.pi)
    return np.random.default_rng(0).uniform(lower, upper, (count, len(lower)))
