"""Motions of the feet as the short trajectories that the follower takes."""

from typing import Protocol

import numpy as np

from legkin_ros.model.transforms import Array, frozen
from legkin_ros.motion.legs import Legs
from legkin_ros.motion.trajectory import Trajectory

# The first point is far enough ahead to arrive two periods late. The second is only reached
# when several trajectories in a row go missing.
TIMES = frozen([0.04, 0.09])
_SPEED = 0.9  # of a joint's limit
_DAMPING = 1e-8 * np.eye(3)  # keeps joint speeds finite at a straight knee


class FootMotion(Protocol):
    def feet(self, ahead: float) -> tuple[Array, Array]:
        """The feet's positions and velocities in the body frame, `ahead` seconds from now."""


class Stream:
    """Each trajectory stays on the branch of the one before, and within the joints' limits."""

    def __init__(self, legs: Legs, q: Array) -> None:
        self._legs = legs
        self._q = q
        robot = legs.robot
        self._lower, self._upper = robot.lower[legs.indices], robot.upper[legs.indices]
        self._top_speed = _SPEED * robot.max_speed[legs.indices]

    def follow(self, motion: FootMotion, forces: Array) -> Trajectory:
        """The next piece of a motion, while the floor pushes on the feet with `forces`."""
        legs = self._legs
        (near, near_speed), (far, far_speed) = (motion.feet(time) for time in TIMES.tolist())
        self._q = legs.ik(near, self._q)[0]
        q = np.array([self._q, legs.ik(far, self._q)[0]])
        jacobians = np.array([legs.jacobians(row) for row in q])
        transposed = jacobians.swapaxes(2, 3)
        speeds = np.array([near_speed, far_speed])[..., None]
        velocities = np.linalg.solve(transposed @ jacobians + _DAMPING, transposed @ speeds)
        efforts = -transposed @ forces[..., None]
        return self.joints(q, velocities[..., 0].astype(float), efforts[..., 0])

    def joints(self, q: Array, velocities: Array, efforts: Array) -> Trajectory:
        """A trajectory from (2, 4, 3) arrays at `TIMES`."""
        span = TIMES[1] - TIMES[0]
        reach = self._top_speed * span * 2 / 3
        q[1] = np.minimum(np.maximum(q[1], q[0] - reach), q[0] + reach)
        q = np.minimum(np.maximum(q, self._lower), self._upper)
        # A cubic stays between its Bézier points, which lie a third of the span along each
        # end's velocity. Near a limit that is what bounds the speed.
        room = np.minimum(q - self._lower, self._upper - q) * 3 / span
        top = np.minimum(room, self._top_speed)
        velocities = np.minimum(np.maximum(velocities, -top), top)
        return Trajectory(
            self._legs.joint_names,
            TIMES,
            q.reshape(2, 12),
            velocities.reshape(2, 12),
            efforts=efforts.reshape(2, 12),
        )
