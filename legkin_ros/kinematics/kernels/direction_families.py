"""The closed form for a position with a direction or a pitch. h are the axes, o points on them."""

from legkin_ros.kinematics.kernels.angles import phase, phasor
from legkin_ros.kinematics.kernels.jit import family, kernel
from legkin_ros.kinematics.kernels.orientation import pitched
from legkin_ros.kinematics.kernels.position_families import (
    allowed_angle,
    line,
    planar_pair,
    shoulder,
)
from legkin_ros.kinematics.kernels.records import PITCH, Model, Work
from legkin_ros.kinematics.kernels.subproblems import align, at_height
from legkin_ros.kinematics.kernels.vectors import across, add, dot, load, scale, sub, turn, unturn


@kernel
def _elbows(model: Model, work: Work, count: int, z1: complex, z5: complex) -> int:
    """Adds the rows that go with these angles of the yaw and roll joints."""
    (h1, o1), (h4, o4), (h5, o5) = line(model, 0), line(model, 3), line(model, 4)
    h2, h3 = load(model.axes[1]), load(model.axes[2])
    allowed, q1 = allowed_angle(model, work, 0, z1)
    if not allowed:
        return count
    offset = unturn(h1, z1, sub(load(work.goal), o1))
    aim = unturn(h1, z1, load(work.target[2]))
    if work.kind == PITCH:
        aim = pitched(model, work, h2, offset)
    tool = turn(h5, z5, load(model.tool))
    hand = sub(add(o5, turn(h5, z5, sub(load(model.end), o5))), o4)
    wrist = sub(add(o1, offset), turn(h2, align(work, h2, tool, aim, 0.0), hand))
    (likely, elbows), triangle = planar_pair(model, work, 1, o4, wrist, work.seed[2])
    if likely:
        for z3 in elbows:
            allowed, q3 = allowed_angle(model, work, 2, z3)
            if allowed:
                z2 = shoulder(model, work, 1, triangle, z3, work.seed[1])
                z4 = align(work, h4, tool, unturn(h3, z3, unturn(h2, z2, aim)), work.seed[3])
                row = work.rows[count]
                row[0], row[1], row[2], row[3], row[4] = q1, phase(z2), q3, phase(z4), phase(z5)
                count += 1
    return count


@family
def planar_arm(model: Model, work: Work) -> int:
    """A yaw joint, three parallel joints square to it, and perhaps a roll about the tool's axis."""
    (h1, o1), (h5, o5), normal = line(model, 0), line(model, 4), load(model.axes[1])
    aim, arm = sub(load(work.goal), o1), sub(load(model.end), o5)
    lean, off_axis = across(h1, load(work.target[2])), across(h5, arm)
    rolls = model.n == 5 and dot(off_axis, off_axis) > 1e-12 * model.size * model.size
    upright = dot(lean, lean) <= work.angle_tolerance * work.angle_tolerance
    work.planar = work.kind == PITCH or upright or not rolls
    count = 0
    if work.planar:
        # The roll is free, so it stays at its seed, and the position alone gives the arm's plane.
        z5 = phasor(work.seed[4] if model.n == 5 else 0.0)
        height = dot(normal, sub(add(o5, turn(h5, z5, arm)), o1))
        likely, pans = at_height(work, scale(-1.0, h1), aim, normal, height, work.seed[0])
        for z1 in pans:
            if likely:
                count = _elbows(model, work, count, z1, z5)
        return count
    # The direction gives the plane, and the roll has to swing the tool's point out to the target.
    work.doubtful |= model.flaw * model.flaw > 1e-8 * dot(lean, lean)
    sideways = dot(normal, load(model.tool))
    _, pans = at_height(work, h1, normal, load(work.target[2]), sideways, work.seed[0])
    for z1 in pans:
        height = dot(turn(h1, z1, normal), aim) - dot(normal, sub(o5, o1))
        likely, swings = at_height(work, h5, arm, normal, height, work.seed[4])
        for z5 in swings:
            if likely and allowed_angle(model, work, 4, z5)[0]:
                count = _elbows(model, work, count, z1, z5)
    return count
