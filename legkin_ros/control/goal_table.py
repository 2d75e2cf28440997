"""The control loop's record of its goals, from their first trajectory to their end."""

import logging
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from legkin_ros.control.caution import joint_units
from legkin_ros.control.goals import GoalKind, GoalReason, GoalReport, GoalState, most_wanted
from legkin_ros.control.plant import State
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

SETTLING_TIME = 3.0  # s that joints are given to catch up with the end of their trajectory
_REMEMBERED = 24  # ended goals
_STILL_TIME, _STILL = 0.1, 2e-4  # s, and rad: less than a step of any servo's encoder
# A leg that carries the robot gives under its weight, so it stands further from its goal.
_TOLERANCE, _TOLERANCE_ON_LEGS = 0.05, 0.2  # rad
_log = logging.getLogger(__name__)


def goal_tolerance(robot: Robot) -> Array:
    """How far each joint may end from its goal and still have arrived, in rad or m."""
    tolerance = robot.profile.goal_tolerance or (
        _TOLERANCE_ON_LEGS if robot.floating else _TOLERANCE
    )
    return tolerance * joint_units(robot)


@dataclass(eq=False)
class _Underway:
    joints: NDArray[np.bool_]
    deadline: float = math.inf  # of its settling
    looked_at: float = -math.inf
    seen: Array | None = None  # the reading at `looked_at`


class GoalTable:
    """Every goal ends exactly once. A tag that is used again afterwards is a new goal.

    `reports` is replaced whenever it changes, and never altered, so it can be handed out.
    """

    def __init__(self, robot: Robot) -> None:
        self.reports: Mapping[str, GoalReport] = {}
        self.settling: list[str] = []
        self.excused = np.zeros(len(robot.actuated), dtype=bool)  # joints that need not arrive
        self._robot = robot
        self._tolerance, self._still = goal_tolerance(robot), _STILL * joint_units(robot)
        self._underway: dict[str, _Underway] = {}

    def is_underway(self, tag: str) -> bool:
        """Whether the goal has been taken and has not ended."""
        return tag in self._underway

    def accept(self, tag: str, joints: NDArray[np.intp], keep_delay: bool) -> None:
        """Note a trajectory of the goal, on these joints."""
        if tag not in self._underway:
            self._underway[tag] = _Underway(np.zeros(len(self.excused), dtype=bool))
            self._put(tag, GoalReport(GoalState.RUNNING))
        self._underway[tag].joints[joints] = True
        if tag in self.settling:
            self.settling.remove(tag)
        report = self.reports[tag]
        if report.state is not GoalState.RUNNING or (report.delay and not keep_delay):
            delay = report.delay if keep_delay else 0.0
            self._put(tag, replace(report, state=GoalState.RUNNING, delay=delay))

    def refuse(self, tag: str, reason: GoalReason, message: str) -> None:
        """Note a trajectory that was not taken. A goal that was taken before keeps its state."""
        report = self.reports.get(tag)
        if report and (tag in self._underway or GoalKind.of(tag).owns_joints):
            self._put(tag, replace(report, refusal=message))
        else:
            self._put(tag, GoalReport(GoalState.REFUSED, reason, message, message))

    def delay(self, tags: Iterable[str], seconds: float) -> None:
        """Note that a stall has paused these goals."""
        for tag in tags:
            if tag in self._underway:
                self._put(tag, replace(self.reports[tag], delay=self.reports[tag].delay + seconds))
        for tag in self.settling:
            self._underway[tag].deadline += seconds

    def end(self, tag: str, reason: GoalReason = GoalReason.NONE, message: str = "") -> None:
        """End the goal, unless it has ended already. With no reason it has succeeded."""
        if self._underway.pop(tag, None):
            if tag in self.settling:
                self.settling.remove(tag)
            ends = {GoalReason.NONE: GoalState.SUCCEEDED, GoalReason.CANCELLED: GoalState.CANCELLED}
            state = ends.get(reason, GoalState.FAILED)
            self._put(tag, replace(self.reports[tag], state=state, reason=reason, message=message))

    def end_all(self, reason: GoalReason, message: str) -> None:
        """End every goal that is under way."""
        for tag in list(self._underway):
            self.end(tag, reason, message)

    def run_out(self, tag: str, now: float) -> None:
        """Note that the goal's last trajectory is over."""
        if tag in self._underway:
            self._underway[tag] = _Underway(self._underway[tag].joints, now + SETTLING_TIME)
            self.settling.append(tag)
            self._put(tag, replace(self.reports[tag], state=GoalState.SETTLING))

    def settle(self, state: State, goal: Array, correcting: bool) -> None:
        """End the goals whose joints have come to rest at `goal`, or have had their time.

        Args:
            state: a fresh reading.
            goal: the command for every joint.
            correcting: whether the feed-forward is still bringing a joint nearer.
        """
        for tag in self.settling[:]:
            entry = self._underway[tag]
            if state.time < entry.looked_at + _STILL_TIME:
                continue
            before, entry.seen, entry.looked_at = entry.seen, state.position, state.time
            moved = np.abs(state.position - (goal if before is None else before)) > self._still
            at_rest = not (correcting or moved[entry.joints].any())
            if at_rest or state.time >= entry.deadline:
                miss = self._miss(entry, state.position, goal)
                if not miss:
                    self.end(tag)
                elif state.time >= entry.deadline:
                    self.end(tag, GoalReason.NOT_ARRIVED, miss)
                    _log.warning("%s", miss)

    def hand_on(self, joints: NDArray[np.intp], state: State | None, goal: Array, to: str) -> None:
        """Judge at once the goals that are settling on joints which the goal `to` now takes."""
        for tag in self.settling[:]:
            entry = self._underway[tag]
            if tag != to and entry.joints[joints].any():
                if state and not self._miss(entry, state.position, goal):
                    self.end(tag)
                else:
                    self.end(tag, GoalReason.REPLACED, f"replaced by {GoalKind.of(to).description}")

    def _miss(self, entry: _Underway, position: Array, goal: Array) -> str:
        errors = np.where(entry.joints & ~self.excused, np.abs(position - goal), 0.0)
        worst = int(np.argmax(errors / self._tolerance))
        if errors[worst] <= self._tolerance[worst]:
            return ""
        joint = self._robot.actuated[worst]
        unit = "m" if joint.type == "prismatic" else "rad"
        return (
            f"{joint.name} stopped {errors[worst]:.3f} {unit} from its goal: it is blocked or "
            f"overloaded (the profile's goal_tolerance allows {self._tolerance[worst]:g} {unit})"
        )

    def _put(self, tag: str, report: GoalReport) -> None:
        reports = {other: old for other, old in self.reports.items() if other != tag}
        reports[tag] = report
        ended = [other for other in reports if other not in self._underway]
        for other in set(ended).difference(most_wanted(ended, _REMEMBERED)):
            del reports[other]
        self.reports = reports
