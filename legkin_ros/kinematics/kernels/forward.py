"""Forward kinematics and the Jacobian."""

from numba import types

from legkin_ros.kinematics.kernels.angles import phasor
from legkin_ros.kinematics.kernels.jit import FLAT, MODELS, entry, inline, kernel, new_work
from legkin_ros.kinematics.kernels.records import MAX_POSITION, Model, Work
from legkin_ros.kinematics.kernels.vectors import (
    Pose,
    add,
    add_scaled,
    cross,
    load,
    load_pose,
    scale,
    store,
    sub,
)
from legkin_ros.model.forward import advance
from legkin_ros.model.transforms import Array

_advance = inline(advance)


@kernel
def forward(model: Model, work: Work, q: Array) -> Pose:
    """The tip's pose. Leaves the joints' axes in `work.lines`."""
    frame = load_pose(model.frames[0])
    for k in range(model.moving):
        store(work.lines[k, 0], frame[2])
        store(work.lines[k, 1], frame[3])
        position = model.ratio[k] * q[model.driver[k]] + model.offset[k]
        turn, travel = (1.0 + 0.0j, position) if model.slides[k] else (phasor(position), 0.0)
        frame = _advance(frame, turn, travel, load_pose(model.frames[k + 1]))
    store(work.lines[model.moving, 1], frame[3])
    return frame


@kernel
def fill_jacobian(model: Model, work: Work, weight: float) -> None:
    """The Jacobian at the last `forward`, with its angular rows times `weight`."""
    tip = load(work.lines[model.moving, 1])
    for j in range(model.n):
        store(work.jacobian[j, 0], (0.0, 0.0, 0.0))
        store(work.jacobian[j, 1], (0.0, 0.0, 0.0))
    for k in range(model.moving):
        linear, angular = scale(model.ratio[k], load(work.lines[k, 0])), (0.0, 0.0, 0.0)
        if not model.slides[k]:
            linear, angular = cross(linear, sub(tip, load(work.lines[k, 1]))), linear
        column = work.jacobian[model.driver[k]]
        store(column[0], add(load(column[0]), linear))
        store(column[1], add_scaled(load(column[1]), weight, angular))


@kernel
def read_joints(model: Model, work: Work, qs: Array, index: int) -> bool:
    """Copies set number `index` of the flat `qs` to `work.q`. False if one is NaN, or huge."""
    usable = True
    for j in range(model.n):
        work.q[j] = qs[index * model.n + j]
        usable &= abs(work.q[j]) <= MAX_POSITION
    return usable


@entry(types.boolean(MODELS, FLAT, types.float64[:, ::1]))
def poses_kernel(models: Array, qs: Array, out: Array) -> bool:
    """Fills `out`, (4·N, 4), with poses. False if a joint position is not finite, or huge."""
    model, work = models[0], new_work()
    for i in range(len(out) // 4):
        if not read_joints(model, work, qs, i):
            return False
        x, y, z, origin = forward(model, work, work.q)
        for row in range(3):
            line = out[4 * i + row]
            line[0], line[1], line[2], line[3] = x[row], y[row], z[row], origin[row]
        line = out[4 * i + 3]
        line[0], line[1], line[2], line[3] = 0.0, 0.0, 0.0, 1.0
    return True


@entry(types.boolean(MODELS, FLAT, types.float64[:, ::1]))
def jacobians_kernel(models: Array, qs: Array, out: Array) -> bool:
    """Fills `out`, (6·N, n), with Jacobians. False if a joint position is not finite, or huge."""
    model, work = models[0], new_work()
    for i in range(len(out) // 6):
        if not read_joints(model, work, qs, i):
            return False
        forward(model, work, work.q)
        fill_jacobian(model, work, 1.0)
        for row in range(6):
            for j in range(model.n):
                out[6 * i + row, j] = work.jacobian[j, row // 3, row % 3]
    return True
