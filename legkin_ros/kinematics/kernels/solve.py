"""Inverse kinematics of one tip: the kernel behind single, batched and path calls."""

import math

from numba import types

from legkin_ros.kinematics.kernels.jit import FLAT, MODELS, call_family, entry, inline, new_work
from legkin_ros.kinematics.kernels.limits import NEAR_MISS, copy, largest_move, place
from legkin_ros.kinematics.kernels.records import (
    DIRECTION,
    INVALID_TARGET,
    OK,
    POLISH,
    POSITIONS,
    SEARCH,
    UNREACHABLE,
    Model,
    Work,
)
from legkin_ros.kinematics.kernels.residual import closes, measure, settled
from legkin_ros.kinematics.kernels.targets import MAX_TARGET, begin, read_seed, read_target
from legkin_ros.kinematics.kernels.vectors import load, store
from legkin_ros.model.transforms import Array

# Flags of a call, to add to the kind of its targets.
PATH = 4  # each solution seeds the next target, and the first failure ends the call
EVERY_BRANCH = 8  # one target, whose branches all go to the output

# In place of a status: the call has to be made again, once `model` has these addresses.
NEEDS_NUMERIC, NEEDS_ORIENTATION = -1, -2


@inline
def _choose(model: Model, work: Work, rows: int, seed: Array, every: bool, out: Array) -> int:
    """Writes the best of a closed form's rows, or `every` good one. Returns how many."""
    for row in range(rows):
        excess = place(model, work, work.rows[row])
        # A knee bent a hair the wrong way and cut off at its limit must not beat the exact row.
        move = largest_move(model, work.rows[row], seed) + 10.0 * excess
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
        if work.free or not settled(work, work.fineness):
            if not model.numeric:
                return NEEDS_NUMERIC
            work.task = POLISH
            call_family(model.numeric, model, work)
        move = largest_move(model, work.q, seed)
        if work.doubtful and row == rows - 1 and not work.free:
            move += 1e-3  # the closed form's own row is the more exact, if it is about as near
        if closes(work) and move < least:
            first = found * model.n if every else 0
            for j in range(model.n):
                out[first + j] = work.q[j]
            found, least = (found + 1, least) if every else (1, move)
            error, angle_error = work.error, work.angle_error
    work.error, work.angle_error = error, angle_error
    return found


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
    n, width, every = model.n, begin(model, work, flags & 3), flags & EVERY_BRANCH != 0
    if work.kind != POSITIONS and not model.read_orientation:
        return NEEDS_ORIENTATION, 0.0, 0.0, 0
    # From an exactly straight elbow, a polish could not tell which way to bend.
    work.spread = 1e-5 if model.flaw else 0.0
    work.fineness = 1e-3 if work.kind < DIRECTION else 1.0
    closed_form, status, total = model.closed_form[work.kind], OK, 0
    for i in range(len(targets) // width):
        out = qs[i * n :]
        seed = seeds[i * n if len(seeds) > n else 0 :]
        if flags & PATH and i > 0:
            seed = qs[(i - 1) * n :]
        valid = read_target(model, work, targets, i * width) & read_seed(model, work, seed, 0)
        x, y, z = load(work.target[3])
        found = 0
        if not valid:
            status, work.error, work.angle_error = INVALID_TARGET, math.inf, math.inf
        elif abs(x) + abs(y) + abs(z) > MAX_TARGET:
            measure(model, work, work.seed)
            status, work.error = UNREACHABLE, math.hypot(math.hypot(x, y), z)
        else:
            status, work.doubtful = OK, model.flaw > 0.0 and work.kind < DIRECTION
            if closed_form and not work.too_far:
                store(work.goal, (x, y, z))
                rows = call_family(closed_form, model, work)
                work.doubtful &= model.flaw > 0.0 or not every
                if work.doubtful:  # the seed joins in as a last row
                    for j in range(n):
                        work.rows[rows, j] = work.seed[j]
                    rows += 1
                found = _choose(model, work, rows, seed, every, out)
            if found == NEEDS_NUMERIC or not (found or model.numeric):
                return NEEDS_NUMERIC, 0.0, 0.0, 0
            if not found:
                work.task = SEARCH
                status = call_family(model.numeric, model, work)
                total += status == OK
        total += found
        if not found:
            for j in range(n):
                out[j] = work.q[j]
        if len(reports):
            reports[3 * i], reports[3 * i + 1] = status, work.error
            reports[3 * i + 2] = work.angle_error
        if flags & PATH and status != OK:
            break
    return status, work.error, work.angle_error, total
