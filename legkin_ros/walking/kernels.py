"""The arithmetic of a control step that NumPy would spend most of the step on, compiled.

Every array is of float64, and has a row for each leg. The callers say what each result means.
"""

import math

from numba import types

from legkin_ros.kinematics.kernels.jit import entry, inline
from legkin_ros.kinematics.kernels.vectors import add, add_scaled, cross, dot, load, scale, store
from legkin_ros.model.parts import Vector
from legkin_ros.model.transforms import Array
from legkin_ros.motion.leg_kernels import damped_solve

_NUMBER, _POINT = types.float64, types.complex128
_LIST, _ROWS, _BLOCKS = _NUMBER[:], _NUMBER[:, :], _NUMBER[:, :, :]


@entry(types.void(_POINT[:, :], _POINT, _POINT, _NUMBER, _NUMBER, _NUMBER, _ROWS, _BLOCKS))
def seen_from(
    motions: Array,
    place: complex,
    velocity: complex,
    height: float,
    climb: float,
    yaw_rate: float,
    rotation: Array,
    out: Array,
) -> None:
    """Fills `out` with the positions and velocities of points, as a moving frame sees them.

    A row of `motions` is a point's place, height, velocity and rate of climb.
    """
    for i in range(len(motions)):
        lever = motions[i, 0] - place
        drift = motions[i, 2] - velocity - 1j * yaw_rate * lever
        position = lever.real, lever.imag, motions[i, 1].real - height
        speed = drift.real, drift.imag, motions[i, 3].real - climb
        for axis in range(3):
            column = rotation[0, axis], rotation[1, axis], rotation[2, axis]
            out[0, i, axis], out[1, i, axis] = dot(position, column), dot(speed, column)


@inline
def _soft_limit(value: float, limit: float, margin: float) -> tuple[float, float]:
    """The value, bent from `margin` under the limit so that it never gets there; and the slope."""
    excess = value - (limit - margin)
    if excess <= 0:
        return value, 1.0
    slope = math.exp(-excess / margin)
    return limit - margin * slope, slope


@entry(types.void(_BLOCKS, _ROWS, _LIST, _NUMBER, _NUMBER, _NUMBER, _NUMBER))
def ease_into_reach(
    motion: Array,
    hips: Array,
    reach: Array,
    stretch: float,
    outer: float,
    top: float,
    inner: float,
) -> None:
    """Bends the feet's positions and velocities in `motion`, so that they keep two limits.

    A foot stays within `stretch` times its `reach` of its hip, and under `top` from its hip.
    `outer` and `inner` are the distances over which those take hold.
    """
    for i in range(len(hips)):
        x, y, z = add_scaled(load(motion[0, i]), -1.0, load(hips[i]))
        z, slope = _soft_limit(z, top, inner)
        leg, speed = (x, y, z), (motion[1, i, 0], motion[1, i, 1], motion[1, i, 2] * slope)
        length = math.sqrt(dot(leg, leg))
        allowed, slope = _soft_limit(length, stretch * reach[i], outer)
        store(motion[0, i], add_scaled(load(hips[i]), allowed / length, leg))
        store(motion[1, i], add_scaled(speed, (slope - 1) * dot(leg, speed) / length**2, leg))


@entry(types.void(_LIST, _ROWS, _ROWS, _LIST, _LIST, _LIST))
def keep_limits(
    times: Array, q: Array, speeds: Array, lower: Array, upper: Array, top_speed: Array
) -> None:
    """Cuts `q` and `speeds`, with a row for each of two or more `times`, to the joints' limits."""
    last = len(times) - 1
    for i in range(len(times)):
        before, after = times[1] - times[0], times[min(i + 1, last)] - times[min(i, last - 1)]
        for j in range(len(lower)):
            if i:
                reach = top_speed[j] * (times[i] - times[i - 1]) * 2 / 3
                q[i, j] = min(max(q[i, j], q[i - 1, j] - reach), q[i - 1, j] + reach)
            q[i, j] = min(max(q[i, j], lower[j]), upper[j])
            # A cubic stays between its Bézier points, which lie a third of the span along each
            # end's velocity. Near a limit that is what bounds the speed.
            up, down = 3 * (upper[j] - q[i, j]), 3 * (q[i, j] - lower[j])
            most = min(up / after, down / before, top_speed[j])
            least = min(down / after, up / before, top_speed[j])
            speeds[i, j] = min(max(speeds[i, j], -least), most)


@inline
def _effect(row: int, lever: Vector) -> Vector:
    """What a force at `lever` adds to one of the six parts of a wrench, as a dot product."""
    axis = 1.0 * (row % 3 == 0), 1.0 * (row % 3 == 1), 1.0 * (row % 3 == 2)
    return axis if row < 3 else cross(axis, lever)


@entry(types.void(_ROWS, _LIST, _ROWS, _NUMBER, _ROWS))
def least_forces(levers: Array, loads: Array, system: Array, friction: float, out: Array) -> None:
    """Fills `out` with the least forces at `levers` that make a wrench, cut to a friction cone.

    `system` is (6, 7), and is used up: how far each part of the wrench may give, and the wrench.
    """
    for i in range(len(levers)):
        lever = load(levers[i])
        for row in range(6):
            for column in range(6):
                system[row, column] += loads[i] * dot(_effect(row, lever), _effect(column, lever))
    for pivot in range(6):  # Gauss-Jordan, which on a positive definite matrix swaps no rows
        for row in range(6):
            factor = 0.0 if row == pivot else system[row, pivot] / system[pivot, pivot]
            for column in range(pivot, 7):
                system[row, column] -= factor * system[pivot, column]
    for i in range(len(levers)):
        force = 0.0, 0.0, 0.0
        for row in range(6):
            share = loads[i] * system[row, 6] / system[row, row]
            force = add_scaled(force, share, _effect(row, load(levers[i])))
        up = max(force[2], 0.0)
        grip = friction * up / max(math.hypot(force[0], force[1]), friction * up + 1e-9)
        store(out[i], (force[0] * grip, force[1] * grip, up))


@entry(types.void(_ROWS, _BLOCKS, _LIST, _LIST, _LIST, _NUMBER, _NUMBER, _LIST))
def feet_vote(
    moved: Array,
    rolled: Array,
    radii: Array,
    say: Array,
    expected: Array,
    slip: float,
    doubt: float,
    out: Array,
) -> None:
    """Fills `out` with how much further than `expected` the body has gone, by the feet's vote.

    By each foot the body has `moved` so far, while the foot has `rolled` through that rotation. A
    disagreement of `slip` halves a foot's `say`, and less say than `doubt` counts only in part.
    """
    total, surprise = 0.0, (0.0, 0.0, 0.0)
    for i in range(len(moved)):
        # A round foot rolls: its centre moves by its radius times the angle that it turns.
        angles = rolled[i, 0, 2] - rolled[i, 2, 0], rolled[i, 1, 2] - rolled[i, 2, 1], 0.0
        own = add(add_scaled(load(moved[i]), radii[i] / 2, angles), scale(-1.0, load(expected)))
        # A foot that disagrees with the accelerometer is slipping, or not yet down.
        weight = say[i] / (1 + dot(own, own) / slip**2)
        total, surprise = total + weight, add_scaled(surprise, weight, own)
    store(out, scale(1 / max(total, doubt), surprise))


def compile_all() -> None:
    """Compile now, as the first step would otherwise, with the robot waiting for it."""
    for get in seen_from, ease_into_reach, keep_limits, least_forces, feet_vote, damped_solve:
        get()
