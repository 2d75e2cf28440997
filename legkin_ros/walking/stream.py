"""Motions of the feet as the short trajectories that the follower takes."""

from typing import Protocol

import numpy as np

from legkin_ros.model.transforms import Array, frozen
from legkin_ros.motion.legs import Legs
from legkin_ros.motion.trajectory import Trajectory
from legkin_ros.walking.kernels import keep_limits

# The first point is far enough ahead to arrive two periods late. The second is only reached
# when several trajectories in a row go missing.
TIMES = frozen([0.04, 0.09])
HALT_TIME = 0.25  # s by which a trot that gets no further trajectory has all its feet down
_WITH_HALT = frozen([*TIMES, HALT_TIME])
_SPEED = 0.9  # of a joint's limit


class FootMotion(Protocol):
    """What a `Stream` follows: steps, or the trunk over planted feet."""

    def feet(self, ahead: float) -> tuple[Array, Array]:
        """The feet's positions and velocities in the body frame, `ahead` seconds from now."""


class Stream:
    """Each trajectory stays on the branch of the one before, and within the joints' limits."""

    def __init__(self, legs: Legs, q: Array) -> None:
        self._legs = legs
        self._q = q
        self._lower, self._upper = legs.lower.ravel(), legs.upper.ravel()
        self._top_speed = _SPEED * legs.max_speed.ravel()

    def follow(self, motion: FootMotion, forces: Array, halt: Array | None = None) -> Trajectory:
        """The next piece of a motion, while the floor pushes on the feet with `forces`.

        `halt` is where the feet come to rest if this piece turns out to be the last.
        """
        legs = self._legs
        (near, near_speed), (far, far_speed) = (motion.feet(time) for time in TIMES.tolist())
        # The halt's point, if there is one, is left at rest and with no effort.
        q, velocities, efforts = np.zeros((3, 2 if halt is None else 3, *self._q.shape))
        q[0] = self._q = legs.ik(near, self._q)[0]
        q[1] = legs.ik(far, self._q)[0]
        if halt is not None:
            q[2] = legs.ik(halt, self._q)[0]
        jacobians = np.array([legs.jacobians(q[0]), legs.jacobians(q[1])])
        velocities[:2] = legs.joint_motion(jacobians, np.array([near_speed, far_speed]))
        efforts[:2] = -(forces[:, None] @ jacobians)[..., 0, :]
        return self.joints(TIMES if halt is None else _WITH_HALT, q, velocities, efforts)

    def joints(self, times: Array, q: Array, velocities: Array, efforts: Array) -> Trajectory:
        """A trajectory from arrays with a (legs, joints) block for each time."""
        shape = len(times), -1
        q, velocities, efforts = q.reshape(shape), velocities.reshape(shape), efforts.reshape(shape)
        keep_limits()(times, q, velocities, self._lower, self._upper, self._top_speed)
        return Trajectory(self._legs.joint_names, times, q, velocities, efforts=efforts)
