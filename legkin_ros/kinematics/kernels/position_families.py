"""Closed forms that bring `model.end` to `work.goal` with two or three joints.

h are the axes and o points on them. For three revolute joints, u is the goal turned back about
the first axis and v the end turned about the third, both from o2. The second joint can turn v
into u only if they have the same length and the same height along h2: two equations without q2.
"""

import math

from legkin_ros.kinematics.kernels.angles import phase
from legkin_ros.kinematics.kernels.jit import family, inline, kernel
from legkin_ros.kinematics.kernels.limits import barred, nearest_turn
from legkin_ros.kinematics.kernels.records import Model, Work
from legkin_ros.kinematics.kernels.subproblems import (
    Roots,
    align,
    at_distance,
    at_height,
    sinusoid,
    two_angles,
)
from legkin_ros.kinematics.kernels.vectors import (
    across,
    add,
    add_scaled,
    dot,
    load,
    scale,
    sub,
    turn,
    unturn,
)
from legkin_ros.model.parts import Vector

Triangle = tuple[Vector, Vector, Vector]  # the upper arm, the forearm, and shoulder to goal


@inline
def line(model: Model, index: int) -> tuple[Vector, Vector]:
    """The unit direction of the line with this `index`, and a point on it in metres."""
    return load(model.axes[index]), load(model.points[index])


@inline
def _seed(model: Model, work: Work, index: int) -> float:
    return work.seed[model.order[index]]


@inline
def _ends(model: Model, work: Work) -> tuple[Vector, Vector]:
    """The end and the goal. Seen from the tip, it is the goal that has to be brought to the end."""
    end, goal = load(model.end), load(work.goal)
    return (goal, end) if model.backwards else (end, goal)


@inline
def _emit(model: Model, work: Work, count: int, q: Vector) -> int:
    for index in range(3):
        work.rows[count, model.order[index]] = q[index]
    return count + 1


@inline
def allowed_angle(model: Model, work: Work, j: int, z: complex) -> tuple[bool, float]:
    """Whether joint j may stand at this angle, and the angle. A "no" saves the branch's cost."""
    angle = nearest_turn(model, j, phase(z), work.seed[j])
    return not barred(model, work, j, angle), angle


@inline
def planar_pair(
    model: Model, work: Work, first: int, end: Vector, goal: Vector, seed: float
) -> tuple[Roots, Triangle]:
    """Both elbows of the parallel lines `first` and `first + 1`, heights along them aside."""
    o1, (h2, o2) = load(model.points[first]), line(model, first + 1)
    upper, fore, aim = across(h2, sub(o2, o1)), across(h2, sub(end, o2)), across(h2, sub(goal, o1))
    return at_distance(work, h2, fore, scale(-1.0, upper), aim, seed), (upper, fore, aim)


@inline
def shoulder(
    model: Model, work: Work, first: int, triangle: Triangle, elbow: complex, seed: float
) -> complex:
    """The angle about the line `first` that goes with an elbow of `planar_pair`."""
    (upper, fore, aim), h1, h2 = triangle, load(model.axes[first]), load(model.axes[first + 1])
    return align(work, h1, add(upper, turn(h2, elbow, fore)), aim, seed)


@family
def two_parallel(model: Model, work: Work) -> int:
    """Two parallel joints, and perhaps a slide along them."""
    end, goal = load(model.end), load(work.goal)
    (likely, elbows), triangle = planar_pair(model, work, 0, end, goal, _seed(model, work, 1))
    slide = dot(load(model.axes[2]), sub(goal, end))
    count = 0
    if likely:
        for z2 in elbows:
            z1 = shoulder(model, work, 0, triangle, z2, _seed(model, work, 0))
            count = _emit(model, work, count, (phase(z1), phase(z2), slide))
    return count


