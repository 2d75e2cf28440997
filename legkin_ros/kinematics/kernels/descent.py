"""Levenberg-Marquardt within the joint limits."""

import math

import numpy as np

from legkin_ros.kinematics.kernels.angles import TURN, phase
from legkin_ros.kinematics.kernels.forward import fill_jacobian, forward
from legkin_ros.kinematics.kernels.jit import inline, kernel, section
from legkin_ros.kinematics.kernels.limits import clip, nearest_turn
from legkin_ros.kinematics.kernels.normal import add_outer, solve_blocks
from legkin_ros.kinematics.kernels.records import Model, Work
from legkin_ros.kinematics.kernels.vectors import (
    add,
    add_scaled,
    cross,
    dot,
    load,
    load_pose,
    scale,
    store,
    sub,
)
from legkin_ros.model.transforms import Array

ANGLE_WEIGHT = 0.2  # a radian of error counts as this fraction of the chain's size
_WRAP = 0.05  # rad; a step farther past a limit may come back in from the other side
# Not True and False, for each of which Numba would compile `descend` once more.
PATIENT, HASTY = np.bool_(True), np.bool_(False)


@inline
def copy(model: Model, source: Array, into: Array) -> None:
    for j in range(model.n):
        into[j] = source[j]


@kernel
def measure(model: Model, work: Work, q: Array) -> float:
    """Sets the residual and the errors of q, and returns its cost."""
    x, y, z, origin = forward(model, work, q)
    tx, ty, tz, goal = load_pose(work.target)
    linear, angular, angle = sub(goal, origin), (0.0, 0.0, 0.0), 0.0
    if work.is_pose:
        axis = add(add(cross(x, tx), cross(y, ty)), cross(z, tz))
        length = math.sqrt(dot(axis, axis))
        angle = phase(complex(0.5 * (dot(x, tx) + dot(y, ty) + dot(z, tz) - 1.0), 0.5 * length))
        if length < 1e-9 and angle > 1.0:  # half a turn, whose axis lies halfway
            axis = add(x, tx) if dot(x, tx) > dot(y, ty) else add(y, ty)
            axis = axis if dot(axis, axis) > 0.5 else add(z, tz)
            length = math.sqrt(dot(axis, axis))
        angular = scale(ANGLE_WEIGHT * model.size * angle / (length + 1e-300), axis)
    store(work.residual[0], linear)
    store(work.residual[1], angular)
    work.error, work.angle_error = math.sqrt(dot(linear, linear)), angle
    return dot(linear, linear) + dot(angular, angular)


@inline
def closes(model: Model, work: Work, fraction: float) -> bool:
    """Whether the pose measured last is within this fraction of the tolerances."""
    near = work.error <= fraction * work.tolerance
    return near and work.angle_error <= fraction * model.angle_tolerance


@section
def _linearise(model: Model, work: Work) -> None:
    fill_jacobian(model, work, ANGLE_WEIGHT * model.size * work.is_pose)
    store(work.wanted[0], load(work.residual[0]))
    store(work.wanted[1], load(work.residual[1]))


@kernel
def _step(model: Model, work: Work, damping: float, pull: float) -> None:
    """Sets `trial` to q plus the least step that mends the residual.

    It also goes the fraction `pull` of the way to the seed, as far as that leaves the tip alone.
    """
    for j in range(model.n):
        work.mobility[j] = model.unit[j] ** 2
    d, blocked = damping + 1e-14 * model.size**2, True
    while blocked:
        a = c = (d, 0.0, 0.0), (0.0, d, 0.0), (0.0, 0.0, d)
        b = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
        u, v = load(work.wanted[0]), load(work.wanted[1])
        for j in range(model.n):
            mobility = work.mobility[j]
            linear, angular = load(work.jacobian[j, 0]), load(work.jacobian[j, 1])
            a, weighted = add_outer(a, scale(mobility, linear), linear), scale(mobility, angular)
            b, c = add_outer(b, weighted, linear), add_outer(c, weighted, angular)
            work.trial[j] = work.q[j]
            if pull and mobility:
                bias = pull * (work.seed[j] - work.q[j])
                u, v = add_scaled(u, -bias, linear), add_scaled(v, -bias, angular)
                work.trial[j] += bias
        u, v = solve_blocks(a, b, c, u, v)
        blocked = False
        for j in range(model.n):
            step = dot(load(work.jacobian[j, 0]), u) + dot(load(work.jacobian[j, 1]), v)
            value = work.trial[j] + work.mobility[j] * step
            if work.bounded and not model.lower[j] <= value <= model.upper[j]:
                limit = clip(model, j, value)
                far = abs(value - limit) > _WRAP and not work.free  # a continuum has a way round
                value = clip(model, j, nearest_turn(model, j, value, limit)) if far else limit
                # A joint that pushes against its limit drops out, and the others make up for it.
                if value == work.q[j] and work.mobility[j]:
                    work.mobility[j], blocked = 0.0, True
            work.trial[j] = value


@kernel
def descend(model: Model, work: Work, fraction: float, patient: bool) -> tuple[float, bool]:
    """Moves `work.q` downhill until it is within `fraction` of the tolerances.

    Unless `patient`, it gives up once progress is slow. Returns the cost, and whether it came
    to an end rather than out of steps.
    """
    cost = measure(model, work, work.q)
    gain, slow, moved, ended = 1.0, 0, True, False
    for _ in range(600 if patient else 60):
        if moved:
            if closes(model, work, fraction):
                return cost, True
            _linearise(model, work)
        # Damping in proportion to the cost is cautious far away and Newton's method close by.
        _step(model, work, gain * cost, 0.0)
        trial = measure(model, work, work.trial)
        moved = trial < cost
        slow = slow + 1 if trial > (1.0 - 1e-9 if patient else 0.9) * cost else 0
        if moved:
            copy(model, work.trial, work.q)
            cost, gain = trial, max(0.3 * gain, 1e-4)
        else:
            gain *= 10.0
        if slow == (14 if patient else 3):
            ended = True
            break
    return measure(model, work, work.q), ended


@kernel
def _distance(model: Model, work: Work) -> float:
    total = 0.0
    for j in range(model.n):
        total += (work.q[j] - work.seed[j]) ** 2
    return total


@kernel
def unwind(model: Model, work: Work) -> bool:
    """Takes each joint that is over half a turn from its seed to the limit on the short way.

    Returns whether there was one.
    """
    wound = False
    for j in range(model.n):
        move = work.q[j] - work.seed[j]
        if model.periodic[j] and abs(move) > TURN / 2:
            work.q[j], wound = clip(model, j, work.q[j] - math.copysign(TURN, move)), True
    return wound


@kernel
def approach_seed(model: Model, work: Work, fraction: float) -> None:
    """Slides `work.q` along a continuum of solutions to the one nearest the seed."""
    pull, distance = 1.0, _distance(model, work)
    for _ in range(60):
        copy(model, work.q, work.kept)
        _linearise(model, work)
        _step(model, work, 0.0, pull)
        copy(model, work.trial, work.q)
        if _distance(model, work) > distance - 1e-12:
            copy(model, work.kept, work.q)
            break
        descend(model, work, fraction, PATIENT)
        if closes(model, work, fraction) and _distance(model, work) < distance:
            distance = _distance(model, work)
        else:
            copy(model, work.kept, work.q)
            measure(model, work, work.q)
            pull *= 0.5
    measure(model, work, work.q)
