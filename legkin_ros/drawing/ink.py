"""What the pen really did, beside what it should have done."""

import math
from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from legkin_ros.drawing.bookmark import Place, distances
from legkin_ros.drawing.clearance import surface
from legkin_ros.drawing.plan import Plan
from legkin_ros.drawing.route import Step
from legkin_ros.model.transforms import Array

TOUCH = 2e-4  # m above the paper within which a pen marks it

_BATCH = 50_000  # readings at a time, which bounds the memory for their poses
_MOST_POINTS = 4_000_000  # along the line, which bounds the memory for finding missing ink
_GAP = 0.07  # s between two readings, beyond which the pen's way is not known
_OVERLAP = 2e-4  # m that are drawn again on resuming, so that no gap is left
_MOST_SKIPPED = 0.1  # of the time that the pen should be down
_MOST_MISSING = 0.5  # of the line


@dataclass(frozen=True, eq=False)
class Ink:
    """A row for each reading from the plan's first touch to its last, and the marks of them all."""

    times: Array  # s since the first touch
    pen: Array  # (n, 3), in the base frame
    goals: Array
    down: NDArray[np.bool_]  # whether it should be drawing
    heights: Array  # m above the paper
    tilts: Array  # rad from the paper's normal
    marks: Array  # (m, 2, 2): lines where it touched, in paper coordinates, the way in included
    stray: NDArray[np.bool_]  # (m,): those that are not on the drawing

    @staticmethod
    def joined(parts: Sequence["Ink"]) -> "Ink":
        """All the `parts`, in order."""
        return Ink(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Ink)))

    @cached_property
    def errors(self) -> Array:
        """The distance from the goal of that instant, for each reading with the pen down."""
        return np.linalg.norm(self.pen - self.goals, axis=1)[self.down]

    @property
    def rms_error(self) -> float | None:
        """Of `errors`, in metres; None if there are none."""
        return float(np.sqrt(np.mean(self.errors**2))) if len(self.errors) else None

    @property
    def max_error(self) -> float | None:
        """The largest of `errors`, in metres; None if there are none."""
        return float(self.errors.max()) if len(self.errors) else None


@dataclass(frozen=True)
class InkFigures:
    """How good the ink is, in metres and radians."""

    rms_error: float  # from where the pen should have been at that instant, while it drew
    max_error: float
    max_depth: float  # below the paper's surface
    max_tilt: float  # from the paper's normal
    stray_length: float  # of ink that is further from the drawing than the paper's tolerance
    missing_length: float  # of line that has no ink within that


class _Coverage:
    """Points along the strokes of `plan`, half a tolerance apart, and which have ink near."""

    def __init__(self, plan: Plan) -> None:
        self.tolerance = tolerance = max(plan.arm.paper.tolerance, 2 * plan.length / _MOST_POINTS)
        parts = []
        for index, stroke in enumerate(plan.strokes):
            along = distances(stroke)
            count = max(math.ceil(2 * along[-1] / tolerance), 1)
            at = (np.arange(count) + 0.5) * along[-1] / count
            xy = [np.interp(at, along, column) for column in stroke.T]
            weight = along[-1] / count or tolerance  # a dot counts too
            parts.append(np.column_stack([*xy, at, np.tile((index, weight), (count, 1))]))
        table = np.concatenate(parts)
        self.points, (self._along, self._strokes, self.weights) = table[:, :2], table.T[2:].copy()
        self._tree = KDTree(self.points, balanced_tree=False)
        self.inked = np.zeros(len(table), bool)

    def add(self, points: Array) -> NDArray[np.bool_]:
        """Ink at the `points`; which of them are off the strokes."""
        if not len(points):
            return np.zeros(0, bool)
        near = self._tree.query_ball_point(points, self.tolerance)
        self.inked[np.fromiter(chain.from_iterable(near), np.intp)] = True
        return np.array([not found for found in near])

    def place(self, index: int) -> tuple[int, float]:
        return int(self._strokes[index]), float(self._along[index])

    def before(self, stroke: int, along: float) -> int:
        """How many of the points come before that place."""
        first, last = np.searchsorted(self._strokes, (stroke, stroke + 1))
        return int(first + np.searchsorted(self._along[first:last], along))


