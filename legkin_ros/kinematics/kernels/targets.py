"""Reading a caller's target and seed into the scratch record."""

import math

from legkin_ros.kinematics.kernels.jit import call_family, inline, kernel
from legkin_ros.kinematics.kernels.limits import clip
from legkin_ros.kinematics.kernels.records import (
    DIRECTION,
    MAX_POSITION,
    PITCH,
    POSES,
    POSITIONS,
    Model,
    Work,
)
from legkin_ros.kinematics.kernels.vectors import dot, load, store, sub
from legkin_ros.model.transforms import Array

MAX_TARGET = 1e12  # m; the square of more could overflow


@inline
def begin(model: Model, work: Work, kind: int) -> int:
    """Readies `work` for targets of one kind. Returns how many numbers each of them has."""
    work.kind = kind
    work.tolerance, work.angle_tolerance = model.tolerances[kind, 0], model.tolerances[kind, 1]
    work.aim, work.angle_aim = model.aims[kind, 0], model.aims[kind, 1]
    work.weight = 0.0  # until the numeric solver needs a cost
    work.width = 16 if kind == POSES else 6 if kind == DIRECTION else 4 if kind == PITCH else 3
    return work.width


@kernel
def read_target(model: Model, work: Work, targets: Array, at: int) -> bool:
    """False unless the target is finite, a direction has a length, and a pose is rigid."""
    store(work.target[3], (targets[at], targets[at + 1], targets[at + 2]))
    if work.kind != POSITIONS:
        for i in range(work.width):
            work.given[i] = targets[at + i]
        if not call_family(model.read_orientation, model, work):
            return False
    goal = load(work.target[3])
    offset = sub(goal, load(model.frames[0, 3]))
    reach = model.reach + work.tolerance
    work.too_far = dot(offset, offset) > reach * reach
    work.bounded, work.free, work.planar = 1, 0, work.kind == PITCH
    return abs(goal[0]) < math.inf and abs(goal[1]) < math.inf and abs(goal[2]) < math.inf


@inline
def read_seed(model: Model, work: Work, seeds: Array, at: int) -> bool:
    """Sets `work.seed` and `work.q` within the limits. False if a value is not finite, or huge."""
    valid = True
    for j in range(model.n):
        usable = abs(seeds[at + j]) <= MAX_POSITION
        work.q[j] = work.seed[j] = clip(model, j, seeds[at + j] if usable else model.home[j])
        valid &= usable
    return valid
