"""Gripping: the jaws move with a bounded effort, and what stops them is a grasp and no fault."""

import math
from typing import NamedTuple

import numpy as np

from legkin_ros.control.admission import EASED
from legkin_ros.control.caution import joint_units
from legkin_ros.control.goals import GoalError, GoalReason
from legkin_ros.control.link import ControlLoop, Job
from legkin_ros.errors import LegkinError, UnknownNameError
from legkin_ros.jobs.goal import Goal, arrival, check_not_voided, claim, hand_over, usable_status
from legkin_ros.model.parts import Gripper
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.rest import brake_time, stopping_point
from legkin_ros.motion.timing import MotionLimits, rest_to_rest
from legkin_ros.motion.trajectory import Trajectory

_SPEED, _LEAST_TIME = 2.0, 0.6  # rad/s at the peak, and s
_SQUEEZE_TIME = 0.3  # s
_THINNEST = 0.02  # of the jaws' travel
_WATCH_TIME, _CREEP = 0.25, 0.001  # s, in which jaws that are not blocked gain this much of it


class Grasp(NamedTuple):
    """How the jaws ended.

    Attributes:
        position: of the gripper's joint as measured, in rad or m.
        effort: as measured, in N·m or N; NaN if the servo does not say.
        holding: whether something stopped them short; None if the servo gives no feedback.
    """

    position: float
    effort: float
    holding: bool | None


def find_gripper(robot: Robot, name: str | None = None) -> Gripper:
    """The gripper of `robot` whose joint or tip has this `name`, or else its only one."""
    if not robot.grippers:
        raise LegkinError(f"{robot.name} has no gripper; name one in its profile, under `gripper`")
    known = {key: each for each in robot.grippers for key in (each.joint, each.tip)}
    if name and name not in known:
        raise UnknownNameError("gripper", name, robot.name, list(known))
    if not name and len(robot.grippers) > 1:
        joints = ", ".join(each.joint for each in robot.grippers)
        raise LegkinError(f"{robot.name} has several grippers; name one of {joints}")
    return known[name] if name else robot.grippers[0]


def least_gap(robot: Robot, gripper: Gripper) -> float:
    """How far short of their goal, in rad or m, the jaws of `gripper` stop if they hold something.

    Less than that may be down to the servo of `robot` alone.
    """
    return _THINNEST * abs(gripper.open - gripper.closed) + robot.servos[gripper.joint].play


