"""Levenberg-Marquardt within the joint limits."""

import math

from legkin_ros.kinematics.kernels.forward import fill_jacobian, forward
from legkin_ros.kinematics.kernels.jit import inline, kernel
from legkin_ros.kinematics.kernels.records import Model, Work
from legkin_ros.kinematics.kernels.vectors import add, cross, dot, load_pose, scale, sub
from legkin_ros.model.transforms import Array

TURN = 2.0 * math.pi
ANGLE_WEIGHT = 0.2  # a radian of error counts as this fraction of the chain's size
_LIMIT_ROUNDING = 1e-7


@inline
def copy(model: Model, source: Array, into: Array) -> None:
    for j in range(model.n):
        into[j] = source[j]


@inline
def clip(model: Model, j: int, value: float) -> float:
    return min(max(value, model.lower[j]), model.upper[j])


@inline
def nearest_turn(model: Model, j: int, value: float, near: float) -> float:
    """The turn of `value` within the limits that is nearest `near`, or else nearest the limits."""
    if not model.periodic[j]:
        return value
    lower, upper = model.lower[j] - _LIMIT_ROUNDING, model.upper[j] + _LIMIT_ROUNDING
    value += TURN * math.floor((near - value) * (1.0 / TURN) + 0.5)
    if value > upper and lower - (value - TURN) < value - upper:
        return value - TURN
    if value < lower and (value + TURN) - upper < lower - value:
        return value + TURN
    return value


@kernel
def measure(model: Model, work: Work, q: Array) -> float:
    """Sets the residual and the errors of q, and returns its cost."""
    x, y, z, origin = forward(model, work, q)
    tx, ty, tz, goal = load_pose(work.target)
    linear, angular, angle = sub(goal, origin), (0.0, 0.0, 0.0), 0.0
    if work.is_pose:
        axis = add(add(cross(x, tx), cross(y, ty)), cross(z, tz))
        length = math.sqrt(dot(axis, axis))
        angle = math.atan2(length, dot(x, tx) + dot(y, ty) + dot(z, tz) - 1.0)
        if length < 1e-9 and angle > 1.0:  # half a turn, whose axis lies halfway
            axis = add(x, tx) if dot(x, tx) > dot(y, ty) else add(y, ty)
            axis = axis if dot(axis, axis) > 0.5 else add(z, tz)
            length = math.sqrt(dot(axis, axis))
        angular = scale(ANGLE_WEIGHT * model.size * angle / (length + 1e-300), axis)
    for row in range(3):
        work.residual[row], work.residual[row + 3] = linear[row], angular[row]
    work.error, work.angle_error = math.sqrt(dot(linear, linear)), angle
    return dot(linear, linear) + dot(angular, angular)


@inline
def closes(model: Model, work: Work, fraction: float) -> bool:
    """Whether the pose measured last is within this fraction of the tolerances."""
    near = work.error <= fraction * work.tolerance
    return near and work.angle_error <= fraction * model.angle_tolerance


@inline
def _linearise(model: Model, work: Work) -> None:
    fill_jacobian(model, work, ANGLE_WEIGHT * model.size * work.is_pose)
    for row in range(6):
        work.wanted[row] = work.residual[row]


@kernel
def _solve_normal(work: Work) -> None:
    """Solves the 6x6 system in `work.normal` in place, as L·D·Lᵀ."""
    a = work.normal
    for k in range(6):
        # A direction that the chain cannot move in leaves only rounding as its pivot.
        inverse = 1.0 / a[k, k] if a[k, k] > 0.0 else 0.0
        for i in range(k + 1, 7):
            factor = a[i, k] * inverse
            for j in range(k + 1, 6):
                a[i, j] -= factor * a[k, j]
            a[i, k] = factor
    for k in range(4, -1, -1):
        for i in range(k + 1, 6):
            a[6, k] -= a[i, k] * a[6, i]


@kernel
def _step(model: Model, work: Work, damping: float, pull: float) -> None:
    """Sets `trial` to q plus the least step that mends the residual.

    It also goes the fraction `pull` of the way to the seed, as far as that leaves the tip alone.
    """
    a, jacobian = work.normal, work.jacobian
    for j in range(model.n):
        work.mobility[j] = model.unit[j] ** 2
    blocked = True
    while blocked:
        for r in range(6):
            for c in range(6):
                a[r, c] = 0.0
            a[r, r], a[6, r] = damping + 1e-14 * model.size**2, work.wanted[r]
        for j in range(model.n):
            bias = pull * (work.seed[j] - work.q[j]) if work.mobility[j] else 0.0
            work.trial[j] = work.q[j] + bias
            for r in range(6):
                a[6, r] -= bias * jacobian[j, r]
                weighted = work.mobility[j] * jacobian[j, r]
                for c in range(6):
                    a[r, c] += weighted * jacobian[j, c]
        _solve_normal(work)
        blocked = False
        for j in range(model.n):
            step = 0.0
            for r in range(6):
                step += jacobian[j, r] * a[6, r]
            value = work.trial[j] + work.mobility[j] * step
            if work.bounded and not model.lower[j] <= value <= model.upper[j]:
                value = clip(model, j, nearest_turn(model, j, value, clip(model, j, value)))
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
def approach_seed(model: Model, work: Work, fraction: float, patient: bool) -> None:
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
        descend(model, work, fraction, patient)
        if closes(model, work, fraction) and _distance(model, work) < distance:
            distance = _distance(model, work)
        else:
            copy(model, work.kept, work.q)
            measure(model, work, work.q)
            pull *= 0.5
    measure(model, work, work.q)
