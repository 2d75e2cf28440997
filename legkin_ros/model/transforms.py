"""Homogeneous transforms, off the hot path."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

GRAVITY = 9.81  # m/s²


def frozen(values: ArrayLike) -> Array:
    """A read-only copy, in floats."""
    array = np.array(values, dtype=float)
    array.setflags(write=False)
    return array


def transform(xyz: ArrayLike = (0.0, 0.0, 0.0), rpy: ArrayLike = (0.0, 0.0, 0.0)) -> Array:
    """The 4x4 pose at `xyz` (m), turned by `rpy` (rad) as in URDF: Rz(yaw)·Ry(pitch)·Rx(roll)."""
    pose = np.eye(4)
    # Spelt out, because importing SciPy's Rotation takes longer than loading a robot.
    angles = np.asarray(rpy, dtype=float)
    (cr, cp, cy), (sr, sp, sy) = np.cos(angles).tolist(), np.sin(angles).tolist()
    pose[:3, :3] = (
        (cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr),
        (sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr),
        (-sp, cp * sr, cp * cr),
    )
    pose[:3, 3] = xyz
    return pose


def rpy_of(pose: Array) -> Array:
    """Roll, pitch and yaw of a pose or rotation matrix, exact at a pitch of ±90° too."""
    yaw = np.arctan2(pose[1, 0], pose[0, 0])
    c, s = np.cos(yaw), np.sin(yaw)
    # Roll and pitch come from what remains once this yaw is undone, so they make up for
    # the noise that yaw has at gimbal lock.
    pitch = np.arctan2(-pose[2, 0], c * pose[0, 0] + s * pose[1, 0])
    roll = np.arctan2(s * pose[0, 2] - c * pose[1, 2], c * pose[1, 1] - s * pose[0, 1])
    return np.array([roll, pitch, yaw])


def inverse(pose: Array) -> Array:
    """The inverse of a rigid transform."""
    result = np.eye(4)
    result[:3, :3] = pose[:3, :3].T
    result[:3, 3] = -pose[:3, :3].T @ pose[:3, 3]
    return result


def shortest_turn(start: Array, end: Array) -> Array:
    """The rotation vector, in rad, of the least turn from the unit vector `start` to `end`.

    Before SciPy 1.12, `Rotation.align_vectors` adds any roll about `end` to it, and warns.
    """
    axis, cosine = np.cross(start, end), float(np.dot(start, end))
    sine = float(np.linalg.norm(axis))
    if sine < 1e-9:  # any axis at right angles serves
        axis = np.cross(start, np.eye(3)[np.abs(start).argmin()])
    return axis / np.linalg.norm(axis) * np.arctan2(sine, cosine)
