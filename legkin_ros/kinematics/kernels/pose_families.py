"""Closed forms for the full pose of six joints. h are the axes and o points on them."""

from legkin_ros.kinematics.kernels.angles import phase, phasor
from legkin_ros.kinematics.kernels.jit import call_family, family, inline, kernel
from legkin_ros.kinematics.kernels.position_families import line, planar_pair, shoulder
from legkin_ros.kinematics.kernels.records import Model, Work
from legkin_ros.kinematics.kernels.subproblems import (
    align,
    at_angle,
    at_height,
    sinusoid,
    two_angles,
)
from legkin_ros.kinematics.kernels.vectors import (
    Pose,
    add,
    compose,
    cross,
    dot,
    load,
    load_pose,
    rotate,
    scale,
    store,
    sub,
    turn,
    unturn,
)


@inline
def _motion(model: Model, work: Work) -> Pose:
    """The rigid motion that takes the tip from its zero pose to the target."""
    return compose(load_pose(work.target), load_pose(model.rest))


@family
def spherical_wrist(model: Model, work: Work) -> int:
    """The last three axes meet: the first three joints place that point, the wrist turns on it."""
    motion = _motion(model, work)
    store(work.goal, add(rotate(motion, load(model.end)), motion[3]))
    arms = call_family(model.positioner, model, work)
    h4, h5, h6 = load(model.axes[3]), load(model.axes[4]), load(model.axes[5])
    side = cross(h5, h6)
    # Backwards, because each arm's row makes way for two.
    for arm in range(arms - 1, -1, -1):
        q = load(work.rows[arm])
        aim, aside = rotate(motion, h6), rotate(motion, side)
        for j in range(3):
            if not model.slides[j]:
                h, z = load(model.arm_axes[j]), phasor(q[j])
                aim, aside = unturn(h, z, aim), unturn(h, z, aside)
        _, bends = at_angle(work, h5, h6, h4, aim, work.seed[4])
        for flip in range(2):
            z5 = bends[flip]
            z4 = align(work, h4, turn(h5, z5, h6), aim, work.seed[3])
            z6 = align(work, h6, side, unturn(h5, z5, unturn(h4, z4, aside)), work.seed[5])
            row = work.rows[2 * arm + flip]
            store(row, q)
            row[3], row[4], row[5] = phase(z4), phase(z5), phase(z6)
    return 2 * arms


@kernel
def _elbows(model: Model, work: Work, motion: Pose, count: int, z1: complex, z5: complex) -> int:
    """Adds the rows that go with these angles of joints 1 and 5, when 2, 3 and 4 are parallel."""
    (h1, o1), (h4, o4) = line(model, 0), line(model, 3)
    (h5, o5), (h6, o6) = line(model, 4), line(model, 5)
    h2, h3 = load(model.axes[1]), load(model.axes[2])
    up = turn(h1, z1, h4)
    seen = dot(motion[0], up), dot(motion[1], up), dot(motion[2], up)
    z6 = align(work, h6, seen, unturn(h5, z5, h4), work.seed[5])

    # Undo joints 1, 5 and 6 on a point of axis 4 and on a direction square to it.
    point = add(o5, unturn(h5, z5, sub(o4, o5)))
    point = add(motion[3], rotate(motion, add(o6, unturn(h6, z6, sub(point, o6)))))
    point = add(o1, unturn(h1, z1, sub(point, o1)))
    side = cross(h4, h5)
    aside = unturn(h1, z1, rotate(motion, unturn(h6, z6, unturn(h5, z5, side))))

    (likely, elbows), triangle = planar_pair(model, work, 1, o4, point, work.seed[2])
    if likely:
        q1, q5, q6 = phase(z1), phase(z5), phase(z6)
        for z3 in elbows:
            z2 = shoulder(model, work, 1, triangle, z3, work.seed[1])
            z4 = align(work, h4, side, unturn(h3, z3, unturn(h2, z2, aside)), work.seed[3])
            row = work.rows[count]
            row[0], row[1], row[2] = q1, phase(z2), phase(z3)
            row[3], row[4], row[5] = phase(z4), q5, q6
            count += 1
    return count


@family
def three_parallel(model: Model, work: Work) -> int:
    """Axes 2, 3 and 4 are parallel, and 5 and 6 meet at o6, whose height along them gives q1."""
    motion = _motion(model, work)
    (h1, o1), (h6, o6) = line(model, 0), line(model, 5)
    h, h5 = load(model.axes[3]), load(model.axes[4])
    aim = sub(add(rotate(motion, o6), motion[3]), o1)
    likely, pans = at_height(work, scale(-1.0, h1), aim, h, dot(h, sub(o6, o1)), work.seed[0])
    count = 0
    for z1 in pans:
        tilts, bends = at_angle(work, h5, h6, h, unturn(h1, z1, rotate(motion, h6)), work.seed[4])
        if likely and tilts:
            for z5 in bends:
                count = _elbows(model, work, motion, count, z1, z5)
    return count


@family
def three_parallel_skew(model: Model, work: Work) -> int:
    """Axes 2, 3 and 4 are parallel, and 5 and 6 skew: the heights of o6 and h6 make a quartic."""
    motion = _motion(model, work)
    (h1, o1), (h5, o5), (h6, o6) = line(model, 0), line(model, 4), line(model, 5)
    h, back = load(model.axes[3]), scale(-1.0, h1)
    aim = sub(add(rotate(motion, o6), motion[3]), o1)
    left = sinusoid(back, aim, h), sinusoid(back, rotate(motion, h6), h)
    height = add(sinusoid(h5, sub(o6, o5), h), (0.0, 0.0, dot(h, sub(o5, o1))))
    count = 0
    for likely, z1, z5 in two_angles(work, left, (height, sinusoid(h5, h6, h)), work.seed[0]):
        if likely:
            count = _elbows(model, work, motion, count, z1, z5)
    return count
