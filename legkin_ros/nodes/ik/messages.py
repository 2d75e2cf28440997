"""Between the ik node's messages and the library's values."""

from array import array
from collections.abc import Iterable

import numpy as np

from legkin_ros.motion.solver import Solution
from legkin_ros.motion.targets import Target, pose_from
from legkin_ros.msg import Target as TargetMessage
from legkin_ros.srv import Move, SolveIk


def targets_from(messages: Iterable[TargetMessage]) -> list[Target]:
    targets = []
    for message in messages:
        point = message.position
        position = (point.x, point.y, point.z)
        if message.orientation:
            turn = message.orientation[0]
            goal = pose_from(position, (turn.x, turn.y, turn.z, turn.w))
        else:
            goal = np.array(position)
        targets.append(Target(message.tip, goal))
    return targets


def fill_solution(response: SolveIk.Response | Move.Response, solution: Solution) -> None:
    response.status, response.message = int(solution.status), solution.message
    response.solution.name = list(solution.joint_names)
    response.solution.position = array("d", solution.q)
    response.errors = array("d", solution.errors)
    response.angle_errors = array("d", solution.angle_errors)
