"""The whole way of the joints through a drawing, as short straight steps, not yet timed."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from legkin_ros.drawing.arm import OutOfReachError, PenArm
from legkin_ros.drawing.clearance import check_route, way_in
from legkin_ros.errors import LegkinError
from legkin_ros.kinematics.result import Status
from legkin_ros.model.transforms import Array
from legkin_ros.motion.clearance import Collides

MAX_LENGTH = 2000.0  # m of line
SETTLE_TIME = 0.5  # s at rest after the approach: ten times a slow servo's lag

_STEP = 0.002  # m
_SAG, _SAG_LIFTED = 3e-6, 1e-4  # m that the pen may leave its line, as the joints move evenly
_LARGEST_TURN = 0.05  # rad in a step
_HALVINGS = 12
_TRAVEL_STEP = 0.01  # rad, or m for a slide
_LEVER = 0.1  # m/rad: travel counts at least this far, even where the pen itself hardly moves
_DOT_TIME = 0.05  # s
_CHANGE_TIME = 0.2  # s at rest, in the middle of which the plan can wait for another pen


class Step(IntEnum):
    """What the pen does in a step."""

    INK = 0
    LIFT = 1  # up or down, and the pause after that
    TRAVEL = 2
    CHANGE = 3  # it rests, lifted, where it may be changed
    APPROACH = 4


@dataclass(frozen=True, eq=False)
class PenRoute:
    """N corners and the N - 1 steps between them."""

    q: Array  # (N, joints), over the arm's joint_names
    raised: Array  # the same with the pen lifted, which is where a stop ends
    points: Array  # (N, 3): the pen in the base frame, with any lift joint taken as lowered
    along: Array  # (N,): m of its stroke that are drawn
    lengths: Array  # m along each step; nominal for a timed one
    seconds: Array  # for a lift joint's move or a pause, how long it takes; otherwise zero
    kinds: NDArray[np.int8]  # each a Step
    strokes: NDArray[np.intp]  # the stroke that each step draws, or else the next to be drawn

    @property
    def inked(self) -> NDArray[np.bool_]:
        """The steps that are the drawing itself."""
        return self.kinds == Step.INK

    def approached(self, arm: PenArm, start: Array, collides: Collides | None) -> "PenRoute":
        """With its way in replaced by one from `start`. The arguments are as for `find_route`."""
        count = len(arm.home)
        settling = np.nonzero(self.kinds == Step.APPROACH)[0][-1]
        rows = _approach(arm, start, self.q[settling], collides)
        way = _route(arm, np.hstack([rows, rows[:, 7 : 7 + count]]))
        columns = ((getattr(way, f.name), getattr(self, f.name)) for f in fields(self))
        steps = len(way.kinds)
        return PenRoute(*(np.concatenate([new[:steps], old[settling:]]) for new, old in columns))


# A table has a row for each corner: where that is, and then about the step that leads to it.
_XY, _UP, _ALONG, _SECONDS, _KIND, _STROKE = slice(0, 2), 2, 3, 4, 5, 6
_PLACE = slice(0, 4)


def _table(arm: PenArm, strokes: list[Array], changes: Collection[int]) -> Array:
    """From above the first stroke to above the end of the last."""
    lifting, parts = arm.lifting, []
    timed = lifting.seconds if arm.lift else 0.0
    travel = Step.TRAVEL if arm.lifts else Step.INK
    for index, stroke in enumerate(strokes):
        first, last = stroke[0], stroke[-1]
        along = np.cumsum(np.linalg.norm(np.diff(stroke, axis=0), axis=1))
        before = [(*first, 1, 0, 0, travel, index)]
        if not index:
            before.append((*first, 1, 0, SETTLE_TIME, Step.APPROACH, index))
        if index in changes:
            before.append((*first, 1, 0, _CHANGE_TIME, Step.CHANGE, index))
        after = (
            [] if len(along) and along[-1] > 1e-9 else [(*last, 0, 0, _DOT_TIME, Step.INK, index)]
        )
        if arm.lifts:
            before += [(*first, 0, 0, time, Step.LIFT, index) for time in (timed, lifting.pause)]
            after += [(*last, 1, 0, time, Step.LIFT, index + 1) for time in (timed, lifting.pause)]
        line = np.zeros((len(along), 7))
        line[:, _XY], line[:, _ALONG], line[:, _STROKE] = stroke[1:], along, index
        parts += [np.array(before), line, np.reshape(after, (-1, 7))]
    parts.append(np.array([(*strokes[-1][-1], 1, 0, _DOT_TIME, Step.LIFT, len(strokes))]))
    return np.concatenate(parts)


def _spots(arm: PenArm, table: Array) -> Array:
    """Where the chain puts the pen, in paper coordinates."""
    heights = table[:, _UP] * (arm.rise + arm.depth) * bool(arm.rise) - arm.depth
    return np.column_stack([table[:, _XY], heights])


def _split(rows: Array, counts: NDArray[np.intp], varying: slice) -> Array:
    """Each step as `counts` equal ones, or as none. The other columns are those of its end."""
    step = np.repeat(np.arange(len(counts)), counts)
    left = (np.cumsum(counts)[step] - 1 - np.arange(len(step))) / counts[step]
    result = rows[step + 1]
    result[:, varying] += left[:, None] * (rows[step, varying] - result[:, varying])
    return np.concatenate([rows[:1], result])


def _in_joint_space(arm: PenArm, table: Array) -> NDArray[np.bool_]:
    """A planar arm travels so: no limit and no hole in its reach can block that way."""
    return (table[1:, _KIND] == Step.TRAVEL) & arm.planar


def _solve(arm: PenArm, table: Array, seed: Array) -> tuple[Array, Array]:
    """The table in steps so short that the joints may move evenly in each, and those joints."""
    lengths = np.linalg.norm(np.diff(_spots(arm, table), axis=0), axis=1)
    counts = np.ceil((lengths - 1e-9) / _STEP).astype(np.intp)  # none for a repeated point
    counts[_in_joint_space(arm, table) | (table[1:, _SECONDS] > 0)] = 1
    table = _split(table, counts, _PLACE)
    q = arm.solve(_spots(arm, table), seed)
    (loose,) = np.nonzero(~_in_joint_space(arm, table))
    for _ in range(_HALVINGS):
        middles = table[loose + 1]
        middles[:, _PLACE] = (middles[:, _PLACE] + table[loose, _PLACE]) / 2
        reached = arm.sheet.from_base(arm.chain.fk((q[loose] + q[loose + 1]) / 2)[:, :3, 3])
        sag = np.linalg.norm(reached - _spots(arm, middles), axis=1)
        still = sag > np.where(middles[:, _KIND] == Step.INK, _SAG, _SAG_LIFTED)
        still |= np.abs(q[loose + 1] - q[loose]).max(axis=1) > _LARGEST_TURN
        loose, middles = loose[still], middles[still]
        if not len(loose):
            return table, q
        q = np.insert(q, loose + 1, arm.solve(_spots(arm, middles), q[loose]), axis=0)
        table = np.insert(table, loose + 1, middles, axis=0)
        loose = ((loose + np.arange(len(loose)))[:, None] + (0, 1)).ravel()
    why = "a joint would have to jump there to go on"
    raise OutOfReachError(_spots(arm, middles)[0], Status.JOINT_LIMIT, why)


def _raised(arm: PenArm, table: Array, q: Array) -> Array:
    """The chain's joints `q` with the pen lifted, where it is the chain that lifts it."""
    raised, low = q.copy(), table[:, _UP] < 1
    if arm.rise:
        above = np.column_stack([table[low, _XY], np.full(low.sum(), arm.rise)])
        raised[low] = arm.solve(above, q[low])
    return raised


