"""Motion that is replaced many times a second: after streamed targets, or at a tip's velocity.

Each trajectory takes over from the present command in mid-flight, so none brakes first.
"""

import math
from collections.abc import Callable

import numpy as np

from legkin_ros.kinematics.chain import NEAR_SINGULAR, Chain
from legkin_ros.model.transforms import Array
from legkin_ros.motion.clearance import Clearance
from legkin_ros.motion.curve import SPACING, interpolate, lengths_along, subdivide
from legkin_ros.motion.pace import EASY_ACCELERATION, EASY_SPEED
from legkin_ros.motion.route import JointPath, Present
from legkin_ros.motion.targets import Outcome, RefusedError
from legkin_ros.motion.timing import MotionLimits
from legkin_ros.motion.trajectory import Trajectory

STREAM_STEP = 0.02  # rad between solved knots
JOG_TIME = 0.2  # s that one velocity lasts

_OLDEST = 0.1  # s since the present command, for a stream to start from it
_LEAD = 0.015  # s to the first point, at the least
_CHASE_TICK, _JOG_TICK = 0.01, 0.02  # s between points
_MOST_TICKS = 6000
_LOOK_AHEAD = 0.03  # rad along its path, at which a chase aims
_BRAKING_SHARE = 0.7  # of the acceleration limit; the rest steers
_JOG_ACCELERATION = 10.0  # rad/s²
# rad of the tip for each rad of the free joints. Under six joints, a jog goes on where the tip can
# no longer be kept from turning, and the joints would chatter if they went on trying.
_HARD_TO_TURN = 0.25
_JOINT_ROOM, _OBSTACLE_ROOM = 0.02, 0.005  # rad and m, by which a jog stops short


def check_fresh(present: Present) -> None:
    """Raise `RefusedError` if the `present` command is too old to take over from."""
    if present.age > _OLDEST:
        reason = f"the present command is {present.age:.2f} s old; is this machine overloaded?"
        raise RefusedError(Outcome.NOT_READY, reason)


def chase(
    present: Present, path: JointPath, clearance: Clearance, horizon: float, speed: float
) -> Trajectory:
    """Along `path` in `horizon` seconds, or later if a tip's `speed` (m/s) or a limit requires.

    Raises:
        RefusedError: if `clearance` finds a collision.
    """
    s, q = path.s, path.q
    if path.swings:
        swing = subdivide(np.array([path.start, q[0]]), path.units, STREAM_STEP)[:-1]
        s, q = np.concatenate([np.zeros(len(swing)), s]), np.concatenate([swing, q])
    limits, steps = MotionLimits.of(path.robot, path.indices), np.diff(q, axis=0)
    at_speed = np.diff(s) * (path.extent / speed)
    spans = np.maximum(np.maximum(limits.time_for(steps), at_speed), 1e-6)
    if np.isfinite(limits.acceleration).any():
        spans *= max(horizon / spans.sum(), 1.0)
        times, done, q, v = _pursue(present, path, np.column_stack([q, s]), spans, limits)
        clearance.check(present, path, path.start, times, done, q)
        return _from_now(path.joint_names, present, times, q, v)
    times, s, q = np.cumsum(spans), s[1:], q[1:]
    clearance.check(present, path, path.start, times, s, q)

    # The follower has gone on since it reported, and must not be called back.
    pace = steps[0] / spans[0]
    share = present.velocity[path.indices] @ pace / (pace @ pace + 1e-30)
    times -= present.age * min(max(share, 0.0), 1.0)
    # Where it really is, is the less certain the older the report.
    lead = max(_LEAD, present.age)
    if times[-1] <= lead:
        return Trajectory(path.joint_names, np.array([max(horizon, lead)]), q[-1:])
    times *= max(horizon / times[-1], 1.0)
    return Trajectory(path.joint_names, times[times >= lead], q[times >= lead])


def _pursue(
    present: Present, path: JointPath, rows: Array, spans: Array, limits: MotionLimits
) -> tuple[Array, Array, Array, Array]:
    """Times, fractions, positions and speeds that steer along the path and stop at its end.

    Joints with an acceleration limit cannot turn onto a new line at once, so they aim ahead.
    """
    units, knots = path.units, rows[:, :-1]
    limits = limits.capped(acceleration=EASY_ACCELERATION * units)
    along = lengths_along(knots, units)
    tops, ends = np.diff(along) / spans, along[1:]
    aims = interpolate(along + _LOOK_AHEAD, along, knots)
    q, v = present.position[path.indices], present.velocity[path.indices]
    states: list[tuple[float, Array, Array]] = []
    i = 0
    while len(states) < _MOST_TICKS:
        i += int((((knots[i : i + 20] - q) / units) ** 2).sum(axis=1).argmin())
        way = aims[i] - q
        gap = float(np.linalg.norm(way / units))
        left = gap + max(ends[-1] - along[i] - _LOOK_AHEAD, 0.0)
        arrived = left < 1e-5 and np.abs(v / units).max() < 1e-3
        if arrived:
            break
        way /= gap or 1.0
        braking = _BRAKING_SHARE / max(np.abs(way / limits.acceleration).max(), 1e-12)
        stoppable = math.sqrt(2 * braking * left)
        top = min(tops[min(i, len(tops) - 1)], stoppable, left / (3 * _CHASE_TICK))
        q, v = limits.steer(q, v, max(top, min(left, 1e-3)) * way, _CHASE_TICK)
        states.append((rows[i, -1], q, v))
    # A line that takes longer than the ticks allow is left to the next target.
    stop, seconds = limits.stop(q, v, _CHASE_TICK)
    states.append((rows[i, -1], knots[-1] if arrived else stop, 0 * v))
    times = _CHASE_TICK * np.arange(1.0, len(states) + 1)
    times[-1] += 2 * _CHASE_TICK if arrived else seconds - _CHASE_TICK
    done, positions, speeds = map(np.array, zip(*states, strict=True))
    lower, upper = path.robot.lower[path.indices], path.robot.upper[path.indices]
    return times, done, np.clip(positions, lower, upper), speeds


