"""One trajectory as it runs: its approach, its segments, then a hold while the effort fades."""

import math

import numpy as np
from numpy.typing import NDArray

from legkin_ros.control import spline
from legkin_ros.control.admission import Admitted, approach
from legkin_ros.control.goals import GoalKind
from legkin_ros.control.spline import ACCELERATION, EFFORT, POSITION, VELOCITY
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

FADE_TIME = 0.1  # s in which contact effort dies away once a trajectory has ended
_BRAKE_TIME = 0.25  # s, unless an acceleration limit needs longer


class Track:
    """Nothing here takes longer for a trajectory with more points.

    Args:
        robot: whose limits apply.
        admitted: the trajectory.
        tag: of its goal.
        present: the knot from which its joints start.
        start: when, in seconds.
        cautious: as for `approach`.
    """

    def __init__(
        self,
        robot: Robot,
        admitted: Admitted,
        tag: str,
        present: Array,
        start: float,
        cautious: bool,
    ) -> None:
        self.admitted, self.tag, self.present, self.start = admitted, tag, present, start
        self.joints = admitted.joints
        self.whole = self.joints.tolist() == list(range(len(robot.actuated)))
        self.approach, self._lead = approach(robot, admitted, present, cautious)
        self._robot = robot
        self._shift = self._lead - float(admitted.times[0])  # from its own times to ours
        self._last = float(admitted.times[-1]) + self._shift
        self._fade = 0.0 if GoalKind.of(tag) is GoalKind.GRIP else FADE_TIME  # jaws keep pressing
        self._length = self._last + self._fade
        self._columns: slice | NDArray[np.intp] = slice(None)  # the joints that it still has
        self._lower, self._upper = robot.lower[self.joints], robot.upper[self.joints]
        self._from = self._to = math.nan  # the segment last sampled
        self._braking: tuple[float, float] | None = None  # from when, and for how long

    @property
    def end(self) -> float:
        """When it is over, in seconds."""
        return self.start + self._length

    @property
    def final(self) -> Array:
        """Where it leaves its joints."""
        if self._braking:
            return self.sample(self.end)[POSITION]
        return self.admitted.knots[-1, POSITION, self._columns]

    @property
    def final_effort(self) -> Array | float:
        """The contact effort that its joints keep once it is over."""
        keeps = not (self._fade or self._braking)
        return self.admitted.knots[-1, EFFORT, self._columns] if keeps else 0.0

    def give_up(self, taken: NDArray[np.bool_]) -> None:
        """Carry on without the joints that `taken` marks among all the robot's."""
        keep = ~taken[self.joints]
        self._columns = np.arange(len(self.admitted.joints))[self._columns][keep]
        self.joints, self.whole, self._from = self.joints[keep], False, math.nan
        self._lower, self._upper = self._lower[keep], self._upper[keep]

    def brake(self, time: float) -> None:
        """From `time` on, slow down evenly along the same path until the joints are at rest."""
        if not self._braking:
            speeds = np.abs(self.sample(time)[VELOCITY])
            # Half of the limit is left for the bends of the path.
            needed = 2 * speeds / self._robot.max_acceleration[self.joints]
            self._braking = max(time - self.start, 0.0), float(needed.max(initial=_BRAKE_TIME))
            self._length = sum(self._braking)

    def sample(self, time: float) -> Array:
        """Rows of position, velocity, acceleration and contact effort, for its joints."""
        t = time - self.start
        if self._braking is None or t <= self._braking[0]:
            return self._at(t)
        began, seconds = self._braking
        slowed = min(t - began, seconds)
        rate = 1 - slowed / seconds
        knot = self._at(began + slowed * (1 + rate) / 2)
        knot[ACCELERATION] = rate**2 * knot[ACCELERATION] - (rate > 0) * knot[VELOCITY] / seconds
        knot[[VELOCITY, EFFORT]] *= rate
        return knot

    def _at(self, t: float) -> Array:
        if not self._from <= t < self._to:
            t = min(max(t, 0.0), self._last + self._fade)
            self._enter(t)
        knot = spline.evaluate(self._expanded, (t - self._from) / self._span)
        if not self._safe:
            within = np.minimum(np.maximum(knot[POSITION], self._lower), self._upper)
            knot[VELOCITY:EFFORT, within != knot[POSITION]] = 0.0
            knot[POSITION] = within
        return knot

    def _enter(self, t: float) -> None:
        admitted, times = self.admitted, self.admitted.times
        if t < self._lead:
            segment, begins, span = self.approach, 0.0, self._lead
        elif t >= self._last:
            segment, begins, span = spline.fade(admitted.knots[-1]), self._last, FADE_TIME
        else:
            after = int(times.searchsorted(t - self._shift, "right"))
            i = min(max(after, 1), len(times) - 1) - 1
            segment, span = admitted.segments[i], float(times[i + 1] - times[i])
            begins = float(times[i]) + self._shift
        segment = segment[:, self._columns]
        self._from, self._to, self._span = begins, begins + span, span
        self._expanded = spline.expand(segment, span)
        self._safe = spline.stays_within(segment, self._lower, self._upper)
