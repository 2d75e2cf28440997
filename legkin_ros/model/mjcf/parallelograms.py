"""Closed loops whose joints turn alike, as in the fingers of a parallel gripper."""

from collections.abc import Collection
from itertools import product

import mujoco
import numpy as np

_TURNS = 0.0, -0.5, 0.4, 1.1  # rad from the file's own pose
_CLOSED = 1e-6  # m


def parallelogram(
    model: mujoco.MjModel, equality: int, joints: Collection[int]
) -> list[tuple[int, int, float]]:
    """The couplings that stand in for the `<connect>` with the number `equality`, if any do.

    Each is a joint, the joint that it follows, and the ratio of their turns. That takes a loop of
    three hinges among `joints`, which stays closed when all three turn by the same angle.
    """
    ends = [int(model.eq_obj1id[equality]), int(model.eq_obj2id[equality])]
    anchors = model.eq_data[equality, :6].reshape(2, 3)
    if model.eq_objtype[equality] == mujoco.mjtObj.mjOBJ_SITE:
        ends, anchors = model.site_bodyid[ends].tolist(), model.site_pos[ends]
    loop = sorted(_joints_above(model, ends[0]) ^ _joints_above(model, ends[1]))
    hinges = [j for j in loop if j in joints and model.jnt_type[j] == mujoco.mjtJoint.mjJNT_HINGE]
    if len(loop) != 3 or hinges != loop:
        return []
    data, places = mujoco.MjData(model), model.jnt_qposadr[loop]

    def gap(turns: np.ndarray) -> float:
        data.qpos[places] = model.qpos0[places] + turns
        mujoco.mj_kinematics(model, data)
        points = data.xpos[ends] + np.einsum(
            "ijk,ik->ij", data.xmat[ends].reshape(2, 3, 3), anchors
        )
        return float(np.linalg.norm(points[0] - points[1]))

    closing = [
        signs
        for signs in product((1.0, -1.0), repeat=2)
        if all(gap(turn * np.array([1.0, *signs])) < _CLOSED for turn in _TURNS)
    ]
    if len(closing) != 1:  # with more, some joint is free of the loop
        return []
    return [(joint, loop[0], sign) for joint, sign in zip(loop[1:], closing[0], strict=True)]


def _joints_above(model: mujoco.MjModel, body: int) -> set[int]:
    joints: set[int] = set()
    while body:
        joints.update(np.flatnonzero(model.jnt_bodyid == body).tolist())
        body = int(model.body_parentid[body])
    return joints
