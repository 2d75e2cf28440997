"""From wherever a pen arm is, moving or not, to rest with its pen up."""

import numpy as np

from legkin_ros.drawing.arm import PenArm
from legkin_ros.drawing.clearance import off_the_paper
from legkin_ros.drawing.speeds import joint_limits
from legkin_ros.model.transforms import Array
from legkin_ros.motion.rest import brake_time, stopping_point
from legkin_ros.motion.timing import rest_to_rest
from legkin_ros.motion.trajectory import QUINTIC_PEAK, Trajectory

_LEAST_TRAVEL = 0.3  # s


def resting_pose(arm: PenArm, position: Array, velocity: Array) -> Array:
    """Where all the robot's joints end up if they brake now and the pen of `arm` is lifted.

    `position` and `velocity` are their present command, in rad or m and per second.
    """
    q = stopping_point(arm.robot, position, velocity)
    if arm.lift:
        q[arm.indices[-1]] = arm.lift.up
    elif steps := off_the_paper(arm, q[arm.indices]):
        q[arm.indices] = steps[-1]
    return q


def lead_in(
    arm: PenArm, position: Array, velocity: Array, goal: Array | None = None, hold: float = 0.01
) -> Trajectory:
    """Brake, lift the pen, travel to `goal` if there is one, and stay for `hold` seconds.

    `goal` has all the robot's joints. The rest is as for `resting_pose`.
    """
    lifted = resting_pose(arm, position, velocity)
    goal = lifted if goal is None else goal
    q = np.array([stopping_point(arm.robot, position, velocity), lifted, goal, goal])
    q = q[:, arm.indices]
    way = arm.chain.fk(np.linspace(q[1], q[2], 21)[:, : len(arm.home)])[:, :3, 3]
    pen = 20 * np.linalg.norm(np.diff(way, axis=0), axis=1).max()  # as if all at its fastest
    travel = max(pen / arm.paper.travel_speed, _LEAST_TRAVEL)
    least = [arm.lifting.seconds if arm.lifts else 0.01, QUINTIC_PEAK * travel, hold]
    lead = brake_time(arm.robot, velocity)
    return rest_to_rest(arm.joint_names, q, joint_limits(arm), lead, least)