def _approach(arm: PenArm, start: Array, first: Array, collides: Collides | None) -> Array:
    """Rows of a table and then joints, from `start` until the arm's joints are at `first`."""
    here, lift = start[arm.indices], arm.lift
    steps = [(0.0, here), (_DOT_TIME, here)]
    if lift and here[-1] != lift.up:
        here = np.append(here[:-1], lift.up)
        steps += [(lift.seconds, here), (lift.pause, here)]
    corners = way_in(arm, start, first[: len(arm.home)], collides)
    steps += [(0.0, np.append(q, here[len(q) :])) for q in (*corners, first)]
    return np.array([(0, 0, 1, 0, seconds, Step.APPROACH, 0, *q) for seconds, q in steps])


def find_route(
    arm: PenArm,
    strokes: list[Array],
    start: Array,
    changes: Collection[int] = (),
    collides: Collides | None = None,
) -> PenRoute:
    """From rest through all the strokes, ending with the pen up.

    Args:
        arm: what draws them.
        strokes: each (n, 2) in paper coordinates, in metres.
        start: the positions of all the robot's joints.
        changes: the indices of the strokes before which the pen is changed.
        collides: tells what overlaps at a pose; with None, nothing is checked.

    Raises:
        JobError: for the first point that the pen cannot get to, or for a collision.
    """
    seed = start[arm.indices[: len(arm.home)]]
    arm.solve(strokes[0][:1], seed)  # a wrong unit is better told as out of reach
    length = sum(np.linalg.norm(np.diff(stroke, axis=0), axis=1).sum() for stroke in strokes)
    if length > MAX_LENGTH:
        raise LegkinError(
            f"the drawing has {length:.0f} m of line; the limit is {MAX_LENGTH:.0f} m"
        )
    table, q = _solve(arm, _table(arm, strokes, changes), seed)
    raised = _raised(arm, table, q)
    if lift := arm.lift:
        q = np.column_stack([q, np.where(table[:, _UP], lift.up, lift.down)])
    if arm.rise:
        arm.chain.prepare()  # a drawing that fails needs the solver at once, to lift its pen
    route = _route(arm, np.hstack([table, q, raised]))
    check_route(arm, start, np.vstack([route.q, route.raised]), collides)
    return route.approached(arm, start, collides)


