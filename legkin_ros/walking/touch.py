"""The ground's force on each foot, from the torques that the servos report."""

import numpy as np

from legkin_ros.control.compensation import Dynamics
from legkin_ros.model.transforms import Array
from legkin_ros.motion.leg_kernels import damped_solve
from legkin_ros.motion.legs import Legs

TOUCHING = 0.04  # of the robot's weight, upwards: a foot with less than this is not standing
_LONGEST_GAP = 0.05  # s between readings whose difference is an acceleration


class FootForces:
    """What is left of each leg's torques once `dynamics` has accounted for the leg itself."""

    def __init__(self, legs: Legs, dynamics: Dynamics) -> None:
        self._legs = legs
        self._dynamics = dynamics
        self._state = legs.robot.home_q.copy(), *np.zeros((2, len(legs.robot.home_q)))
        servos = [legs.robot.servos[name] for name in legs.joint_names]
        self._armature = np.reshape([servo.armature for servo in servos], legs.indices.shape)
        self._damping = 1e-4 * legs.home_height**2
        self._last: tuple[float, Array, Array] | None = None

    def update(self, time: float, q: Array, speed: Array, effort: Array) -> Array | None:
        """(legs, 3) in N, in the body frame; None until there are two readings close together.

        `time` is in s. The others have a row for each leg, in rad, rad/s and N·m.
        """
        last, self._last = self._last, (time, speed, effort)
        if last is None or time - last[0] > _LONGEST_GAP:
            return None
        then, last_speed, last_effort = last
        indices = self._legs.indices
        position, velocity, acceleration = self._state
        change = (speed - last_speed) / (time - then)
        position[indices], acceleration[indices] = q, change
        velocity[indices] = (speed + last_speed) / 2
        rest = self._dynamics(position, velocity, acceleration)[indices]
        rest += self._armature * change - (effort + last_effort) / 2  # `dynamics` has no rotors
        forces = np.empty((len(q), 3))
        damped_solve()(self._legs.jacobians(q).swapaxes(1, 2), rest, self._damping, forces)
        return forces
