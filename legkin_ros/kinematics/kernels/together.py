"""Inverse kinematics of several tips that share joints."""

import math

from numba import types

from legkin_ros.kinematics.kernels.jit import FLAT, MODELS, WORKS, call_family, entry
from legkin_ros.kinematics.kernels.records import INVALID_TARGET, OK, SEARCH
from legkin_ros.kinematics.kernels.targets import MAX_TARGET, begin, read_seed, read_target
from legkin_ros.model.transforms import Array


@entry(types.int64(MODELS, WORKS, FLAT, FLAT, FLAT, FLAT))
def together_kernel(
    models: Array, works: Array, targets: Array, seed: Array, qs: Array, reports: Array
) -> int:
    """Solves rows of targets into `qs`, each from the one before, up to the first failure.

    A row has a target for each of `models`, of the `kind` in its one of `works`. `reports` gets the
    status, error and angle error of each target. Returns how many rows it tried.
    """
    model, work = models[0], works[0]
    at, row, status = 0, 0, OK
    while at < len(targets) and status == OK:
        valid = read_seed(model, work, qs if row else seed, max(row - 1, 0) * model.n)
        for tip in range(model.tips):
            each = works[tip]
            width = begin(models[tip], each, each.kind)
            valid &= read_target(models[tip], each, targets, at)
            for axis in range(3):
                valid &= abs(each.target[3, axis]) <= MAX_TARGET
            each.error = each.angle_error = math.inf
            work.too_far |= each.too_far
            at += width
        work.task = SEARCH
        status = call_family(model.numeric, model, work) if valid else INVALID_TARGET
        for j in range(model.n):
            qs[row * model.n + j] = work.q[j]
        for tip in range(model.tips):
            first = 3 * (row * model.tips + tip)
            reports[first], reports[first + 1] = status, works[tip].error
            reports[first + 2] = works[tip].angle_error
        row += 1
    return row
