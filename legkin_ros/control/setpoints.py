"""Goals from a user's own controller: checked, clipped, and followed within the limits."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from legkin_ros.control.plant import Command
from legkin_ros.control.spline import POSITION, VELOCITY
from legkin_ros.errors import LegkinError
from legkin_ros.model.parts import Servo
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

COMMAND_TIMEOUT = 0.25  # s of silence that stop the robot
_MOST_GAIN = 10.0  # times the profile's

# One number for all joints, one for each in the order of `Robot.joint_names`, or some by name.
JointValues = ArrayLike | Mapping[str, float]


class Setpoint(NamedTuple):
    """A value for every joint in each part, or NaN where it was left out."""

    position: Array  # rad or m
    velocity: Array  # rad/s or m/s
    effort: Array  # N·m or N
    kp: Array  # N·m/rad or N/m
    kd: Array  # N·m·s/rad or N·s/m

    def after(self, earlier: "Setpoint") -> "Setpoint":
        """The one setpoint that does what `earlier`, and straight away this one, would do."""
        keeps_goal = np.isnan(self.position) & np.isnan(self.velocity) & (self.kp != 0)
        return self._replace(position=np.where(keeps_goal, earlier.position, self.position))


def make_setpoint(
    robot: Robot, servos: tuple[Servo, ...], parts: Mapping[str, JointValues | None]
) -> tuple[Setpoint, list[str]]:
    """A setpoint within the limits, and a sentence for each part that had to be changed.

    Args:
        robot: whose limits apply.
        servos: of its joints, as the plant has them.
        parts: by the names of `Setpoint`'s fields.

    Raises:
        LegkinError: if nothing is given, or a value is not a finite number.
    """
    if all(values is None for values in parts.values()):
        raise LegkinError("a command needs a position, a velocity, an effort or a gain")
    kp, kd = _MOST_GAIN * np.array([(servo.kp, servo.kd) for servo in servos]).T
    speed, effort, zero = robot.max_speed, robot.max_effort, np.zeros_like(kp)
    bounds = (robot.lower, robot.upper), (-speed, speed), (-effort, effort), (zero, kp), (zero, kd)
    deaf = np.array([servo.input != "impedance" for servo in servos])
    rows, notes = [], []
    for part, (least, most) in zip(Setpoint._fields, bounds, strict=True):
        asked = _values(robot, part, parts.get(part))
        if part not in ("position", "velocity") and (ignored := deaf & ~np.isnan(asked)).any():
            name = robot.joint_names[ignored.argmax()]
            notes.append(f"{part} was ignored for {name}, whose servo takes only a position")
            asked[ignored] = np.nan
        rows.append(np.clip(asked, least, most))
        for i in np.flatnonzero(np.abs(rows[-1] - asked) > 0):
            name = robot.joint_names[i]
            notes.append(f"{name}'s {part} of {asked[i]:.4g} was clipped to {rows[-1][i]:.4g}")
    return Setpoint(*rows), notes


def _values(robot: Robot, part: str, given: JointValues | None) -> Array:
    values = np.full(len(robot.actuated), np.nan)
    if given is None:
        return values
    joints, listed = list(range(len(values))), given
    if isinstance(given, Mapping):
        joints, listed = [robot.index(name) for name in given], list(given.values())
    try:
        numbers = np.asarray(listed, dtype=float)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if numbers.shape not in ((), (len(joints),)) or not np.isfinite(numbers).all():
        raise LegkinError(
            f"{part} needs a finite number for each of the {len(values)} joints, or for some of "
            f"them by name, not {given!r:.200}"
        )
    values[joints] = numbers
    return values


class SetpointTracker:
    """The command while setpoints drive the robot. It goes to each at the joints' limits.

    Args:
        robot: whose limits apply.
        servos: of its joints, as the plant has them.
        position: the command so far, in rad or m.
        velocity: its rate.
    """

    def __init__(
        self, robot: Robot, servos: tuple[Servo, ...], position: Array, velocity: Array
    ) -> None:
        self.knot = np.zeros((4, len(position)))
        self._robot = robot
        self._own_gains = np.array([(servo.kp, servo.kd) for servo in servos]).T
        self._ramped = np.isfinite(robot.max_acceleration)
        # Large enough for a joint with no limit, and yet a number.
        self._most = np.where(self._ramped, robot.max_acceleration, 1e9)
        self.knot[POSITION] = self._aim = self._measured = position
        self.knot[VELOCITY] = self._rate = velocity

    def take(self, setpoint: Setpoint, now: float) -> tuple[Array, Array]:
        """Follow this setpoint from `now`, in seconds. Returns every joint's kp and kd."""
        self._setpoint, self.heard = setpoint, now
        self._driven = np.isnan(setpoint.position) & ~np.isnan(setpoint.velocity)
        self._aim = np.where(np.isnan(setpoint.position), self._aim, setpoint.position)
        self._velocity = np.nan_to_num(setpoint.velocity)
        self._slack = setpoint.kp == 0
        gains = np.array([setpoint.kp, setpoint.kd])
        kp, kd = np.where(np.isnan(gains), self._own_gains, gains)
        self._softness = np.fmax(1 - setpoint.kp / self._own_gains[0], 0.0)
        return kp, kd

    def at_own_gains(self) -> Array:
        """The knot from which the profile's gains can take over.

        A joint that was made soft may be far from its goal, and would dash there once it is stiff.
        So its goal is brought nearer, until it pulls no harder than it does now.
        """
        robot, knot = self._robot, self.knot.copy()
        nearer = knot[POSITION] + self._softness * (self._measured - knot[POSITION])
        knot[POSITION] = np.clip(nearer, robot.lower, robot.upper)
        return knot

    def advance(self, seconds: float, measured: Array) -> Array:
        """The knot one cycle of `seconds` on, given the `measured` positions."""
        robot, position, most = self._robot, self.knot[POSITION], self._most
        self._measured = measured
        # A joint that is given only a velocity runs towards its limit, and brakes for it.
        limit = np.where(self._velocity > 0, robot.upper, robot.lower)
        way = np.clip(np.where(self._driven, limit, self._aim) - position, -1e6, 1e6)
        top = np.where(self._driven, np.abs(self._velocity), robot.max_speed)
        change = most * seconds
        can_brake = np.sqrt(change**2 / 4 + 2 * most * np.abs(way)) - change / 2
        wanted = np.sign(way) * np.minimum(np.minimum(np.abs(way) / seconds, top), can_brake)
        self._rate = np.clip(wanted, self._rate - change, self._rate + change)
        # With no stiffness the goal stays with the joint, so that stiffness can return gently.
        position = np.where(self._slack, measured, position + self._rate * seconds)
        self.knot[POSITION] = np.clip(position, robot.lower, robot.upper)
        free = self._driven | self._slack
        self._aim = np.where(free & np.isnan(self._setpoint.position), position, self._aim)
        self._rate = np.where(self._slack, 0.0, self._rate)
        velocity = np.where(
            (self._driven | self._ramped) & ~self._slack, self._rate, self._velocity
        )
        self.knot[VELOCITY] = self._inward(velocity, self.knot[POSITION])
        return self.knot

    def amended(self, command: Command, measured: Array) -> Command:
        """The command with the setpoint's speeds and efforts in place of the usual feed-forward."""
        effort = self._inward(self._setpoint.effort, measured)
        return Command(
            command.position,
            np.where(np.isnan(self._setpoint.velocity), command.velocity, self.knot[VELOCITY]),
            np.where(np.isnan(effort), command.effort, effort),
        )

    def _inward(self, values: Array, position: Array) -> Array:
        """Nothing may push a joint that is at a limit any further."""
        robot = self._robot
        outward = np.where(values > 0, position >= robot.upper, position <= robot.lower)
        return np.where(outward & ~np.isnan(values), 0.0, values)
