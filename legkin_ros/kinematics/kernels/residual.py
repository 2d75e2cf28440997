"""How far one tip is from its target."""

import math

from legkin_ros.kinematics.kernels.angles import phase
from legkin_ros.kinematics.kernels.forward import forward
from legkin_ros.kinematics.kernels.jit import inline, kernel
from legkin_ros.kinematics.kernels.records import DIRECTION, PITCH, POSES, Model, Work
from legkin_ros.kinematics.kernels.vectors import (
    add,
    add_scaled,
    cross,
    dot,
    load,
    load_pose,
    scale,
    store,
    sub,
)
from legkin_ros.model.parts import Vector
from legkin_ros.model.transforms import Array


@inline
def pitched(model: Model, work: Work, normal: Vector, offset: Vector) -> Vector:
    """The direction of a pitch target, in the upright plane that is square to `normal`.

    `offset` leads from the first joint to the target, and so says which way is outwards.
    """
    up = load(model.up)
    level = cross(up, normal)
    outwards = math.copysign(1.0 / math.sqrt(dot(level, level)), dot(level, offset))
    cosine, sine = work.target[2, 0], work.target[2, 1]
    return add_scaled(scale(outwards * cosine, level), -sine, up)


@kernel
def measure(model: Model, work: Work, q: Array) -> float:
    """Sets the residual and the errors of q, and returns its cost."""
    x, y, z, origin = forward(model, work, q)
    tx, ty, tz, goal = load_pose(work.target)
    linear, angular, angle = sub(goal, origin), (0.0, 0.0, 0.0), 0.0
    if work.kind == POSES:
        axis = add(add(cross(x, tx), cross(y, ty)), cross(z, tz))
        length = math.sqrt(dot(axis, axis))
        angle = phase(complex(0.5 * (dot(x, tx) + dot(y, ty) + dot(z, tz) - 1.0), 0.5 * length))
        if length < 1e-9 and angle > 1.0:  # half a turn, whose axis lies halfway
            axis = add(x, tx) if dot(x, tx) > dot(y, ty) else add(y, ty)
            axis = axis if dot(axis, axis) > 0.5 else add(z, tz)
            length = math.sqrt(dot(axis, axis))
        angular = scale(work.weight * angle / (length + 1e-300), axis)
    elif work.kind >= DIRECTION:
        normal = load(work.lines[1, 0]) if work.planar else z
        if work.kind == PITCH:
            tz = pitched(model, work, normal, sub(goal, load(work.lines[0, 1])))
        store(work.pivot, normal)
        axis, cosine = cross(z, tz), dot(z, tz)
        length = math.sqrt(dot(axis, axis))
        angle = phase(complex(cosine, length))
        if work.planar:
            sine = dot(axis, normal)
            k = 1.0 / math.sqrt(cosine * cosine + sine * sine + 1e-300)
            angular = scale(work.weight * phase(complex(k * cosine, k * sine)), normal)
        elif length < 1e-9 and angle > 1.0:  # half a turn, about any axis square to the tool's
            angular = scale(work.weight * angle, x)
        else:
            angular = scale(work.weight * angle / (length + 1e-300), axis)
    store(work.residual[0], linear)
    store(work.residual[1], angular)
    work.error, work.angle_error = math.sqrt(dot(linear, linear)), angle
    return dot(linear, linear) + dot(angular, angular)


@inline
def closes(work: Work) -> bool:
    """Whether the pose measured last is within the tolerances."""
    return work.error <= work.tolerance and work.angle_error <= work.angle_tolerance


@inline
def settled(work: Work, fraction: float) -> bool:
    """Whether the pose measured last is within this fraction of the errors that are aimed for."""
    return work.error <= fraction * work.aim and work.angle_error <= fraction * work.angle_aim
