"""The pose of every link along a path, in plain NumPy."""

from collections.abc import Sequence

import numpy as np

from legkin_ros.kinematics.packing import drive
from legkin_ros.model.parts import Joint
from legkin_ros.model.transforms import Array


def link_frames(path: Sequence[Joint], names: Sequence[str], q: Array) -> Array:
    """(..., links, 4, 4) for the positions (..., n) of the joints `names`."""
    poses = [np.broadcast_to(np.eye(4), (*q.shape[:-1], 4, 4))]
    for joint in path:
        pose = poses[-1] @ joint.origin
        if joint.moves:
            mimic = drive(joint)
            driver = q[..., names.index(mimic.joint)]
            pose = pose @ _motions(joint, mimic.multiplier * driver + mimic.offset)
        poses.append(pose)
    return np.stack(poses, axis=-3)


def _motions(joint: Joint, positions: Array) -> Array:
    """The joint's own motion, as a pose for each position (Rodrigues' formula for a turn)."""
    twist, position = np.zeros((4, 4)), np.asarray(positions)[..., None, None]
    if joint.type == "prismatic":
        twist[:3, 3] = joint.axis
        return np.eye(4) + position * twist
    twist[:3, :3] = np.cross(np.eye(3), joint.axis)
    return np.eye(4) + np.sin(position) * twist + (1 - np.cos(position)) * (twist @ twist)