class Jaws:
    """The jobs of one gripper on `loop`. `gripper` is its joint or its tip, if there are several.

    Each job takes a goal of the kind GRIP, and sets its `holding`. The jaws' way is not checked for
    collisions, since touching is what they are for.
    """

    def __init__(self, loop: ControlLoop, gripper: str | None = None) -> None:
        self._loop, self.gripper = loop, find_gripper(loop.robot, gripper)
        self._index = loop.robot.index(self.gripper.joint)

    def grip(self, goal: Goal, effort: float | None = None) -> Job[Grasp]:
        """Close on whatever is between the jaws. `effort` is as for `move`."""
        return self.move(goal, self.gripper.closed, effort)

    def release(self, goal: Goal) -> Job[Grasp]:
        """Open the jaws. It fails if something keeps them from opening."""
        joint, opened = self.gripper.joint, self.gripper.open
        grasp = yield from self.move(goal, opened)
        if grasp.holding:
            goal.holding = False
            where = f"{joint} stopped at {grasp.position:.3f}, short of {opened:.3f}"
            raise GoalError(GoalReason.NOT_ARRIVED, f"{where}: something blocks the jaws")
        return grasp

    def move(self, goal: Goal, position: float, effort: float | None = None) -> Job[Grasp]:
        """Move the jaws, and keep pressing on anything that stops them.

        Args:
            goal: of this job.
            position: of the gripper's joint, in rad or m.
            effort: the most, in N·m or N, up to the joint's limit; None or 0 for the profile's.
        """
        loop, j = self._loop, self._index
        position, effort = self._checked_position(position), self._checked_effort(effort)
        status = yield from claim(loop, goal, [j])
        loop.limit_effort(j, effort)
        yield from self._run(goal, self._stroke(status.position, status.velocity, position))
        grasp = self._grasp(position)
        # A soft servo gives only its stiffness times the gap, which may be next to nothing.
        gap = position - grasp.position
        if grasp.holding and (lacking := effort - loop.servos[j].kp * abs(gap)) > 0:
            yield from self._run(goal, self._press(position, math.copysign(lacking, gap)))
            grasp = self._grasp(position)
            if not grasp.holding or (position - grasp.position) * gap < 0:  # it was only friction
                yield from self._run(goal, self._press(position, 0.0))
                grasp = self._grasp(position)._replace(holding=False)
        # Closed jaws may be pressing on each other, or on something too thin to be noticed.
        closed = position == self._checked_position(self.gripper.closed)
        if not (grasp.holding or closed):
            loop.limit_effort(j, None)
        goal.holding = grasp.holding
        return grasp

    def _run(self, goal: Goal, trajectory: Trajectory) -> Job[None]:
        loop = self._loop
        goal.duration += trajectory.duration
        yield from hand_over(loop, goal, trajectory)
        try:
            yield from arrival(loop, goal, trajectory.duration)
            while (yield from self._catching_up(goal)):
                if goal.cancel_requested:
                    raise GoalError(GoalReason.CANCELLED, "cancelled")
        except GoalError as error:
            if error.reason is GoalReason.CANCELLED and (yield from self._catching_up(goal)):
                yield from self._stay(Goal(goal.kind, requested=goal.requested))
            raise

    def _stay(self, goal: Goal) -> Job[None]:
        """Bring the command back to jaws that have fallen behind it."""
        loop, status = self._loop, self._loop.status
        here = self._checked_position(self._grasp(status.position[self._index]).position)
        back = self._stroke(status.position, status.velocity, here)
        yield from hand_over(loop, goal, back)
        yield from arrival(loop, goal, back.duration)

    def _catching_up(self, goal: Goal) -> Job[bool]:
        """Whether the jaws are short of their command only because a low effort makes them slow."""
        loop, j = self._loop, self._index
        command, end = float(loop.status.position[j]), loop.status.time + _WATCH_TIME
        if not (before := self._grasp(command)).holding:
            return False
        while (status := usable_status(loop)).time < end:
            check_not_voided(status, goal.requested)
            if status.tags[j] != goal.tag:
                raise GoalError(GoalReason.REPLACED, "replaced by another motion of the jaws")
            yield
        after, travel = self._grasp(command), abs(self.gripper.open - self.gripper.closed)
        gain = abs(before.position - command) - abs(after.position - command)
        return bool(after.holding) and gain > _CREEP * travel

    def _stroke(self, q: Array, velocity: Array, position: float) -> Trajectory:
        robot, j = self._loop.robot, self._index
        own = np.where(np.arange(len(q)) == j, velocity, 0.0)
        poses = np.array([[stopping_point(robot, q, own)[j]], [position]])
        limits = MotionLimits.of(robot, [j]).capped(_SPEED * joint_units(robot)[j])
        lead = brake_time(robot, own)
        return rest_to_rest([self.gripper.joint], poses, limits, lead, _LEAST_TIME)

    def _press(self, position: float, effort: float) -> Trajectory:
        times, q = np.array([_SQUEEZE_TIME]), np.array([[position]])
        return Trajectory((self.gripper.joint,), times, q, efforts=np.array([[effort]]))

    def _grasp(self, position: float) -> Grasp:
        loop, j = self._loop, self._index
        if loop.state is None or not loop.status.has_feedback:
            return Grasp(position, math.nan, None)
        measured = float(loop.state.position[j])
        holding = abs(measured - position) > least_gap(loop.robot, self.gripper)
        return Grasp(measured, float(loop.state.effort[j]), holding)

    def _checked_position(self, position: float) -> float:
        """A servo's own limits may be narrower than the jaws' travel, which is then cut to them."""
        robot, ends = self._loop.robot, (self.gripper.open, self.gripper.closed)
        joint = robot.actuated[self._index]
        within = min(max(position, joint.lower), joint.upper)
        eased = abs(position - within) <= EASED * joint_units(robot)[self._index]
        if not (eased or min(ends) <= position <= max(ends)):
            raise LegkinError(
                f"{joint.name} cannot go to {position:.4g}; its limits are "
                f"{joint.lower:.4g} to {joint.upper:.4g}"
            )
        return within

    def _checked_effort(self, effort: float | None) -> float:
        joint = self._loop.robot.actuated[self._index]
        effort = effort or self.gripper.effort
        # Jaws that their own friction stops would seem to hold something.
        friction = joint.friction + self._loop.servos[self._index].friction
        if not friction < effort < math.inf:
            unit = "N" if joint.type == "prismatic" else "N·m"
            raise LegkinError(
                f"the effort must be finite, and more than the {friction:.3g} {unit} of friction "
                f"in {joint.name}, not {effort:g}"
            )
        return min(effort, joint.effort)
