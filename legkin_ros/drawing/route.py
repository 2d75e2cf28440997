"""The whole way of the joints through a drawing, as short straight steps, not yet timed."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from legkin_ros.drawing.arm import OutOfReachError, PenArm
from legkin_ros.errors import LegkinError
from legkin_ros.kinematics.result import Status
from legkin_ros.model.transforms import Array

MAX_LENGTH = 2000.0  # m of line
SETTLE_TIME = 0.5  # s at rest after the approach: ten times a slow servo's lag

_STEP = 0.002  # m
_SAG = 3e-6  # m that the pen may leave its line in a step, as the joints move evenly
_HALVINGS = 12
_TRAVEL_STEP = 0.01  # rad, or m for a slide
_LEVER = 0.1  # m/rad: travel counts at least this far, even where the pen itself hardly moves
_DOT_TIME = 0.05  # s


@dataclass(frozen=True, eq=False)
class Route:
    """N corners and the N - 1 steps between them."""

    q: Array  # (N, joints), over the arm's joint_names
    points: Array  # (N, 3): the pen, taken as lowered
    lengths: Array  # m along each step; nominal for a timed one
    seconds: Array  # for a lift or a pause, how long it takes; otherwise zero
    inked: NDArray[np.bool_]  # the steps that are the drawing itself


def _subdivide(stroke: Array) -> Array:
    lengths = np.linalg.norm(np.diff(stroke, axis=0), axis=1)
    counts = np.ceil((lengths - 1e-9) / _STEP).astype(int)  # none for a repeated point
    step = np.repeat(np.arange(len(counts)), counts)
    fraction = (np.arange(len(step)) + 1 - (np.cumsum(counts) - counts)[step]) / counts[step]
    points = stroke[step] + fraction[:, None] * (stroke[step + 1] - stroke[step])
    return np.concatenate([stroke[:1], points])


def _solve_stroke(arm: PenArm, stroke: Array, seed: Array) -> Array:
    points = _subdivide(stroke)
    q = arm.solve(points, seed)
    for _ in range(_HALVINGS):
        middles = (points[:-1] + points[1:]) / 2
        reached = arm.chain.fk((q[:-1] + q[1:]) / 2)[:, :2, 3]
        (loose,) = np.nonzero(np.linalg.norm(reached - middles, axis=1) > _SAG)
        if not len(loose):
            return q
        more = np.concatenate([arm.solve(middles[i : i + 1], q[i]) for i in loose])
        points = np.insert(points, loose + 1, middles[loose], axis=0)
        q = np.insert(q, loose + 1, more, axis=0)
    why = "a joint would have to jump there to go on"
    raise OutOfReachError(middles[loose[0]], Status.JOINT_LIMIT, why)


class _Builder:
    def __init__(self, arm: PenArm, start: Array) -> None:
        self._arm = arm
        self._count = len(arm.home)
        self.q = [start[None]]
        self.seconds: list[Array] = []
        self.inked: list[NDArray[np.bool_]] = []

    @property
    def here(self) -> Array:
        return self.q[-1][-1, : self._count]

    def _add(self, q: Array, seconds: float = 0.0, inked: bool = False) -> None:
        if len(q):
            self.q.append(q)
            self.seconds.append(np.full(len(q), seconds))
            self.inked.append(np.full(len(q), inked))

    def follow(self, q: Array, inked: bool) -> None:
        rows = np.tile(self.q[-1][-1], (len(q), 1))
        rows[:, : self._count] = q
        self._add(rows, inked=inked)

    def travel(self, q: Array) -> None:
        """Straight in joint space, which no limit and no hole in the reach can block."""
        steps = math.ceil((np.abs(q - self.here).max() - 1e-9) / _TRAVEL_STEP)
        self.follow(np.linspace(self.here, q, steps + 1)[1:], inked=False)

    def pause(self, seconds: float, inked: bool = False) -> None:
        if seconds:
            self._add(self.q[-1][-1:], seconds, inked)

    def set_pen(self, down: bool) -> None:
        if lift := self._arm.lift:
            goal = lift.down if down else lift.up
            if self.q[-1][-1, -1] != goal:
                self._add(np.append(self.here, goal)[None], lift.seconds)
                self.pause(lift.pause)


def find_route(arm: PenArm, strokes: list[Array], start: Array) -> Route:
    """From the joints `start` through all the strokes, ending with the pen up.

    Raises:
        OutOfReachError: for the first point that the pen cannot get to.
    """
    if arm.lift is None:
        strokes = [np.concatenate(strokes)]
    builder = _Builder(arm, start)
    length = sum(np.linalg.norm(np.diff(stroke, axis=0), axis=1).sum() for stroke in strokes)
    if length > MAX_LENGTH:
        arm.solve(strokes[0][:1], builder.here)  # a wrong unit is better told as out of reach
        raise LegkinError(
            f"the drawing has {length:.0f} m of line; the limit is {MAX_LENGTH:.0f} m"
        )
    builder.pause(_DOT_TIME)
    for index, stroke in enumerate(strokes):
        q = _solve_stroke(arm, stroke, builder.here)
        builder.set_pen(down=False)
        builder.travel(q[0])
        builder.pause(0.0 if index else SETTLE_TIME)
        builder.set_pen(down=True)
        builder.follow(q[1:], inked=True)
        builder.pause(_DOT_TIME if len(q) == 1 else 0.0, inked=True)
    builder.set_pen(down=False)
    builder.pause(_DOT_TIME)

    q, seconds = np.concatenate(builder.q), np.concatenate(builder.seconds)
    inked = np.concatenate(builder.inked)
    joints = q[:, : len(arm.home)]
    points = arm.chain.fk(joints)[:, :3, 3].copy()
    lengths = np.linalg.norm(np.diff(points, axis=0), axis=1)
    turned = _LEVER * np.abs(np.diff(joints, axis=0)).max(axis=1)
    lengths = np.where(inked, lengths, np.maximum(lengths, turned))
    return Route(
        q, points, np.where(seconds > 0, _STEP, np.maximum(lengths, 1e-12)), seconds, inked
    )
