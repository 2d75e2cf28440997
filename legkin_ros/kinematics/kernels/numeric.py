"""The numeric solver. It polishes a closed form's answer, or searches from many starts.

It takes longer to compile than all else, so it is called by its address, and only when needed.
"""

import math

from legkin_ros.kinematics.kernels.descent import (
    HASTY,
    PATIENT,
    all_close,
    all_settled,
    allowance,
    approach_seed,
    descend,
    measure_all,
    reweigh,
    unwind,
)
from legkin_ros.kinematics.kernels.jit import beside, call_family, family, inline, kernel
from legkin_ros.kinematics.kernels.limits import clip, copy, largest_move, place
from legkin_ros.kinematics.kernels.records import (
    ANGLE_WEIGHT,
    DIRECTION,
    JOINT_LIMIT,
    NOT_CONVERGED,
    OK,
    PITCH,
    POLISH,
    UNREACHABLE,
    Model,
    Work,
)
from legkin_ros.kinematics.kernels.residual import closes, measure, settled

_RESTARTS = 200


@kernel
def _finish(model: Model, work: Work, fraction: float) -> tuple[float, bool]:
    """Descends to the end, and trades position against angle if that may meet both tolerances.

    Returns what the first descent does.
    """
    cost, ended = descend(model, work, fraction, PATIENT)
    least = cost
    for _ in range(16):
        if all_close(model, work) or not work.trades or least > allowance(model, work):
            break
        reweigh(model, work)
        least, _ = descend(model, work, fraction, PATIENT)
    return cost, ended


@inline
def _reset_weights(model: Model, work: Work) -> None:
    work.trades = 0
    for tip in range(model.tips):
        each = beside(work, tip)
        each.weight = ANGLE_WEIGHT * model.size if each.kind else 0.0
        work.trades |= each.kind


@inline
def _polish(model: Model, work: Work) -> None:
    """Closes `work.q` on the exact chain and, in a continuum, slides it towards the seed."""
    _reset_weights(model, work)
    _finish(model, work, work.fineness)
    if work.free and settled(work, 1.0):
        approach_seed(model, work, work.fineness)
        # Limits may cut a continuum in two, and the other part may be the nearer.
        copy(model, work.q, work.best)
        if unwind(model, work):
            _finish(model, work, work.fineness)
            if settled(work, 1.0):
                approach_seed(model, work, work.fineness)
            move = largest_move(model, work.q, work.seed)
            if move > largest_move(model, work.best, work.seed) or not closes(work):
                copy(model, work.best, work.q)
    place(model, work, work.q)
    measure(model, work, work.q)


@kernel
def _search(model: Model, work: Work, rows: int, restarts: int) -> bool:
    """Descends from the seed, the rows and fixed random starts, until one closes.

    Leaves the best in `work.q`, measured. False if that one was still on its way.
    """
    least, state, near, attempt = math.inf, 20_011, 1e-6 * model.size * model.size, 0
    for attempt in range(1 + rows + restarts):
        _reset_weights(model, work)
        if attempt == 0:
            copy(model, work.seed, work.q)
        elif attempt <= rows:
            copy(model, work.rows[attempt - 1], work.q)
            place(model, work, work.q)
        else:
            # The first stays close, for a seed that is merely singular, such as a straight arm.
            radius = 0.2 if attempt == rows + 1 else 2.0 * math.pi
            for j in range(model.n):
                state = state * 48_271 % 2_147_483_647
                low = clip(model, j, work.seed[j] - radius * model.unit[j])
                high = clip(model, j, work.seed[j] + radius * model.unit[j])
                work.q[j] = low + (high - low) * state / 2_147_483_647
        cost, _ = descend(model, work, 1.0, HASTY)
        if not all_settled(model, work, 1.0) and cost < max(near, 2.0 * allowance(model, work)):
            cost, _ = _finish(model, work, 1.0)  # slow, but nearly there
        # Among equally good misses, keep the one that started from the seed.
        if cost < 0.999 * least or all_close(model, work):
            least = cost
            copy(model, work.q, work.best)
        if all_close(model, work):
            break
    if not all_close(model, work):
        _reset_weights(model, work)
    copy(model, work.best, work.q)
    place(model, work, work.q)
    ended = _finish(model, work, 1.0)[1]
    if attempt and work.kind >= DIRECTION and model.tips == 1 and settled(work, 1.0):
        approach_seed(model, work, 1.0)  # a random start has turned the free roll as well
    return ended


@inline
def _solve(model: Model, work: Work) -> int:
    """Leaves the answer, or the nearest miss, measured in `work.q`. Returns the status."""
    closed_form, rows = model.closed_form[work.kind], 0
    if closed_form and not work.too_far:
        # The branches that the limits ruled out lead to the nearest miss, and tell its reason.
        work.bounded = 0
        rows = call_family(closed_form, model, work)
        work.bounded = 1
    # The closed form for a direction holds the roll still, and another roll may do.
    complete = closed_form != 0 and work.kind < DIRECTION and not (work.free or work.doubtful)
    certain = work.too_far != 0 or complete
    restarts = 3 if certain else _RESTARTS
    work.planar = work.kind == PITCH
    ended = _search(model, work, rows, restarts)
    if all_close(model, work):
        return OK
    status = UNREACHABLE if ended or certain else NOT_CONVERGED
    if not work.too_far:
        if work.kind >= DIRECTION and model.tips == 1:
            # The most useful miss is at the position, with the nearest direction that it has.
            asked, work.angle_tolerance = work.angle_tolerance, 4.0
            _finish(model, work, 1.0)
            work.angle_tolerance = asked
            if closes(work):
                return OK
        copy(model, work.q, work.miss)
        work.bounded = 0
        _search(model, work, rows, restarts // 10)
        if all_close(model, work):
            status = JOINT_LIMIT
        copy(model, work.miss, work.q)
        measure_all(model, work, work.q)
    return status


@family
def numeric_solver(model: Model, work: Work) -> int:
    """Does `work.task`. A search returns its status."""
    if work.task == POLISH:
        _polish(model, work)
        return OK
    return _solve(model, work)
