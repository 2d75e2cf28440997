"""An outsider's trajectory, watched against the tolerances that came with it."""

from typing import NamedTuple

import numpy as np

from legkin_ros.control.goal_table import SETTLING_TIME, goal_tolerance
from legkin_ros.control.goals import GoalError, GoalReason, GoalState
from legkin_ros.control.link import Job, LoopLink
from legkin_ros.control.track import FADE_TIME
from legkin_ros.jobs.goal import Goal, claim, hand_over, latest_report, usable_status
from legkin_ros.model.transforms import Array
from legkin_ros.motion.trajectory import Trajectory

_IN_TRANSIT = 0.5  # s that a trajectory which is stamped now may have been on its way


class Tolerances(NamedTuple):
    """How far the readings may be from the command.

    Attributes:
        path: on the way: a row of positions and one of speeds over all the robot's joints, in SI
            units. NaN and infinity both mean that there is no limit.
        goal: the same at the end, but a position of NaN stands for the profile's `goal_tolerance`.
        time: s after the last point in which `goal` must be met; 0 for `SETTLING_TIME`.
    """

    path: Array
    goal: Array
    time: float = 0.0


def follow_within(
    link: LoopLink, goal: Goal, trajectory: Trajectory, start: float | None, tolerances: Tolerances
) -> Job[None]:
    """The job of following `trajectory` as it is, with no check for collisions.

    Args:
        link: to the loop, with its readings.
        goal: of this job.
        trajectory: for some or all of the joints.
        start: in seconds on the loop's clock, or None for now. If that has passed, it starts now,
            and no part is skipped: the sender's clock may simply be behind.
        tolerances: to watch. A joint that leaves those of the path brakes the motion.

    Raises:
        GoalError: if it is refused or cut short, or a tolerance is not met.
    """
    joints = [link.robot.index(name) for name in trajectory.joint_names]
    now = (yield from claim(link, goal, joints)).time
    if start is not None and start < now:
        if len(trajectory.times) and (ago := now - start - trajectory.duration) > _IN_TRANSIT:
            raise GoalError(GoalReason.LATE, f"by its stamp it ended {ago:.3f} s ago")
        start = None
    yield from hand_over(link, goal, trajectory, start)
    yield from _watch_path(link, goal, joints, start or now, tolerances.path)
    yield from _watch_arrival(link, goal, joints, tolerances)


def _watch_path(
    link: LoopLink, goal: Goal, joints: list[int], start: float, tolerance: Array
) -> Job[None]:
    while (yield from latest_report(link, goal)).state is GoalState.RUNNING:
        if link.status.time >= start and (miss := _miss(link, joints, tolerance)):
            link.cancel(goal.tag)
            raise GoalError(GoalReason.OFF_PATH, f"on the way, {miss}")
        if goal.cancel_requested:
            link.cancel(goal.tag)
        yield


def _watch_arrival(
    link: LoopLink, goal: Goal, joints: list[int], tolerances: Tolerances
) -> Job[None]:
    goal.state = GoalState.SETTLING
    tolerance, is_stated = tolerances.goal.copy(), np.isfinite(tolerances.goal).any()
    tolerance[0] = np.where(np.isnan(tolerance[0]), goal_tolerance(link.robot), tolerance[0])
    deadline = link.status.time - FADE_TIME + (tolerances.time or SETTLING_TIME)
    while True:
        status = usable_status(link)
        report, is_late = status.goals.get(goal.tag), status.time >= deadline
        # The loop judges by the profile's tolerance, which the sender's replaces.
        if report and report.cut_short and report.reason is not GoalReason.NOT_ARRIVED:
            raise GoalError(report.reason, report.message)
        if any(status.tags[joint] != goal.tag for joint in joints):
            raise GoalError(GoalReason.REPLACED, "replaced by another trajectory")
        miss = _miss(link, joints, tolerance)
        if not miss and (is_stated or is_late or not report or report.state.done):
            return
        if goal.cancel_requested:
            raise GoalError(GoalReason.CANCELLED, "cancelled")
        if is_late:
            raise GoalError(GoalReason.NOT_ARRIVED, f"at the end, {miss}")
        yield


def _miss(link: LoopLink, joints: list[int], tolerance: Array) -> str:
    status, state = link.status, link.state
    if state is None:
        return "the servos give no reading"
    errors = np.abs([status.position - state.position, status.velocity - state.velocity])
    for row, column in np.argwhere(errors[:, joints] > tolerance[:, joints]):
        joint = joints[column]
        return (
            f"the {('position', 'speed')[row]} of {link.robot.joint_names[joint]} is off by "
            f"{errors[row, joint]:.4f}, and its tolerance is {tolerance[row, joint]:g}"
        )
    return ""
