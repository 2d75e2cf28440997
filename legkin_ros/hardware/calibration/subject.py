"""The robot that is being measured, as the calibrations that move it see it."""

from dataclasses import replace
from typing import Protocol

from legkin_ros.control.link import ControlLoop
from legkin_ros.jobs.goal import Goal
from legkin_ros.model.robot import Robot
from legkin_ros.motion.planner import JointGoal
from legkin_ros.motion.trajectory import Trajectory


class Subject(Protocol):
    """These members of a `Connection`, which is enabled and at home."""

    @property
    def loop(self) -> ControlLoop:
        """The control loop."""

    @property
    def robot(self) -> Robot:
        """The model, with the limits that hold on these servos."""

    @property
    def has_feedback(self) -> bool: ...

    def sweep(self, trajectory: Trajectory) -> Goal:
        """Follow `trajectory` as it is. The goal's `result` is the `Response`."""

    def move_joints(self, q: JointGoal, duration: float | None = None) -> Goal:
        """Move to `q`, in rad or m, in `duration` seconds."""

    def sleep(self, seconds: float) -> None:
        """Let so many `seconds` pass."""


def uncorrected(robot: Robot) -> Robot:
    """`robot` without the correction from readings, which would hide sag and lag."""
    return replace(robot, servos={n: replace(s, correction=0.0) for n, s in robot.servos.items()})