def _route(arm: PenArm, rows: Array) -> PenRoute:
    """From rows of a table, each followed by the arm's joints and by the chain's when raised."""
    count, lift = len(arm.home), arm.lift
    turns = np.abs(np.diff(rows[:, 7 : 7 + count], axis=0)).max(axis=1)
    free = _in_joint_space(arm, rows) | (rows[1:, _KIND] == Step.APPROACH)
    counts = np.where(free, np.ceil((turns - 1e-9) / _TRAVEL_STEP), 1).astype(np.intp)
    counts[rows[1:, _SECONDS] > 0] = 1
    rows = _split(rows, counts, slice(7, None))
    q, raised = rows[:, 7:-count].copy(), rows[:, -count:].copy()
    if lift:
        raised = np.column_stack([raised, np.full(len(q), lift.up)])
    seconds, kinds = rows[1:, _SECONDS].copy(), rows[1:, _KIND].astype(np.int8)
    points = arm.chain.fk(q[:, :count])[:, :3, 3].copy()
    lengths = np.linalg.norm(np.diff(points, axis=0), axis=1)
    turned = _LEVER * np.abs(np.diff(q[:, :count], axis=0)).max(axis=1)
    lengths = np.where(kinds >= Step.TRAVEL, np.maximum(lengths, turned), lengths)
    lengths = np.where(seconds > 0, _STEP, np.maximum(lengths, 1e-12))
    numbers = rows[1:, _STROKE].astype(np.intp)
    return PenRoute(q, raised, points, rows[:, _ALONG].copy(), lengths, seconds, kinds, numbers)
