"""Inverse kinematics: the one kernel behind single, batched and path calls."""

import math

from numba import types

from legkin_ros.kinematics.kernels.descent import (
    HASTY,
    PATIENT,
    approach_seed,
    closes,
    copy,
    descend,
    measure,
    unwind,
)
from legkin_ros.kinematics.kernels.jit import (
    FLAT,
    MODELS,
    call_family,
    entry,
    inline,
    kernel,
    new_work,
    section,
)
from legkin_ros.kinematics.kernels.limits import NEAR_MISS, clip, nearest_turn
from legkin_ros.kinematics.kernels.records import MAX_POSITION, Model, Work
from legkin_ros.kinematics.kernels.vectors import (
    add,
    cross,
    dot,
    load,
    load_pose,
    scale,
    store,
    sub,
)
from legkin_ros.kinematics.result import Status
from legkin_ros.model.transforms import Array

# Flags of a call.
POSES = 1  # targets are 4x4 poses rather than positions
PATH = 2  # each solution seeds the next target, and the first failure ends the call
EVERY_BRANCH = 4  # one target, whose branches all go to the output

_MAX_TARGET = 1e12
_RESTARTS = 200
_POLISH = 1e-3  # of the tolerance
_OK, _UNREACHABLE, _JOINT_LIMIT, _NOT_CONVERGED, _INVALID_TARGET = map(int, Status)


@kernel
def _read_target(work: Work, targets: Array, index: int) -> bool:
    """False unless the target is finite and, for a pose, rigid to three decimals."""
    if not work.is_pose:
        store(work.target[3], (targets[3 * index], targets[3 * index + 1], targets[3 * index + 2]))
    else:
        for column in range(4):
            at = 16 * index + column
            store(work.target[column], (targets[at], targets[at + 4], targets[at + 8]))
            if not abs(targets[at + 12] - (1.0 if column == 3 else 0.0)) < 1e-3:
                return False
        for _ in range(3):  # Newton's steps to the nearest rotation
            x, y, z, _origin = load_pose(work.target)
            duals = cross(y, z), cross(z, x), cross(x, y)
            volume, skew = dot(x, duals[0]), 0.0
            for column in range(3):
                axis, dual = load(work.target[column]), scale(1.0 / volume, duals[column])
                skew += dot(sub(axis, dual), sub(axis, dual))
                store(work.target[column], scale(0.5, add(axis, dual)))
            if not (volume > 0.0 and skew < 1e-4):
                return False
            if skew < 1e-16:
                break
    x, y, z = work.target[3, 0], work.target[3, 1], work.target[3, 2]
    return math.isfinite(x) and math.isfinite(y) and math.isfinite(z)


@inline
def _move(model: Model, q: Array, seed: Array) -> float:
    """The largest joint move. The others break ties, as branches often share a joint."""
    largest = total = 0.0
    for j in range(model.n):
        largest = max(largest, abs(q[j] - seed[j]))
        total += abs(q[j] - seed[j])
    return largest + (1e-10 + 10.0 * model.flaw) * total


@inline
def _place(model: Model, work: Work, q: Array) -> float:
    """Takes q to its nearest turns, within the limits. Returns the most that was cut off."""
    excess = 0.0
    for j in range(model.n):
        value = nearest_turn(model, j, q[j], work.seed[j])
        q[j] = clip(model, j, value) if work.bounded else value
        excess = max(excess, abs(q[j] - value))
    return excess


@section
def _polish(model: Model, work: Work) -> None:
    """Closes `work.q` on the exact chain and, in a continuum, slides it towards the seed."""
    descend(model, work, _POLISH, PATIENT)
    if work.free and closes(model, work, 1.0):
        approach_seed(model, work, _POLISH)
        # Limits may cut a continuum in two, and the other part may be the nearer.
        copy(model, work.q, work.best)
        if unwind(model, work):
            descend(model, work, _POLISH, PATIENT)
            if closes(model, work, 1.0):
                approach_seed(model, work, _POLISH)
            farther = _move(model, work.q, work.seed) > _move(model, work.best, work.seed)
            if farther or not closes(model, work, 1.0):
                copy(model, work.best, work.q)
    _place(model, work, work.q)
    measure(model, work, work.q)


@section
def _choose(model: Model, work: Work, rows: int, seed: Array, every: bool, out: Array) -> int:
    """Writes the best of a closed form's rows, or `every` good one. Returns how many."""
    for row in range(rows):
        excess = _place(model, work, work.rows[row])
        # A knee bent a hair the wrong way and cut off at its limit must not beat the exact row.
        move = _move(model, work.rows[row], seed) + 10.0 * excess
        work.moves[row] = move if excess <= NEAR_MISS else math.inf
        if work.free or (work.doubtful and row == rows - 1):
            work.moves[row] = 0.0  # these may end anywhere
    found, least, error, angle_error = 0, math.inf, 0.0, 0.0
    for _ in range(rows):
        row = 0
        for other in range(1, rows):
            if work.moves[other] < work.moves[row]:
                row = other
        if not work.moves[row] < least:
            break
        work.moves[row] = math.inf
        copy(model, work.rows[row], work.q)
        # No answer goes out unchecked, and this is where a nearly ideal geometry is polished.
        measure(model, work, work.q)
        if work.free or not closes(model, work, _POLISH):
            _polish(model, work)
        move = _move(model, work.q, seed)
        if work.doubtful and row == rows - 1 and not work.free:
            move += 1e-3  # the closed form's own row is the more exact, if it is about as near
        if closes(model, work, 1.0) and move < least:
            first = found * model.n if every else 0
            for j in range(model.n):
                out[first + j] = work.q[j]
            found, least = (found + 1, least) if every else (1, move)
            error, angle_error = work.error, work.angle_error
    work.error, work.angle_error = error, angle_error
    return found


