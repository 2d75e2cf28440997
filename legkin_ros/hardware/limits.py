"""The last line before the wire: no goal beyond a limit, whatever the follower hands over."""

import math

import numpy as np

from legkin_ros.control.faults import Fault, FaultKind
from legkin_ros.control.plant import Command
from legkin_ros.errors import JobError
from legkin_ros.model.parts import Servo
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

# After a short stall the goals go on from where they were, instead of leaping to catch up.
_LONGEST_STEP = 0.05  # s
_EASING = 0.5  # s
_ANY_EFFORT = 1e6  # for a joint with no limit: more than any frame can carry


class RefusedCommandError(JobError):
    """A command that must not reach the servos."""

    def __init__(self, joint: str, message: str) -> None:
        super().__init__(message)
        self.fault = Fault(FaultKind.BAD_COMMAND, joint, message)


class GoalLimiter:
    """The joints' limits, for one spell of being enabled.

    A joint that starts a little past a limit is eased in, where clipping would make it jump.

    Args:
        start: the goals that the servos have at the time `now`, in seconds.
        period: seconds from one command to the next.
        longest_stall: seconds between two commands, after which goals must be about where they
            were: within `max_jump`, for each joint.
        limits: the lower and upper ones, in place of the robot's.
    """

    def __init__(
        self,
        robot: Robot,
        start: Array,
        now: float,
        period: float,
        longest_stall: float,
        max_jump: Array,
        limits: tuple[Array, Array] | None = None,
    ) -> None:
        self._robot = robot
        self._lower, self._upper = limits or (robot.lower, robot.upper)
        self._longest_stall, self._max_jump = max(longest_stall, 2 * period), max_jump
        self._goal, self._time = start, now
        self._overtravel = start - np.clip(start, self._lower, self._upper)
        self._eased_at = now + _EASING
        self._longest = max(_LONGEST_STEP, 2 * period)
        self._max_speed = robot.max_speed
        self._paced = start  # follows the goals within the speed limits
        leads = [
            _lead(robot.servos[n], v)
            for n, v in zip(robot.joint_names, robot.max_speed, strict=True)
        ]
        self._leads = np.array(leads) if any(leads) else None
        self._most_effort = np.minimum(robot.max_effort, _ANY_EFFORT)
        self._least_effort = -self._most_effort

    def limit(self, command: Command, now: float) -> tuple[list[float], list[float], list[float]]:
        """The positions, speeds and efforts to send for `command`, at the time `now`.

        Raises:
            RefusedCommandError: if anything in the command is not finite, or if a joint's
                trajectory ran on during a long stall.
        """
        robot, before = self._robot, self._goal
        rows = np.array((command.position, command.velocity, command.effort))
        if not np.isfinite(rows).all():
            joint = robot.joint_names[int(np.argmin(np.isfinite(rows).all(axis=0)))]
            raise RefusedCommandError(joint, f"the command for {joint} is not a finite number")
        elapsed = now - self._time
        if elapsed > self._longest_stall and (far := abs(rows[0] - before) > self._max_jump).any():
            joint = robot.joint_names[int(far.argmax())]
            raise RefusedCommandError(
                joint,
                f"{joint} would have to leap to its goal: the computer stalled for {elapsed:.1f} s",
            )
        step = self._max_speed * min(elapsed, self._longest)
        goal = np.minimum(np.maximum(rows[0], self._lower), self._upper)
        if now < self._eased_at:
            goal += self._overtravel * (self._eased_at - now) / _EASING
            goal = np.clip(goal, np.minimum(self._lower, before), np.maximum(self._upper, before))
        paced = self._paced = np.minimum(np.maximum(goal, self._paced - step), self._paced + step)
        self._goal, self._time = paced, now
        if self._leads is not None:
            self._goal = np.minimum(np.maximum(goal, paced - self._leads), paced + self._leads)
        speed = np.minimum(np.maximum(rows[1], -self._max_speed), self._max_speed)
        effort = np.minimum(np.maximum(rows[2], self._least_effort), self._most_effort)
        return self._goal.tolist(), speed.tolist(), effort.tolist()


def _lead(servo: Servo, max_speed: float) -> float:
    """How far a real position servo's goal is ahead of its joint at the joint's top speed."""
    if servo.input == "impedance" or math.isinf(servo.no_load_speed):
        return 0.0
    return max_speed * (servo.lag or servo.delay + servo.kd / servo.kp) + servo.play
