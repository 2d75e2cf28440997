"""From wherever a pen arm is, moving or not, to rest with its pen up."""

import numpy as np

from legkin_ros.drawing.arm import PenArm
from legkin_ros.model.transforms import Array
from legkin_ros.motion.rest import BRAKE_TIME, stopping_point
from legkin_ros.motion.trajectory import Trajectory

_QUINTIC_PEAK = 1.875  # peak over mean speed, from rest to rest
_LEAST_TRAVEL = 0.3  # s


def resting_pose(arm: PenArm, position: Array, velocity: Array) -> Array:
    """Where all the robot's joints end up if they brake now and the pen is lifted."""
    q = stopping_point(arm.robot, position, velocity)
    if arm.lift:
        q[arm.indices[-1]] = arm.lift.up
    return q


def lead_in(
    arm: PenArm, position: Array, velocity: Array, goal: Array | None = None, hold: float = 0.01
) -> Trajectory:
    """Brake, lift the pen, travel to `goal` if there is one, and stay for `hold` seconds."""
    lifted = resting_pose(arm, position, velocity)
    goal = lifted if goal is None else goal
    q = np.array([stopping_point(arm.robot, position, velocity), lifted, goal, goal])
    q = q[:, arm.indices]
    steps = np.abs(np.diff(q, axis=0))
    at_limit = (steps / arm.robot.max_speed[arm.indices]).max(axis=1)
    way = arm.chain.fk(np.linspace(q[1], q[2], 21)[:, : len(arm.home)])[:, :3, 3]
    pen = 20 * np.linalg.norm(np.diff(way, axis=0), axis=1).max()  # as if all at its fastest
    travel = max(pen / arm.paper.travel_speed, _LEAST_TRAVEL)
    wished = np.array([arm.lift.seconds if arm.lift else 0.01, _QUINTIC_PEAK * travel, hold])
    times = np.cumsum([BRAKE_TIME, *np.maximum(wished, _QUINTIC_PEAK * at_limit)])
    return Trajectory(arm.joint_names, times, q, np.zeros_like(q), np.zeros_like(q))
