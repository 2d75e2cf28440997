"""One step of the descent: the least change of the joints that mends the residual."""

from legkin_ros.kinematics.kernels.forward import fill_jacobian
from legkin_ros.kinematics.kernels.jit import beside, inline, kernel
from legkin_ros.kinematics.kernels.limits import clip, nearest_turn
from legkin_ros.kinematics.kernels.normal import add_outer, solve_blocks
from legkin_ros.kinematics.kernels.records import DIRECTION, Model, Work
from legkin_ros.kinematics.kernels.vectors import add_scaled, dot, load, scale, store, sub
from legkin_ros.model.parts import Vector

_WRAP = 0.05  # rad; a step farther past a limit may come back in from the other side


@kernel
def linearise(first: Model, works: Work) -> None:
    """Keeps each tip's Jacobian and residual at the pose that was measured last."""
    for tip in range(first.tips):
        model, work = beside(first, tip), beside(works, tip)
        fill_jacobian(model, work, work.weight)
        if work.kind >= DIRECTION:  # a turn that the target leaves free must cost nothing
            pivot = load(work.pivot)
            for j in range(model.n):
                angular = load(work.jacobian[j, 1])
                along = scale(dot(angular, pivot), pivot)
                store(work.jacobian[j, 1], along if work.planar else sub(angular, along))
        store(work.wanted[0], load(work.residual[0]))
        store(work.wanted[1], load(work.residual[1]))


@inline
def _project(work: Work, j: int, linear: Vector, angular: Vector) -> float:
    """Row j of the transposed Jacobian, times a twist."""
    return dot(load(work.jacobian[j, 0]), linear) + dot(load(work.jacobian[j, 1]), angular)


@inline
def _for_one_tip(model: Model, work: Work, d: float, pull: float) -> None:
    """Solves the 6x6 normal equations directly."""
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
    for j in range(model.n):
        work.trial[j] += work.mobility[j] * _project(work, j, u, v)


@kernel
def _for_several_tips(model: Model, work: Work, d: float) -> None:
    """Solves the same equations by conjugate gradients, which need no matrix for all the tips."""
    rest, way, image = work.gradients[0], work.gradients[1], work.gradients[2]
    for j in range(model.n):
        work.trial[j], rest[j], way[j] = work.q[j], 0.0, 0.0
        for tip in range(model.tips):
            each = beside(work, tip)
            rest[j] += _project(each, j, load(each.wanted[0]), load(each.wanted[1]))
    floor, before = 0.0, 1.0
    for _ in range(3 * model.n):
        size = 0.0
        for j in range(model.n):
            size += work.mobility[j] * rest[j] * rest[j]
        if size <= floor:
            break
        floor = max(floor, 1e-22 * size)
        for j in range(model.n):
            way[j] = work.mobility[j] * rest[j] + size / before * way[j]
            image[j] = d * way[j] / (model.unit[j] * model.unit[j])
        for tip in range(model.tips):
            each = beside(work, tip)
            u = v = (0.0, 0.0, 0.0)
            for j in range(model.n):
                u = add_scaled(u, way[j], load(each.jacobian[j, 0]))
                v = add_scaled(v, way[j], load(each.jacobian[j, 1]))
            for j in range(model.n):
                image[j] += _project(each, j, u, v)
        curvature, before = 1e-300, size
        for j in range(model.n):
            curvature += way[j] * image[j]
        for j in range(model.n):
            work.trial[j] += size / curvature * way[j]
            rest[j] -= size / curvature * image[j]


@kernel
def step(model: Model, work: Work, damping: float, pull: float) -> None:
    """Sets `trial` to q plus the least step that mends the residual, within the limits.

    With one tip it also goes the fraction `pull` of the way to the seed, as far as that leaves the
    tip alone.
    """
    for j in range(model.n):
        work.mobility[j] = model.unit[j] * model.unit[j]
    d, blocked = damping + 1e-14 * model.size * model.size, True
    while blocked:
        if model.tips == 1:
            _for_one_tip(model, work, d, pull)
        else:
            _for_several_tips(model, work, d)
        blocked = False
        for j in range(model.n):
            value = work.trial[j]
            if work.bounded and not model.lower[j] <= value <= model.upper[j]:
                limit = clip(model, j, value)
                far = abs(value - limit) > _WRAP and not work.free  # a continuum has a way round
                value = clip(model, j, nearest_turn(model, j, value, limit)) if far else limit
                # A joint that pushes against its limit drops out, and the others make up for it.
                if value == work.q[j] and work.mobility[j]:
                    work.mobility[j], blocked = 0.0, True
                work.trial[j] = value
