"""Forward kinematics, as plain arithmetic on tuples.

`advance` is the only place where a joint moves a frame. The solver's kernels compile it. Loading a
robot runs it as it stands, on floats or on arrays, and so never waits for a compiler.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from legkin_ros.model.transforms import Array

Column = tuple[Any, Any, Any]  # floats, or arrays of one shape for many poses at once
Frame = tuple[Column, Column, Column, Column]  # the x, y and z axes, and the origin

IDENTITY: Frame = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, 0.0)


def advance(frame: Frame, turn: Any, travel: Any, link: Frame) -> Frame:
    """The frame that lies beyond one joint and one link.

    Args:
        frame: the joint's frame, whose z is the joint's axis.
        turn: how far the joint turns, as the complex number cos + i·sin.
        travel: how far it slides, in metres.
        link: the next frame, as seen from the joint's frame once that has moved.
    """
    (x0, x1, x2), (y0, y1, y2), (z0, z1, z2), (o0, o1, o2) = frame
    c, s = turn.real, turn.imag
    x0, y0 = c * x0 + s * y0, c * y0 - s * x0
    x1, y1 = c * x1 + s * y1, c * y1 - s * x1
    x2, y2 = c * x2 + s * y2, c * y2 - s * x2
    (a0, a1, a2), (b0, b1, b2), (c0, c1, c2), (p0, p1, p2) = link
    p2 = p2 + travel
    return (
        (a0 * x0 + a1 * y0 + a2 * z0, a0 * x1 + a1 * y1 + a2 * z1, a0 * x2 + a1 * y2 + a2 * z2),
        (b0 * x0 + b1 * y0 + b2 * z0, b0 * x1 + b1 * y1 + b2 * z1, b0 * x2 + b1 * y2 + b2 * z2),
        (c0 * x0 + c1 * y0 + c2 * z0, c0 * x1 + c1 * y1 + c2 * z1, c0 * x2 + c1 * y2 + c2 * z2),
        (
            o0 + p0 * x0 + p1 * y0 + p2 * z0,
            o1 + p0 * x1 + p1 * y1 + p2 * z1,
            o2 + p0 * x2 + p1 * y2 + p2 * z2,
        ),
    )


def as_frame(pose: Array) -> Frame:
    """The columns of `pose`, a 4x4 matrix."""
    x, y, z, origin = map(tuple, pose[:3].T.tolist())
    return x, y, z, origin


def as_poses(frames: Sequence[Frame], shape: tuple[int, ...] = ()) -> Array:
    """`frames` as matrices, (*shape, len(frames), 4, 4), where `shape` is that of their entries."""
    entries: Any = frames
    if shape:
        entries = np.empty((12 * len(frames), *shape))
        for i, value in enumerate(v for frame in frames for column in frame for v in column):
            entries[i] = value
    columns = np.reshape(entries, (len(frames), 4, 3, *shape))
    poses = np.zeros((*shape, len(frames), 4, 4))
    poses[..., :3, :] = columns.transpose(*range(3, columns.ndim), 0, 2, 1)
    poses[..., 3, 3] = 1.0
    return poses


@lru_cache(maxsize=1024)
def upright(x: float, y: float, z: float) -> Array:
    """A read-only 4x4 rotation whose z axis is the unit vector (`x`, `y`, `z`)."""
    crossings = (abs(x), (0.0, -z, y)), (abs(y), (z, 0.0, -x)), (abs(z), (-y, x, 0.0))
    side = min(crossings, key=lambda crossing: crossing[0])[1]
    a, b, c = (value / math.hypot(*side) for value in side)
    pose = np.eye(4)
    pose[:3, :3] = (a, y * c - z * b, x), (b, z * a - x * c, y), (c, x * b - y * a, z)
    pose.setflags(write=False)
    return pose