def missing_points(plan: Plan, ink: Ink) -> Array:
    """(n, 2) points along the strokes of `plan` that have no `ink` near, in paper coordinates."""
    coverage = _Coverage(plan)
    for first in range(0, len(ink.marks), _BATCH):
        coverage.add(ink.marks[first : first + _BATCH, 1])
    return coverage.points[~coverage.inked]


class InkRecorder:
    """Takes readings of a `plan` cheaply, so that it can sit in a control loop.

    Its figures cover all that has been taken from it so far, in metres, radians and seconds.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan, self._paper = plan, plan.arm.paper
        self._values = array("d")
        self._coverage = _Coverage(plan)
        self._left = self._reach = math.inf
        self._surface = surface(plan.arm, plan.strokes)
        self._last = np.full((1, 2), np.nan)  # where the pen last was, if it touched
        self._squares = self._dragged = self._time = self._trailing = 0.0
        self._skipped = 0
        self.count, self.duration, self.max_error = 0, 0.0, 0.0
        self.max_depth = self.max_tilt = self.stray_length = 0.0

    @property
    def rms_error(self) -> float:
        """From the goal of each instant with the pen down, in metres."""
        return math.sqrt(self._squares / max(self.count, 1))

    def add(self, time: float, q: Array) -> None:
        """A reading `q` of all the robot's joints, at a `time` of the plan, in seconds."""
        self._add(time, q[self._plan.arm.indices])

    def add_named(self, time: float, positions: Mapping[str, float]) -> None:
        """As `add`, for `positions` by name. A reading that lacks a joint is someone else's."""
        q = [positions.get(name, math.nan) for name in self._plan.arm.joint_names]
        if all(abs(value) < 1e6 for value in q):
            self._add(time, q)

    def brake(self, time: float) -> None:
        """Note that the arm follows `Plan.brake(time)`: it goes on marking, but has no goal."""
        self._left, self._reach = time, self._plan.braked_at(time)

    def _add(self, time: float, q: Iterable[float]) -> None:
        if time >= 0:
            self._values.append(time)
            self._values.extend(q)

    def take(self) -> Ink:
        """The readings since the last call, which are then forgotten."""
        values, self._values = self._values, array("d")
        rows = np.frombuffer(values).reshape(-1, 1 + len(self._plan.arm.joint_names))
        return Ink.joined([self._ink(r) for r in np.split(rows, range(_BATCH, len(rows), _BATCH))])

    def _ink(self, rows: Array) -> Ink:
        plan, arm, times = self._plan, self._plan.arm, rows[:, 0]
        pen, tilts = arm.pen_positions(rows[:, 1:]), arm.tilts(rows[:, 1:])
        kinds = np.where(times > self._left, Step.LIFT, plan.kinds(times))
        spots = arm.sheet.from_base(pen)
        low, high = self._surface
        touching = (spots[:, 2] <= TOUCH) & ((low <= spots[:, :2]) & (spots[:, :2] <= high)).all(1)
        gaps = self._excuse_gaps(times)
        marks, reading = self._marks(np.where(touching[:, None], spots[:, :2], np.nan), gaps)
        stray = self._coverage.add(marks[:, 1])
        lengths = np.linalg.norm(marks[:, 1] - marks[:, 0], axis=1)
        self.stray_length += float(lengths[stray].sum())
        self._dragged += float(lengths[stray & (kinds[reading] >= Step.TRAVEL)].sum()) * arm.lifts
        # A pen that an earlier fault left in the paper is not this drawing's doing.
        counted = touching & (kinds != Step.APPROACH)
        self.max_depth = float((-spots[counted, 2]).max(initial=self.max_depth))
        self._time = min(float(times.max(initial=self._time)), self._reach)

        kept, down = (plan.begin <= times) & (times <= min(plan.end, self._left)), kinds == Step.INK
        since, goals = times[kept] - plan.begin, plan.goals(times[kept])
        ink = Ink(since, pen[kept], goals, down[kept], spots[kept, 2], tilts[kept], marks, stray)
        self._trailing = ink.max_error or self._trailing
        self.count += len(ink.errors)
        self._skipped += int((down & ~touching).sum())
        self._squares += float(ink.errors @ ink.errors)
        self.max_error = float(ink.errors.max(initial=self.max_error))
        self.max_tilt = float(tilts[down].max(initial=self.max_tilt))
        self.duration = float(ink.times.max(initial=self.duration))
        return ink

    def _excuse_gaps(self, times: Array) -> NDArray[np.bool_]:
        """Which readings follow lost ones. The line in between is not counted as missing."""
        times = np.append(self._time, np.minimum(times, self._reach))
        gaps = np.diff(times) > _GAP
        for index in np.nonzero(gaps)[0]:
            self._coverage.inked[self._due(times[index]) : self._due(times[index + 1])] = True
        return gaps

    def _marks(self, spots: Array, gaps: NDArray[np.bool_]) -> tuple[Array, NDArray[np.intp]]:
        """Short lines to each of the `spots` that is not NaN, and the index of each one's spot."""
        track = np.vstack([self._last, spots])
        self._last = track[-1:]
        (index,) = np.nonzero(~np.isnan(spots[:, 0]))
        ends = spots[index]
        starts = np.where(np.isnan(track[index]) | gaps[index, None], ends, track[index])
        lengths = np.linalg.norm(ends - starts, axis=1)
        counts = np.clip(np.ceil(2 * lengths / self._paper.tolerance), 1, 1000).astype(np.intp)
        line = np.repeat(np.arange(len(index)), counts)
        left = np.cumsum(counts)[line] - np.arange(len(line))
        shares = (np.column_stack([left, left - 1]) / counts[line, None])[..., None]
        return starts[line, None] * shares + ends[line, None] * (1 - shares), index[line]

    def _due(self, time: float) -> int:
        """How many of the coverage's points should have ink by then."""
        place, skipped = self._plan.place(time), self._plan.skipped
        stroke = place.stroke - skipped.stroke
        return self._coverage.before(stroke, place.along - skipped.along * (stroke == 0))

    def drawn(self, lag: float = 0.0) -> Place:
        """How much of the whole drawing is surely on the paper. A little more may be.

        `lag` is the seconds by which the pen may be behind its readings.
        """
        plan, coverage = self._plan, self._coverage
        stroke, along = plan.place(max(self._time - lag, 0.0))
        place = Place(stroke, max(along - _OVERLAP - 1.5 * self._trailing, 0.0))
        due = coverage.inked[: self._due(self._time)]
        if len(due) and not due[-1]:  # the pen has left its line
            (inked,) = np.nonzero(due)
            stroke, along = coverage.place(inked[-1]) if len(inked) else (0, 0.0)
            along += plan.skipped.along * (stroke == 0) - 2 * coverage.tolerance
            place = min(place, Place(plan.skipped.stroke + stroke, max(along, 0.0)))
        return max(place, plan.skipped)

    def figures(self) -> InkFigures | None:
        """Of all that has been taken; None if the pen was not yet meant to draw in any of it."""
        if not self.count:
            return None
        (missing,) = np.nonzero(~self._coverage.inked[: self._due(self._time)])
        return InkFigures(
            self.rms_error,
            self.max_error,
            self.max_depth,
            self.max_tilt,
            self.stray_length,
            float(self._coverage.weights[missing].sum()),
        )

    def harm(self) -> str:
        """Why the drawing must stop now, or ""."""
        if self.max_depth > self._paper.give:
            return (
                f"the pen dug {self.max_depth * 1e3:.1f} mm into the paper, and paper.give allows "
                f"{self._paper.give * 1e3:g} mm; see `legkin calibrate paper`"
            )
        if self._dragged > self._paper.tolerance:
            return (
                f"the pen did not lift, and left {self._dragged * 1e3:.1f} mm of stray ink; "
                "lift it higher, or give paper.lift a longer pause"
            )
        return ""

    def failure(self) -> str:
        """Why the drawing, once it has ended, is no success; or ""."""
        if harm := self.harm():
            return harm
        if self._skipped > _MOST_SKIPPED * self.count:
            return (
                f"the pen was off the paper for {self._skipped / self.count:.0%} of the time that "
                "it should have drawn; see `legkin calibrate paper`, and paper.press"
            )
        figures = None if self._plan.plain else self.figures()  # plain is known to cut corners
        if figures and figures.missing_length > _MOST_MISSING * self._coverage.weights.sum():
            return (
                f"{figures.missing_length * 1e3:.0f} mm of the line has no ink within "
                f"{self._paper.tolerance * 1e3:g} mm, which is paper.tolerance"
            )
        return ""