def jog(
    present: Present,
    chain: Chain,
    units: Array,
    twist: Callable[[Array], Array],
    clearance: Clearance,
) -> tuple[Trajectory, str]:
    """Drive the tip of `chain` for `JOG_TIME`, then brake; and what cut that short, if anything.

    `twist` gives the tip's linear (m/s) and angular (rad/s) velocity for the chain's joints, whose
    steps of `units` count as one radian. `clearance` knows the obstacles.
    """
    own = MotionLimits.of(chain.robot, chain.indices)
    limits = own.capped(np.minimum(own.speed / 2, EASY_SPEED * units), _JOG_ACCELERATION * units)
    states = [(present.position[chain.indices], present.velocity[chain.indices])]
    barrier = _Barrier(present.position, chain, units, clearance)
    reason = ""
    for _ in range(round(JOG_TIME / _JOG_TICK)):
        q, v = states[-1]
        ahead = q + v * _JOG_TICK  # where the joints will be when they have this speed
        state = limits.steer(q, v, _joint_speeds(chain, units, ahead, twist(ahead)), _JOG_TICK)
        if reason := barrier.between(q, state[0]):
            break
        states.append(state)
    # Every trajectory ends with room to stop, so braking at once is always free.
    while len(states) > 1 and (
        why := barrier.between(states[-1][0], limits.stop(*states[-1], _JOG_TICK)[0])
    ):
        reason = reason or why
        states.pop()
    stop, seconds = limits.stop(*states[-1], _JOG_TICK)
    times = _JOG_TICK * np.arange(1.0, len(states) + 1)
    times[-1] += seconds - _JOG_TICK
    q, v = map(np.array, zip(*states[1:], (stop, 0 * stop), strict=True))
    return _from_now(
        chain.joint_names, present, times, np.clip(q, chain.lower, chain.upper), v
    ), reason


def _joint_speeds(chain: Chain, units: Array, q: Array, twist: Array) -> Array:
    """The linear velocity comes first, and the joints that it leaves free do the turning."""
    jacobian = chain.jacobian(q) * units
    linear, angular = jacobian[:3] / chain.size, jacobian[3:]
    inverse = np.linalg.pinv(linear, 1e-4)
    speeds = inverse @ twist[:3] / chain.size
    u, values, vt = np.linalg.svd(angular - angular @ inverse @ linear, full_matrices=False)
    gains = values / np.maximum(values, _HARD_TO_TURN if len(q) < 6 else NEAR_SINGULAR) ** 2
    return (speeds + (gains * ((twist[3:] - angular @ speeds) @ u)) @ vt) * units


class _Barrier:
    """What a jog from the pose `start` stops short of. It may always back away from it."""

    def __init__(self, start: Array, chain: Chain, units: Array, clearance: Clearance) -> None:
        self._start, self._chain, self._units, self._clearance = start, chain, units, clearance
        q = start[chain.indices]
        self._lower = np.minimum(chain.lower + _JOINT_ROOM * units, q - 1e-9)
        self._upper = np.maximum(chain.upper - _JOINT_ROOM * units, q + 1e-9)
        self._dexterity = chain.manipulability(q) * (1 - 1e-9)
        self._free = clearance.with_margin(_OBSTACLE_ROOM, [start])

    def between(self, first: Array, last: Array) -> str:
        chain = self._chain
        for j in np.flatnonzero((last < self._lower) | (last > self._upper)):
            return f"{chain.joint_names[j]} is near its limit"
        way = subdivide(np.array([first, last]), self._units, SPACING)[1:]
        if np.any(chain.near_singular(way) & (chain.manipulability(way) < self._dexterity)):
            return f"{chain.tip} is near a singularity, or the edge of its reach"
        pose = self._start.copy()
        for q in way:
            pose[chain.indices] = q
            if not self._free(pose):
                return "{} is near {}".format(*self._clearance.nearest(pose, _OBSTACLE_ROOM))
        return ""


def _from_now(
    joint_names: tuple[str, ...], present: Present, times: Array, q: Array, v: Array
) -> Trajectory:
    """Points timed from the `present` command, which the follower has since gone on from."""
    if present.velocity.any():
        times = times - present.age
    times[-1] = max(times[-1], _LEAD, present.age)
    ahead = times >= (max(_LEAD, present.age) if present.age else 0.0)
    return Trajectory(joint_names, times[ahead], q[ahead], v[ahead])