@family
def parallel_pair(model: Model, work: Work) -> int:
    """The last two axes are parallel, as in a leg: the heights alone give q1."""
    end, goal = _ends(model, work)
    (h1, o1), h2 = line(model, 0), load(model.axes[1])
    aim, height = sub(goal, o1), dot(h2, sub(end, o1))
    likely, hips = at_height(work, scale(-1.0, h1), aim, h2, height, _seed(model, work, 0))
    count = 0
    for z1 in hips:
        allowed, q1 = allowed_angle(model, work, model.order[0], z1)
        if not (likely and allowed):
            continue
        foot = add(o1, unturn(h1, z1, aim))
        (reaches, knees), triangle = planar_pair(model, work, 1, end, foot, _seed(model, work, 2))
        for z3 in knees:
            allowed, q3 = allowed_angle(model, work, model.order[2], z3)
            if reaches and allowed:
                z2 = shoulder(model, work, 1, triangle, z3, _seed(model, work, 1))
                count = _emit(model, work, count, (q1, phase(z2), q3))
    return count


@kernel
def _meeting_pair(model: Model, work: Work, count: int, q1: float, u: Vector, v: Vector) -> int:
    """Subproblem 2: adds the rows in which the last two lines, which meet, turn v into u."""
    h2, h3 = load(model.axes[1]), load(model.axes[2])
    likely, roots = at_height(work, h3, v, h2, dot(h2, u), _seed(model, work, 2))
    if likely:
        for z3 in roots:
            z2 = align(work, h2, turn(h3, z3, v), u, _seed(model, work, 1))
            count = _emit(model, work, count, (q1, phase(z2), phase(z3)))
    return count


@family
def meeting_pair(model: Model, work: Work) -> int:
    """The last two axes meet, at o2: the lengths alone give q1, be it a turn or a slide."""
    end, goal = _ends(model, work)
    (h1, o1), o2 = line(model, 0), load(model.points[1])
    v, count = sub(end, o2), 0
    if model.slides[model.order[0]]:
        aim = sub(goal, o2)
        aside = across(h1, aim)
        half_chord = math.sqrt(max(dot(v, v) - dot(aside, aside), 0.0))
        for q1 in (dot(h1, aim) + half_chord, dot(h1, aim) - half_chord):
            count = _meeting_pair(model, work, count, q1, add_scaled(aim, -q1, h1), v)
        return count
    aim, link = sub(goal, o1), sub(o2, o1)
    likely, roots = at_distance(work, scale(-1.0, h1), aim, link, v, _seed(model, work, 0))
    if likely:
        for z1 in roots:
            count = _meeting_pair(model, work, count, phase(z1), sub(unturn(h1, z1, aim), link), v)
    return count


@inline
def _height_and_length(h: Vector, v: Vector, offset: Vector, up: Vector) -> tuple[Vector, Vector]:
    """The height and half the squared length of (offset + v turned about h), as sinusoids."""
    return (
        add(sinusoid(h, v, up), (0.0, 0.0, dot(up, offset))),
        add(sinusoid(h, v, offset), (0.0, 0.0, 0.5 * (dot(v, v) + dot(offset, offset)))),
    )


@family
def three_skew(model: Model, work: Work) -> int:
    """Neighbouring axes neither meet nor are parallel: a quartic."""
    end, goal = _ends(model, work)
    (h1, o1), (h2, o2), (h3, o3) = line(model, 0), line(model, 1), line(model, 2)
    aim, fore = sub(goal, o1), sub(end, o3)
    left = _height_and_length(scale(-1.0, h1), aim, sub(o1, o2), h2)
    right = _height_and_length(h3, fore, sub(o3, o2), h2)
    count = 0
    for likely, z1, z3 in two_angles(work, left, right, _seed(model, work, 0)):
        if likely:
            u, v = add(unturn(h1, z1, aim), sub(o1, o2)), add(turn(h3, z3, fore), sub(o3, o2))
            z2 = align(work, h2, v, u, _seed(model, work, 1))
            count = _emit(model, work, count, (phase(z1), phase(z2), phase(z3)))
    return count
