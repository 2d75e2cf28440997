"""Kinematics of all the legs in one compiled call, where a call for each would cost far more."""

from numba import types

from legkin_ros.kinematics.kernels.forward import fill_jacobian, forward, read_joints
from legkin_ros.kinematics.kernels.jit import FLAT, MODELS, entry, inline, new_work
from legkin_ros.kinematics.kernels.vectors import cross, dot, load
from legkin_ros.model.parts import Vector
from legkin_ros.model.transforms import Array

_ROWS, _BLOCKS = types.float64[:, :], types.float64[:, :, :]


@entry(types.boolean(MODELS, FLAT, _ROWS, _BLOCKS, _BLOCKS))
def feet_kernel(models: Array, qs: Array, turn: Array, poses: Array, jacobians: Array) -> bool:
    """Fills each foot's (3, 4) pose and (3, joints) Jacobian, both turned by the rotation `turn`.

    `models` has a record for each leg. False if a joint position is not finite, or huge.
    """
    work = new_work()
    for leg in range(len(models)):
        if not read_joints(models[leg], work, qs, leg):
            return False
        x, y, z, origin = forward(models[leg], work, work.q)
        fill_jacobian(models[leg], work, 1.0)
        for row in range(3):
            axis, line = load(turn[row]), poses[leg, row]
            line[0], line[1], line[2] = dot(axis, x), dot(axis, y), dot(axis, z)
            line[3] = dot(axis, origin)
            for joint in range(jacobians.shape[2]):
                jacobians[leg, row, joint] = dot(axis, load(work.jacobian[joint, 0]))
    return True


@inline
def _padded(values: Array) -> Vector:
    return values[0], values[1], values[2] if len(values) > 2 else 0.0


@entry(types.void(_BLOCKS, _ROWS, types.float64, _ROWS))
def damped_solve(matrices: Array, vectors: Array, damping: float, out: Array) -> None:
    """Fills each row of `out` with (AᵀA + damping·I)⁻¹ Aᵀ b, for a row b of `vectors`.

    Each A has two or three rows and columns. The `matrices` start over if there are more vectors.
    """
    for i in range(len(vectors)):
        a, b = matrices[i % len(matrices)], _padded(vectors[i])
        x, y = _padded(a[:, 0]), _padded(a[:, 1])
        z = _padded(a[:, 2]) if a.shape[1] > 2 else (0.0, 0.0, 0.0)
        first = dot(x, x) + damping, dot(x, y), dot(x, z)
        second = dot(y, x), dot(y, y) + damping, dot(y, z)
        third = dot(z, x), dot(z, y), dot(z, z) + damping
        adjugate = cross(second, third), cross(third, first), cross(first, second)
        right, determinant = (dot(x, b), dot(y, b), dot(z, b)), dot(first, adjugate[0])
        for j in range(out.shape[1]):
            out[i, j] = dot(adjugate[j], right) / determinant