@kernel
def _search(model: Model, work: Work, rows: int, restarts: int) -> bool:
    """Descends from the seed, the rows and fixed random starts, until one closes.

    Leaves the best in `work.q`, measured. False if that one was still on its way.
    """
    least, state = math.inf, 20_011
    for attempt in range(1 + rows + restarts):
        if attempt == 0:
            copy(model, work.seed, work.q)
        elif attempt <= rows:
            copy(model, work.rows[attempt - 1], work.q)
            _place(model, work, work.q)
        else:
            # The first stays close, for a seed that is merely singular, such as a straight arm.
            radius = 0.2 if attempt == rows + 1 else 2.0 * math.pi
            for j in range(model.n):
                state = state * 48_271 % 2_147_483_647
                low = clip(model, j, work.seed[j] - radius * model.unit[j])
                high = clip(model, j, work.seed[j] + radius * model.unit[j])
                work.q[j] = low + (high - low) * state / 2_147_483_647
        cost, _ = descend(model, work, 1.0, HASTY)
        if not closes(model, work, 1.0) and cost < (1e-3 * model.size) ** 2:
            cost, _ = descend(model, work, 1.0, PATIENT)  # slow, but nearly there
        # Among equally good misses, keep the one that started from the seed.
        if cost < 0.999 * least or closes(model, work, 1.0):
            least = cost
            copy(model, work.q, work.best)
        if closes(model, work, 1.0):
            break
    copy(model, work.best, work.q)
    _place(model, work, work.q)
    return descend(model, work, 1.0, PATIENT)[1]


@section
def _solve(model: Model, work: Work, seed: Array, every: bool, out: Array) -> tuple[int, int]:
    """Solves `work.target` into `out`. Returns the status and the number of solutions."""
    work.bounded, work.free, work.doubtful = 1, 0, model.flaw > 0.0
    offset = sub(load(work.target[3]), load(model.frames[0, 3]))
    too_far = math.sqrt(dot(offset, offset)) > model.reach + work.tolerance
    closed_form, rows = model.closed_form[work.is_pose], 0
    if closed_form and not too_far:
        store(work.goal, load(work.target[3]))
        rows = call_family(closed_form, model, work)
        work.doubtful &= model.flaw > 0.0 or not every
        if work.doubtful:  # the seed joins in as a last row
            for j in range(model.n):
                work.rows[rows, j] = work.seed[j]
            rows += 1
        found = _choose(model, work, rows, seed, every, out)
        if found:
            return _OK, found
        # The branches that the limits ruled out lead to the nearest miss, and tell its reason.
        work.bounded = 0
        rows = call_family(closed_form, model, work)
        work.bounded = 1

    certain = too_far or (closed_form != 0 and not (work.free or work.doubtful))
    restarts = 3 if certain else _RESTARTS
    ended = _search(model, work, rows, restarts)
    for j in range(model.n):
        out[j] = work.q[j]
    if closes(model, work, 1.0):
        return _OK, 1
    status = _UNREACHABLE if ended or certain else _NOT_CONVERGED
    if not too_far:
        error, angle_error, work.bounded = work.error, work.angle_error, 0
        _search(model, work, rows, restarts // 10)
        if closes(model, work, 1.0):
            status = _JOINT_LIMIT
        work.error, work.angle_error = error, angle_error
    return status, 0


_OUTCOME = types.Tuple((types.int64, types.float64, types.float64, types.int64))


@entry(_OUTCOME(MODELS, FLAT, FLAT, FLAT, FLAT, types.int64))
def ik_kernel(
    models: Array, targets: Array, seeds: Array, qs: Array, reports: Array, flags: int
) -> tuple[int, float, float, int]:
    """Solves targets into `qs`, from one seed or one each. All arrays are flat.

    `reports`, unless empty, gets each target's status, error and angle error. Returns the same
    three for the last target, and how many solutions were found in all.
    """
    model, work = models[0], new_work()
    n, work.is_pose = model.n, flags & POSES
    work.tolerance = model.tolerance[work.is_pose]
    # From an exactly straight elbow, a polish could not tell which way to bend.
    work.spread = 1e-5 if model.flaw else 0.0
    status, total = _OK, 0
    for i in range(len(targets) // (16 if work.is_pose else 3)):
        out = qs[i * n :]
        seed = seeds[i * n if len(seeds) > n else 0 :]
        if flags & PATH and i > 0:
            seed = qs[(i - 1) * n :]
        valid = _read_target(work, targets, i)
        for j in range(n):
            usable = abs(seed[j]) <= MAX_POSITION
            out[j] = work.seed[j] = clip(model, j, seed[j] if usable else model.home[j])
            valid &= usable
        x, y, z = load(work.target[3])
        if not valid:
            status, work.error, work.angle_error = _INVALID_TARGET, math.inf, math.inf
        elif max(abs(x), abs(y), abs(z)) > _MAX_TARGET:  # its square could overflow
            measure(model, work, work.seed)
            status, work.error = _UNREACHABLE, math.hypot(math.hypot(x, y), z)
        else:
            status, found = _solve(model, work, seed, flags & EVERY_BRANCH != 0, out)
            total += found
        if len(reports):
            reports[3 * i], reports[3 * i + 1] = status, work.error
            reports[3 * i + 2] = work.angle_error
        if flags & PATH and status != _OK:
            break
    return status, work.error, work.angle_error, total
