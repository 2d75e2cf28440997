"""Runs a trajectory exactly as it is given, and records how the joints answer it."""

from typing import NamedTuple

import numpy as np

from legkin_ros.control.goals import GoalError, GoalReason
from legkin_ros.control.link import Job, LoopLink
from legkin_ros.control.plant import State
from legkin_ros.jobs.goal import Goal, arrival, claim, hand_over
from legkin_ros.model.transforms import Array
from legkin_ros.motion.trajectory import Trajectory

_NOTICE = 0.2  # s: the start is stamped this far ahead, so that it is known to the cycle


class Response(NamedTuple):
    """Every reading that was made during a sweep.

    Attributes:
        times: (readings,), in seconds from the trajectory's start, without any stall of the host.
        positions: (readings, joints), of all the robot's joints, in rad or m.
    """

    times: Array
    positions: Array


def sweep(link: LoopLink, goal: Goal, trajectory: Trajectory) -> Job[Response]:
    """Follow `trajectory` on the loop behind `link`, as the job of `goal`.

    Its corners are not rounded, and it is not checked for collisions. The joints need not arrive:
    how far they fall short is what a calibration measures.

    Raises:
        GoalError: if it is refused, or cut short.
    """
    status = yield from claim(link, goal, [link.robot.index(n) for n in trajectory.joint_names])
    start, rows = status.time + _NOTICE, list[list[float]]()

    def note(state: State) -> None:
        delay = report.delay if (report := link.goals.get(goal.tag)) else 0.0
        rows.append([state.time - start - delay, *state.position.tolist()])

    goal.duration = _NOTICE + trajectory.duration
    link.listeners.append(note)
    try:
        yield from hand_over(link, goal, trajectory, start)
        yield from arrival(link, goal, goal.duration)
    except GoalError as error:
        if error.reason is not GoalReason.NOT_ARRIVED:
            raise
    finally:
        link.listeners.remove(note)
    table = np.reshape(rows, (-1, 1 + len(link.robot.actuated)))
    return Response(table[:, 0], table[:, 1:])
