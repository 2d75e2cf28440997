"""Motions of the feet as the short trajectories that the follower takes."""

from typing import Protocol

import numpy as np

from legkin_ros.model.transforms import Array, frozen
from legkin_ros.motion.legs import Legs
from legkin_ros.motion.trajectory import Trajectory

# The first point is far enough ahead to arrive two periods late. The second is only reached
# when several trajectories in a row go missing.
TIMES = frozen([0.04, 0.09])
HALT_TIME = 0.25  # s by which a trot that gets no further trajectory has all its feet down
_SPEED = 0.9  # of a joint's limit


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

    def follow(self, motion: FootMotion, forces: Array, halt: Array | None = None) -> Trajectory:
        """The next piece of a motion, while the floor pushes on the feet with `forces`.

        `halt` is where the feet come to rest if this piece turns out to be the last.
        """
        legs = self._legs
        (near, near_speed), (far, far_speed) = (motion.feet(time) for time in TIMES.tolist())
        self._q = legs.ik(near, self._q)[0]
        q = np.array([self._q, legs.ik(far, self._q)[0]])
        jacobians = np.array([legs.jacobians(row) for row in q])
        velocities = legs.joint_motion(jacobians, np.array([near_speed, far_speed]))
        efforts = -(forces[:, None] @ jacobians)[..., 0, :]
        if halt is None:
            return self.joints(TIMES, q, velocities, efforts)
        still = np.zeros_like(q[:1])
        return self.joints(
            np.append(TIMES, HALT_TIME),
            np.concatenate([q, legs.ik(halt, self._q)[0][None]]),
            np.concatenate([velocities, still]),
            np.concatenate([efforts, still]),
        )

    def joints(self, times: Array, q: Array, velocities: Array, efforts: Array) -> Trajectory:
        """A trajectory from arrays with a (legs, joints) block for each time."""
        spans = np.diff(times)
        for i, span in enumerate(spans.tolist()):
            reach = self._top_speed * span * 2 / 3
            q[i + 1] = np.minimum(np.maximum(q[i + 1], q[i] - reach), q[i] + reach)
        q = np.minimum(np.maximum(q, self._lower), self._upper)
        # A cubic stays between its Bézier points, which lie a third of the span along each
        # end's velocity. Near a limit that is what bounds the speed.
        after, before = np.append(spans, spans[-1])[:, None, None], spans[0]
        up, down = 3 * (self._upper - q), 3 * (q - self._lower)
        most = np.minimum(np.minimum(up / after, down / before), self._top_speed)
        least = np.minimum(np.minimum(down / after, up / before), self._top_speed)
        velocities = np.minimum(np.maximum(velocities, -least), most)
        q, velocities, efforts = (
            values.reshape(len(times), -1) for values in (q, velocities, efforts)
        )
        return Trajectory(self._legs.joint_names, times, q, velocities, efforts=efforts)
