"""Reading and measuring the orientation of a pose, a direction or a pitch.

Both kernels are called by their addresses, so a leg, which has only positions, compiles neither.
"""

import math

from legkin_ros.kinematics.kernels.angles import phase, phasor
from legkin_ros.kinematics.kernels.jit import family, inline
from legkin_ros.kinematics.kernels.records import DIRECTION, MAX_POSITION, PITCH, POSES, Model, Work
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


@family
def read_orientation(model: Model, work: Work) -> int:
    """Reads `work.given` into `work.target`. 0 for a pose that is not rigid, or no direction."""
    given = work.given
    if work.kind == POSES:
        for column in range(4):
            store(work.target[column], (given[column], given[column + 4], given[column + 8]))
            if not abs(given[column + 12] - (1.0 if column == 3 else 0.0)) < 1e-3:
                return 0
        for _ in range(3):  # Newton's steps to the nearest rotation
            x, y, z = load(work.target[0]), load(work.target[1]), load(work.target[2])
            duals = cross(y, z), cross(z, x), cross(x, y)
            volume, skew = dot(x, duals[0]), 0.0
            for column in range(3):
                axis, dual = load(work.target[column]), scale(1.0 / volume, duals[column])
                skew += dot(sub(axis, dual), sub(axis, dual))
                store(work.target[column], scale(0.5, add(axis, dual)))
            if not (volume > 0.0 and skew < 1e-4):  # to three decimals
                return 0
            if skew < 1e-16:
                break
    elif work.kind == DIRECTION:
        way = given[3], given[4], given[5]
        if not 1e-200 < dot(way, way) < 1e200:
            return 0
        store(work.target[2], scale(1.0 / math.sqrt(dot(way, way)), way))
    else:
        if not abs(given[3]) <= MAX_POSITION:
            return 0
        pitch = phasor(given[3])
        store(work.target[2], (pitch.real, pitch.imag, 0.0))
    return 1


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


@family
def measure_orientation(model: Model, work: Work) -> int:
    """Sets the angular residual and the angle error of the tip's axes in `work.turned`."""
    x, y, z = load(work.turned[0]), load(work.turned[1]), load(work.turned[2])
    tx, ty, tz, goal = load_pose(work.target)
    if work.kind == POSES:
        axis = add(add(cross(x, tx), cross(y, ty)), cross(z, tz))
        length = math.sqrt(dot(axis, axis))
        angle = phase(complex(0.5 * (dot(x, tx) + dot(y, ty) + dot(z, tz) - 1.0), 0.5 * length))
        if length < 1e-9 and angle > 1.0:  # half a turn, whose axis lies halfway
            axis = add(x, tx) if dot(x, tx) > dot(y, ty) else add(y, ty)
            axis = axis if dot(axis, axis) > 0.5 else add(z, tz)
            length = math.sqrt(dot(axis, axis))
        angular = scale(work.weight * angle / (length + 1e-300), axis)
    else:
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
    store(work.residual[1], angular)
    work.angle_error = angle
    return 0
