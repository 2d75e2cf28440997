"""How far one tip is from its target."""

import math

from legkin_ros.kinematics.kernels.forward import forward
from legkin_ros.kinematics.kernels.jit import call_family, inline, kernel
from legkin_ros.kinematics.kernels.records import POSITIONS, Model, Work
from legkin_ros.kinematics.kernels.vectors import dot, load, store, sub
from legkin_ros.model.transforms import Array


@kernel
def measure(model: Model, work: Work, q: Array) -> float:
    """Sets the residual and the errors of q, and returns its cost."""
    x, y, z, origin = forward(model, work, q)
    linear = sub(load(work.target[3]), origin)
    store(work.residual[0], linear)
    work.error = math.sqrt(dot(linear, linear))
    if work.kind == POSITIONS:
        store(work.residual[1], (0.0, 0.0, 0.0))
        work.angle_error = 0.0
        return dot(linear, linear)
    store(work.turned[0], x)
    store(work.turned[1], y)
    store(work.turned[2], z)
    call_family(model.measure_orientation, model, work)
    angular = load(work.residual[1])
    return dot(linear, linear) + dot(angular, angular)


@inline
def closes(work: Work) -> bool:
    """Whether the pose measured last is within the tolerances."""
    return work.error <= work.tolerance and work.angle_error <= work.angle_tolerance


@inline
def settled(work: Work, fraction: float) -> bool:
    """Whether the pose measured last is within this fraction of the errors that are aimed for."""
    return work.error <= fraction * work.aim and work.angle_error <= fraction * work.angle_aim
