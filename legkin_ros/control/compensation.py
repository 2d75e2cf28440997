"""Feed-forward: the servo goals that make a joint really be where its trajectory says."""

from collections.abc import Callable

import numpy as np

from legkin_ros.control.plant import Command, State
from legkin_ros.model.parts import Servo
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

# Joint efforts for a position, velocity and acceleration: the limbs alone, with joint damping.
Dynamics = Callable[[Array, Array, Array], Array]

_SERVO_CYCLE = 0.002  # s: a servo is a sampled loop too, and a simulated one runs at this rate


def lead(period: float, feed_forward: bool) -> float:
    """How far ahead of the present each goal is taken from its trajectory."""
    if not feed_forward:
        return period  # where it should be by the next cycle, as joint_trajectory_controller does
    # A goal is held for a period: this is its mean age at the moments when the servo looks at it.
    return max(period - _SERVO_CYCLE, 0.0) / 2


class Compensation:
    """Gravity and contact effort always; with `feed_forward`, servo lag and inertia too."""

    def __init__(
        self,
        robot: Robot,
        servos: tuple[Servo, ...],
        period: float,
        dynamics: Dynamics,
        feed_forward: bool,
    ) -> None:
        self._robot = robot
        self._dynamics = dynamics
        self._feed_forward = feed_forward
        self._still = np.zeros(len(servos))
        self._least_effort = -robot.max_effort
        self.lead = lead(period, feed_forward)
        self._direct = np.array([servo.input == "impedance" for servo in servos], dtype=float)
        self._all_direct = bool(self._direct.all())
        self._needs_dynamics = any(servo.input != "black_box" for servo in servos)
        # The others can only be given effort and speed by moving their position goal.
        self._compliance = np.array([1 / s.kp if s.input == "position" else 0.0 for s in servos])
        self._lag = np.array([_lag(servo) for servo in servos])

    @property
    def settled(self) -> bool:
        """Whether the same knot would give the same command again, so that it may be reused."""
        return True

    @property
    def correcting(self) -> bool:
        """Whether the correction from readings is still bringing a joint to its place."""
        return False

    def reset(self) -> None:
        """Forget what was learnt from readings. Call it when the robot is enabled or stopped."""

    def command(self, knot: Array, state: State | None = None) -> Command:
        """The goals for one cycle.

        Args:
            knot: rows of position, velocity, acceleration and contact effort, `lead` s from now.
            state: the latest reading, if there is one.
        """
        position, velocity, acceleration, effort = knot[0], knot[1], knot[2], knot[3]
        if not self._feed_forward:
            velocity = acceleration = self._still
        if self._needs_dynamics:
            effort = effort + self._dynamics(position, velocity, acceleration)
        effort = np.minimum(np.maximum(effort, self._least_effort), self._robot.max_effort)
        if self._all_direct:
            return Command(position, velocity, effort)
        goal = position + self._lag * velocity + self._compliance * effort
        goal = np.minimum(np.maximum(goal, self._robot.lower), self._robot.upper)
        return Command(goal, velocity * self._direct, effort * self._direct)


def _lag(servo: Servo) -> float:
    if servo.input == "position":
        return servo.kd / servo.kp
    return servo.lag if servo.input == "black_box" else 0.0
