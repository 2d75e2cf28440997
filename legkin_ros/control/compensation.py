"""Feed-forward: the servo goals that make a joint really be where its trajectory says."""

from collections.abc import Callable

import numpy as np

from legkin_ros.control.correction import Correction
from legkin_ros.control.plant import Command, State
from legkin_ros.model.parts import Servo
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

# Joint efforts for a position, velocity and acceleration: the limbs alone, with joint damping.
Dynamics = Callable[[Array, Array, Array], Array]

_SERVO_CYCLE = 0.002  # s: a servo is a sampled loop too, and a simulated one runs at this rate
_REVERSAL = 0.005  # of the motion that a servo loses at a reversal: the travel that counts as one
_TAKE_UP = 0.05  # of the play: a spring stretched by this much has taken all of it up


def lead(period: float, feed_forward: bool) -> float:
    """How many seconds ahead of the present each goal is taken from its trajectory.

    Args:
        period: seconds from one command to the next.
        feed_forward: whether lag is compensated.
    """
    if not feed_forward:
        return period  # where it should be by the next cycle, as joint_trajectory_controller does
    # A goal is held for a period: this is its mean age at the moments when the servo looks at it.
    return max(period - _SERVO_CYCLE, 0.0) / 2


class Compensation:
    """Turns a trajectory's samples into the goals that its servos need.

    Gravity, contact effort, backlash and friction are always compensated, as far as the servos are
    known, and those that have a `correction` are corrected from their readings.

    Args:
        robot: whose limits the goals keep to.
        servos: what is known of each joint's servo, in the order of `Robot.joint_names`.
        period: seconds from one command to the next.
        dynamics: the robot's inverse dynamics.
        feed_forward: whether to compensate servo lag and inertia too.

    Attributes:
        lead: seconds ahead of the present at which `command` wants the trajectory sampled.
    """

    def __init__(
        self,
        robot: Robot,
        servos: tuple[Servo, ...],
        period: float,
        dynamics: Dynamics,
        feed_forward: bool,
    ) -> None:
        self.lead = lead(period, feed_forward)
        self._robot = robot
        self._period = period
        self._dynamics = dynamics
        self._feed_forward = feed_forward
        self._still = np.zeros(len(servos))
        self._least_effort, self._most_effort = -robot.max_effort, robot.max_effort
        self._ideal = all(servo.ideal for servo in servos)
        self._direct = np.array([servo.input == "impedance" for servo in servos], dtype=float)
        self._plain = self._ideal and bool(self._direct.all())
        self._needs_dynamics = any(servo.input != "black_box" for servo in servos)
        # A position servo can only be given effort and speed by moving its goal.
        self._compliance = np.array([1 / s.kp if s.input == "position" else 0.0 for s in servos])
        pairs = list(zip(servos, robot.actuated, strict=True))
        self._late, self._trail, self._bend = np.array([_lags(s, j.damping) for s, j in pairs]).T
        self._armature = np.array([servo.armature for servo in servos])
        self._friction = np.array([0.0 if s.ideal else s.friction + j.friction for s, j in pairs])
        self._hidden = np.array([servo.input == "black_box" for servo in servos])
        play = np.array([servo.play for servo in servos])
        lost = play + 2 * self._friction / [servo.kp for servo in servos]
        # A black box is given no effort, so what friction loses at a reversal counts as play.
        self._half_play = np.where(self._hidden, lost, play) / 2
        self._reversal = np.maximum(_REVERSAL * lost, 1e-9)
        self._take_up = np.maximum(_TAKE_UP * 2 * self._half_play, 1e-9)
        self._correction = Correction(robot, servos, self._late + self._trail)
        self.reset()

    @property
    def settled(self) -> bool:
        """Whether a knot at rest would give the same command again, so that it may be reused."""
        return not self._correction.active

    @property
    def correcting(self) -> bool:
        """Whether the correction from readings is still bringing a joint to its place."""
        return self._correction.working

    def reset(self) -> None:
        """Forget what was learnt from readings. Call it when the robot is enabled or stopped."""
        self._direction = self._still  # from -1 to 1: the way that each joint last went
        self._correction.reset()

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
        if not self._ideal:
            # Looking ahead through braking would take every stop for a reversal.
            coming = knot[1] + self._late * acceleration * (acceleration * velocity > 0)
            turned = self._direction + coming * self._period / self._reversal
            self._direction = np.minimum(np.maximum(turned, -1.0), 1.0)
            effort = effort + self._armature * acceleration + self._friction * self._direction
        effort = np.minimum(np.maximum(effort, self._least_effort), self._most_effort)
        if self._plain:
            return Command(position, velocity, effort)
        goal = position + self._trail * velocity + self._compliance * effort
        if not self._ideal:
            goal += self._late * velocity + self._bend * acceleration
            goal += self._play(effort, knot[1]) + self._corrected(knot, state)
            velocity = velocity + self._late * acceleration
        goal = np.minimum(np.maximum(goal, self._robot.lower), self._robot.upper)
        return Command(goal, velocity * self._direct, effort * self._direct)

    def _play(self, effort: Array, velocity: Array) -> Array:
        """Half the play, on the side where the gears' teeth have to push."""
        stretch = self._compliance * effort + self._trail * velocity
        side = np.minimum(np.maximum(stretch / self._take_up, -1.0), 1.0)
        # With no load known, or none there, the teeth stay on the side that they last pushed.
        side = np.where(self._hidden, 0.0, side)
        return self._half_play * (side + (1 - np.abs(side)) * self._direction)

    def _corrected(self, knot: Array, state: State | None) -> Array:
        if state is not None and self._correction.active:
            wanted = knot[0] - self.lead * knot[1]
            self._correction.update(state.time, wanted, knot[1], state.position)
        return self._correction.offset


def _lags(servo: Servo, damping: float) -> tuple[float, float, float]:
    """How a goal has to run ahead of its joint, which has this `damping`.

    Returns:
        The seconds that a goal takes to reach the motor, the seconds by which the joint then
        trails it, and the s² of acceleration that the two together ask for.
    """
    if servo.input == "black_box" and not servo.model:
        return 0.0, servo.lag or servo.delay, 0.0
    delay, smoothing, kd = servo.response(damping)
    # The inverse dynamics has the joint's damping in it, but a black box is given none of that.
    drag = {"impedance": 0.0, "position": kd, "black_box": kd + damping}[servo.input]
    late, trail = delay + smoothing, drag / servo.kp
    return late, trail, late * trail + delay * (delay / 2 + smoothing)
