"""Between the ik node's messages and the library's values."""

import math
from array import array
from collections.abc import Iterable, Sequence

import numpy as np
from geometry_msgs.msg import Vector3

from legkin_ros.errors import LegkinError
from legkin_ros.motion.solver import Solution
from legkin_ros.motion.targets import Target, pose_from, spell
from legkin_ros.msg import Target as TargetMessage
from legkin_ros.srv import Move, SolveIk


def targets_from(messages: Iterable[TargetMessage]) -> list[Target]:
    """The targets that these `messages` ask for. Raises LegkinError for one that makes no sense."""
    targets = []
    for message in messages:
        point = message.position
        position = (point.x, point.y, point.z)
        if message.orientation:
            turn = message.orientation[0]
            goal = pose_from(position, (turn.x, turn.y, turn.z, turn.w))
        else:
            goal = np.array(position)
        if message.direction or message.pitch or message.axis:
            direction, axis = (
                _vector(message.direction, "direction"),
                _vector(message.axis, "axis"),
            )
            pitch = message.pitch[0] if message.pitch else None
            if pitch is not None and not abs(pitch) <= math.tau:
                raise LegkinError(f"a pitch must be within a turn, in radians, not {pitch:g}")
            targets.append(Target.of(goal, message.tip, direction, pitch, axis))
        else:
            targets.append(Target(message.tip, goal))
    return targets


def _vector(optional: Sequence[Vector3], what: str) -> tuple[float, float, float] | None:
    if not optional:
        return None
    vector = optional[0].x, optional[0].y, optional[0].z
    if not 1e-100 < math.hypot(*vector) < 1e100:
        raise LegkinError(f"the {what} {spell(vector)} needs a finite length that is not zero")
    return vector


def fill_solution(response: SolveIk.Response | Move.Response, solution: Solution) -> None:
    """Copy `solution` into a service's `response`."""
    response.status, response.message = int(solution.status), solution.message
    response.solution.name = list(solution.joint_names)
    response.solution.position = array("d", solution.q)
    response.errors = array("d", solution.errors)
    response.angle_errors = array("d", solution.angle_errors)
