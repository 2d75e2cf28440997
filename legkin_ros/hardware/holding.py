"""The goals that keep a robot where it is.

A position servo under load stands short of its goal, so making its reading its goal would drop it
by that much again: about 40 mm at the tip of a small arm.
"""

import math
from collections.abc import Sequence

import numpy as np

from legkin_ros.hardware.monitor import STILL
from legkin_ros.hardware.servos.driver import Reading
from legkin_ros.model.parts import Servo
from legkin_ros.model.robot import Robot

# Both in rad of the servo's shaft.
_UNEXPLAINED = 0.07  # between goal and reading: friction, play, or a weight that is not known
_MOST_SAG = 0.2


class Holding:
    """Args:
    robot: whose weight loads the servos.
    servos: what is known of each joint's servo.
    readings: each joint's, which the drivers keep up to date.
    """

    def __init__(self, robot: Robot, servos: Sequence[Servo], readings: Sequence[Reading]) -> None:
        self._servos, self._readings = servos, readings
        self._compliance = np.array([(s.input == "position" and s.feedback) / s.kp for s in servos])
        self._stopped_at = [math.nan] * len(readings)
        self._dynamics = None
        if self._compliance.any():
            # Here, since only servos of known stiffness need a physics engine to be loaded.
            from legkin_ros.sim.dynamics import InverseDynamics

            self._dynamics = InverseDynamics(robot)

    def kept_goal(self, index: int) -> float:
        """What the servo of the joint `index` has aimed at since a stop that holds; or NaN."""
        reading = self._readings[index]
        if reading.spared:
            return math.nan
        is_told = self._servos[index].input == "impedance"  # in every frame: it keeps no goal
        return self._stopped_at[index] if is_told else reading.held_at

    def on_enable(self, squeezing: Sequence[bool]) -> list[float]:
        """A servo that holds its joint already, or is `squeezing`, keeps its goal.

        Any other takes its reading.
        """
        pose = [
            r.held_at if _within(r, r.held_at - r.position, _MOST_SAG) else r.position
            for r in self._readings
        ]
        return [self.kept_goal(j) if squeezing[j] else goal for j, goal in enumerate(pose)]

    def on_stop(
        self, measured: Sequence[float], goals: Sequence[float], gripping: Sequence[bool]
    ) -> list[float]:
        """Where to hold. A joint that is moving, or pressing on something, gives up its goal.

        Args:
            measured: the joints' positions; NaN for one that cannot be trusted, which stays NaN.
            goals: the positions last sent.
            gripping: which joints press on purpose, with a bounded effort.
        """
        held = np.array(measured)
        if self._dynamics:
            pose, still = np.where(np.isnan(held), goals, held), np.zeros(len(held))
            held += self._compliance * self._dynamics(pose, still, still)
        positions: list[float] = held.tolist()
        for index, reading in enumerate(self._readings):
            is_still = abs(reading.speed) <= STILL * reading.channel.unit
            settled = is_still and _within(reading, goals[index] - held[index], _UNEXPLAINED)
            sags = self._servos[index].input != "impedance"
            if (sags and settled) or (gripping[index] and not math.isnan(held[index])):
                positions[index] = goals[index]
        self._stopped_at = positions
        return positions


def _within(reading: Reading, distance: float, angle: float) -> bool:
    return abs(distance * reading.channel.ratio) <= angle
