"""Reading a caller's target and seed into the scratch record."""

import math

from legkin_ros.kinematics.kernels.angles import phasor
from legkin_ros.kinematics.kernels.jit import inline, kernel
from legkin_ros.kinematics.kernels.limits import clip
from legkin_ros.kinematics.kernels.records import (
    DIRECTION,
    MAX_POSITION,
    PITCH,
    POSES,
    Model,
    Work,
)
from legkin_ros.kinematics.kernels.vectors import add, cross, dot, load, scale, store, sub
from legkin_ros.model.transforms import Array

MAX_TARGET = 1e12  # m; the square of more could overflow


@inline
def begin(model: Model, work: Work, kind: int) -> int:
    """Readies `work` for targets of one kind. Returns how many numbers each of them has."""
    work.kind = kind
    work.tolerance, work.angle_tolerance = model.tolerances[kind, 0], model.tolerances[kind, 1]
    work.aim, work.angle_aim = model.aims[kind, 0], model.aims[kind, 1]
    work.weight = 0.0  # until the numeric solver needs a cost
    return 16 if kind == POSES else 6 if kind == DIRECTION else 4 if kind == PITCH else 3


@kernel
def read_target(model: Model, work: Work, targets: Array, at: int) -> bool:
    """False unless the target is finite, a direction has a length, and a pose is rigid."""
    if work.kind == POSES:
        for column in range(4):
            first = at + column
            store(work.target[column], (targets[first], targets[first + 4], targets[first + 8]))
            if not abs(targets[first + 12] - (1.0 if column == 3 else 0.0)) < 1e-3:
                return False
        for _ in range(3):  # Newton's steps to the nearest rotation
            x, y, z = load(work.target[0]), load(work.target[1]), load(work.target[2])
            duals = cross(y, z), cross(z, x), cross(x, y)
            volume, skew = dot(x, duals[0]), 0.0
            for column in range(3):
                axis, dual = load(work.target[column]), scale(1.0 / volume, duals[column])
                skew += dot(sub(axis, dual), sub(axis, dual))
                store(work.target[column], scale(0.5, add(axis, dual)))
            if not (volume > 0.0 and skew < 1e-4):  # to three decimals
                return False
            if skew < 1e-16:
                break
    else:
        store(work.target[3], (targets[at], targets[at + 1], targets[at + 2]))
        if work.kind == DIRECTION:
            way = targets[at + 3], targets[at + 4], targets[at + 5]
            if not 1e-200 < dot(way, way) < 1e200:
                return False
            store(work.target[2], scale(1.0 / math.sqrt(dot(way, way)), way))
        elif work.kind == PITCH:
            if not abs(targets[at + 3]) <= MAX_POSITION:
                return False
            pitch = phasor(targets[at + 3])
            store(work.target[2], (pitch.real, pitch.imag, 0.0))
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
