"""Levenberg-Marquardt within the joint limits, for one tip or for several that share joints.

Several tips have a model and a scratch record each, side by side. The first holds the joints.
"""

import math

from legkin_ros.kinematics.kernels.angles import TURN
from legkin_ros.kinematics.kernels.jit import beside, inline, kernel
from legkin_ros.kinematics.kernels.limits import clip, copy
from legkin_ros.kinematics.kernels.records import Model, Work
from legkin_ros.kinematics.kernels.residual import closes, measure, settled
from legkin_ros.kinematics.kernels.step import linearise, step
from legkin_ros.model.transforms import Array

PATIENT, HASTY = True, False


@inline
def measure_all(model: Model, work: Work, q: Array) -> float:
    """Measures every tip at q, and returns the sum of their costs."""
    cost = 0.0
    for tip in range(model.tips):
        cost += measure(beside(model, tip), beside(work, tip), q)
    return cost


@inline
def all_close(model: Model, work: Work) -> bool:
    """Whether every tip is within its tolerances."""
    within = True
    for tip in range(model.tips):
        within &= closes(beside(work, tip))
    return within


@inline
def all_settled(model: Model, work: Work, fraction: float) -> bool:
    """Whether every tip is within this fraction of the errors that are aimed for."""
    within = True
    for tip in range(model.tips):
        within &= settled(beside(work, tip), fraction)
    return within


@inline
def allowance(model: Model, work: Work) -> float:
    """The greatest cost that a pose within the tolerances can have."""
    total = 0.0
    for tip in range(model.tips):
        each = beside(work, tip)
        turned = each.weight * each.angle_tolerance
        total += each.tolerance * each.tolerance + turned * turned
    return total


@kernel
def descend(model: Model, work: Work, fraction: float, patient: bool) -> tuple[float, bool]:
    """Moves `work.q` downhill until it is within `fraction` of the errors that are aimed for.

    Unless `patient`, it gives up once progress is slow. Returns the cost, and whether it came
    to an end rather than out of steps.
    """
    cost = measure_all(model, work, work.q)
    gain, slow, moved, ended = 1.0, 0, True, False
    for _ in range(600 if patient else 60):
        if moved:
            if all_settled(model, work, fraction):
                return cost, True
            linearise(model, work)
        # Damping in proportion to the cost is cautious far away and Newton's method close by.
        step(model, work, gain * cost, 0.0)
        trial = measure_all(model, work, work.trial)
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
    return measure_all(model, work, work.q), ended


@inline
def reweigh(model: Model, work: Work) -> None:
    """Shifts each tip's weight from the error that has room within its tolerance to the other.

    Between two least squares, position error over angle error goes with the weight's square.
    """
    for tip in range(model.tips):
        each = beside(work, tip)
        if not closes(each):
            shares = each.angle_error * each.tolerance, each.error * each.angle_tolerance
            each.weight *= min(max(math.sqrt(shares[0] / (shares[1] + 1e-300)), 0.1), 10.0)


@kernel
def _distance(model: Model, work: Work) -> float:
    total = 0.0
    for j in range(model.n):
        move = work.q[j] - work.seed[j]
        total += move * move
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
    """Slides `work.q` along one tip's continuum of solutions to the one nearest the seed."""
    pull, distance = 1.0, _distance(model, work)
    for _ in range(60):
        copy(model, work.q, work.kept)
        linearise(model, work)
        step(model, work, 0.0, pull)
        copy(model, work.trial, work.q)
        if _distance(model, work) > distance - 1e-12:
            copy(model, work.kept, work.q)
            break
        descend(model, work, fraction, PATIENT)
        if settled(work, fraction) and _distance(model, work) < distance:
            distance = _distance(model, work)
        else:
            copy(model, work.kept, work.q)
            measure(model, work, work.q)
            pull *= 0.5
    measure(model, work, work.q)
