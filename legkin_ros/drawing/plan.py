"""A drawing solved and timed: where the pen should be, and the trajectory that puts it there."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from legkin_ros.drawing.arm import STEEP, PenArm
from legkin_ros.drawing.artwork import Layer
from legkin_ros.drawing.bookmark import BEGINNING, Place, remaining
from legkin_ros.drawing.outline import Outline
from legkin_ros.drawing.route import PenRoute, Step, find_route
from legkin_ros.drawing.speeds import (
    KNOT_TIME,
    SPEEDING_SHARE,
    constant_timing,
    joint_limits,
    planned_timing,
)
from legkin_ros.errors import LegkinError
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.clearance import Collides
from legkin_ros.motion.timing import SpeedProfile
from legkin_ros.motion.trajectory import MAX_DURATION, Trajectory

SPEED_RANGE = (1e-4, 10.0)  # m/s

_PIECE = 100  # knots: few enough that taking one in does not hold up a control cycle

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Piece:
    """A trajectory that takes over at `start`, in seconds from the start of the plan."""

    start: float
    trajectory: Trajectory


@dataclass(frozen=True, eq=False)
class Plan:
    """Times run from the start of the approach. The drawing itself is `begin` to `end`."""

    arm: PenArm
    strokes: list[Array]  # those that it draws, in paper coordinates
    route: PenRoute
    timing: SpeedProfile
    speed: float  # m/s
    plain: bool
    layers: list[Layer]  # for each stroke
    whole: list[Array]  # the strokes with those that were drawn before it was resumed
    skipped: Place  # how much of them that was
    collides: Collides | None  # what it was checked with

    @cached_property
    def begin(self) -> float:
        """When the pen first draws, in seconds."""
        return float(self.timing.times[:-1][self.route.inked][0])

    @cached_property
    def end(self) -> float:
        """When it last draws, in seconds."""
        return float(self.timing.times[1:][self.route.inked][-1])

    @property
    def duration(self) -> float:
        """The seconds from `begin` to `end`."""
        return self.end - self.begin

    @property
    def total_time(self) -> float:
        """In seconds, with the way in and the last lift."""
        return float(self.timing.times[-1])

    @property
    def size(self) -> Array:
        """The drawing's width and height."""
        return np.ptp(np.concatenate(self.strokes), axis=0)

    @property
    def length(self) -> float:
        """Of all the ink."""
        return float(self.route.lengths[self.route.inked & (self.route.seconds == 0)].sum())

    @cached_property
    def max_tilt(self) -> float:
        """The largest angle between the pen and the paper's normal while it draws, in radians."""
        q = self.route.q[1:][self.route.inked]
        return float(self.arm.tilts(q[:: len(q) // 50_000 + 1]).max())

    def adapted(self, robot: Robot, start: Array) -> "Plan":
        """The same drawing within the limits of `robot`, from rest with all its joints at `start`.

        Raises:
            JobError: if a point is then out of reach, or something is in the way.
        """
        arm, old = self.arm, self.arm.robot
        new_limits, old_limits = ([r.lower, r.upper, r.max_speed] for r in (robot, old))
        if not np.array_equal(new_limits, old_limits):
            arm = PenArm(robot, arm.elbow)
            changes = set(self.route.strokes[self.route.kinds == Step.CHANGE].tolist())
            route = find_route(arm, self.strokes, start, changes, self.collides)
        elif np.abs(start[arm.indices] - self.route.q[0]).max() > 1e-9:
            route = self.route.approached(arm, start, self.collides)
        else:
            return self
        timing = (constant_timing if self.plain else planned_timing)(arm, route, self.speed)
        return replace(self, arm=arm, route=route, timing=timing)

    def _along(self, values: Array, times: Array) -> Array:
        step, fraction = self.timing.locate(times)
        return values[step] + fraction[:, None] * (values[step + 1] - values[step])

    def joints(self, times: Array) -> Array:
        """A row over the arm's joints for each of the `times`, in seconds."""
        return self._along(self.route.q, times)

    def goals(self, times: Array) -> Array:
        """Where the pen should be at the `times` (s), with any lift joint taken as lowered."""
        return self._along(self.route.points, times)

    def inked(self, times: Array) -> NDArray[np.bool_]:
        """Whether the pen should be drawing, at each of the `times`, in seconds."""
        return self.kinds(times) == Step.INK

    def kinds(self, times: Array) -> NDArray[np.int8]:
        """The `Step` that the pen is in, at each of the `times`, in seconds."""
        return self.route.kinds[self.timing.locate(times)[0]]

    def place(self, time: float) -> Place:
        """How much of the whole drawing is done at `time`, in seconds."""
        (step,), (fraction,) = self.timing.locate(np.array([time]))
        stroke, along = int(self.route.strokes[step]), 0.0
        if self.route.kinds[step] == Step.INK:
            first, last = self.route.along[step : step + 2]
            along = float(min(first + fraction * (last - first), last))
        return Place(self.skipped.stroke + stroke, along + self.skipped.along * (stroke == 0))

    @cached_property
    def pen_changes(self) -> list[tuple[float, Layer]]:
        """When the arm rests for another pen, in seconds, and the layer that it then draws."""
        (steps,) = np.nonzero(self.route.kinds == Step.CHANGE)
        middles = (self.timing.times[steps] + self.timing.times[steps + 1]) / 2
        times = (KNOT_TIME * np.round(middles / KNOT_TIME)).tolist()
        return list(zip(times, [self.layers[i] for i in self.route.strokes[steps]], strict=True))

    def pieces(self, since: float = 0.0, until: float | None = None) -> Iterator[Piece]:
        """The trajectory in order. Each piece is made only when it is asked for.

        Each piece ends by braking and lifting the pen. The next piece normally replaces that
        ending before it starts; if none comes, the arm rests above its line.

        Args:
            since: zero, or the time of a pen change, in seconds.
            until: the time of a later pen change; by default, the end.
        """
        end = math.ceil((self.total_time if until is None else until) / KNOT_TIME - 1e-6)
        for first in range(round(since / KNOT_TIME), end, _PIECE):
            yield self._piece(first, min(first + _PIECE + 1, end))

    def brake(self, time: float) -> Piece:
        """What to follow instead from about `time` (s): stop along the line, and lift the pen."""
        first = math.ceil(max(time, 0.0) / KNOT_TIME)
        return self._piece(first, first + 1)

    def braked_at(self, time: float) -> float:
        """The time of the plan, in seconds, as far as which `brake(time)` gets."""
        last = (math.ceil(max(time, 0.0) / KNOT_TIME) + 1) * KNOT_TIME
        return last + self._slowing(last) / 2

    def _piece(self, first: int, last: int) -> Piece:
        """The plan from one knot to another, and then the way to rest."""
        joints, seconds = self._stopping(last * KNOT_TIME)
        times: Array = KNOT_TIME * np.arange(first, last + math.ceil(seconds / KNOT_TIME) + 2.0)
        start, names = float(times[0]), self.arm.joint_names
        if self.plain:
            corners = self.timing.times[slice(*np.searchsorted(self.timing.times, times[[0, -1]]))]
            times = np.unique(np.append(times, corners).round(3))[1:]
            return Piece(start, Trajectory(names, times - start, joints(times)))
        # The cubic B-spline whose control points are samples of the plan. Its speed and
        # acceleration are averages of theirs, so it keeps their limits, and its acceleration has
        # no jumps for the feed-forward to turn into steps of the goal.
        q = joints(np.append(times, times[-1] + KNOT_TIME))
        positions = q[1:-1] + np.diff(q, 2, axis=0) / 6
        velocities = (q[2:] - q[:-2]) / (2 * KNOT_TIME)
        return Piece(start, Trajectory(names, times[1:] - start, positions, velocities))

    def _slowing(self, time: float) -> float:
        """The seconds that it takes to stop from `time`."""
        around = np.array([time - KNOT_TIME, time])
        pen = np.linalg.norm(np.diff(self.goals(around), axis=0)) / self.arm.paper.acceleration
        joints = np.abs(np.diff(self.joints(around), axis=0)) / joint_limits(self.arm).acceleration
        return max(float(max(pen, joints.max())) / KNOT_TIME / SPEEDING_SHARE, KNOT_TIME)

    def _stopping(self, time: float) -> tuple[Callable[[Array], Array], float]:
        """The joints, if the plan slows to a stop from `time` and the pen rises; and how long."""
        arm, slowing = self.arm, self._slowing(time)
        stop = np.array([time + slowing / 2])
        rise = (self._along(self.route.raised, stop) - self.joints(stop))[0]
        lifting = KNOT_TIME
        if arm.lifts:  # the peaks of the cubic below
            lifting = max(
                arm.lifting.seconds, float(joint_limits(arm).time_for(1.5 * rise, 6 * rise))
            )

        def joints(times: Array) -> Array:
            since = times - time
            slowed = np.clip(since, 0.0, slowing)
            q = self.joints(time + np.minimum(since, slowing) - slowed**2 / (2 * slowing))
            s = np.clip((since - slowing) / lifting, 0.0, 1.0)[:, None]
            return q + rise * s * s * (3 - 2 * s)

        return joints, slowing + lifting


def plan_strokes(
    arm: PenArm,
    strokes: list[Array],
    start: Array,
    *,
    speed: float | None = None,
    plain: bool = False,
    layers: Sequence[Layer] = (),
    pause: bool = False,
    skip: Place = BEGINNING,
    collides: Collides | None = None,
) -> Plan:
    """Solve, check and time strokes on the paper.

    Args:
        arm: what draws them.
        strokes: each (n, 2) in paper coordinates, in metres.
        start: the positions of all the robot's joints, at rest.
        speed: m/s with the pen down; by default, the profile's.
        plain: keep that speed through corners, whatever the limits on acceleration.
        layers: the layer of each stroke, if they have any.
        pause: if they have several pens, wait for each to be put in.
        skip: how much is drawn already.
        collides: tells what overlaps at a pose; with None, nothing is checked.

    Raises:
        JobError: if any point is out of reach, or something is in the way.
    """
    speed = arm.paper.speed if speed is None else speed
    if not SPEED_RANGE[0] <= speed <= SPEED_RANGE[1]:
        raise LegkinError(
            f"the speed is in metres a second, from {SPEED_RANGE[0]} to {SPEED_RANGE[1]:g}, "
            f"such as 0.08; not {speed:g}"
        )
    left = remaining(strokes, skip)
    pens = len({layer.pen for layer in layers})
    layers = list(layers[skip.stroke :]) or [Layer(Outline.merge([]))] * len(left)
    changes = {i for i, layer in enumerate(layers) if not i or layer.pen != layers[i - 1].pen}
    route = find_route(arm, left, start, changes if pause and pens > 1 else (), collides)
    if pens > 1 and not pause:
        _log.warning("one pen draws all %d colours; to change pens, ask for a pause", pens)
    timing = (constant_timing if plain else planned_timing)(arm, route, speed)
    if timing.times[-1] > MAX_DURATION:
        raise LegkinError(
            f"the drawing would take {timing.times[-1] / 3600:.0f} hours; "
            f"the limit is {MAX_DURATION / 3600:.0f}"
        )
    if not arm.lifts and len(left) > 1:
        _log.warning(
            "%s has no pen lift, so travel between the %d strokes leaves ink",
            arm.robot.name,
            len(left),
        )
    plan = Plan(arm, left, route, timing, speed, plain, layers, strokes, skip, collides)
    if plan.max_tilt > STEEP:
        _log.warning("the pen will lean by up to %.0f°", math.degrees(plan.max_tilt))
    return plan
