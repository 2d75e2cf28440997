"""The trunk moving over planted feet.

A pose is x, y, z, roll, pitch and yaw of the body frame from where it is in the home pose.
"""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from legkin_ros.model.transforms import GRAVITY, Array, rpy_of
from legkin_ros.motion.legs import Legs

_MAX_ANGLE = 0.5  # rad
_MARGIN = 0.15  # of the height, by which the centre of mass stays inside the feet
_TURN_SPEED = 0.8  # rad/s
_FROUDE = 0.06  # the fastest shift, over √(g·height)
_BANDWIDTH = 7.0  # 1/s
_TICK = 1e-4  # s, for differences


def lying_height(legs: Legs) -> float:
    """Of the hips above the feet, folded as far as is safe for the knees and the belly."""
    return min(max(1.05 * legs.shortest, 0.3 * legs.longest), legs.home_height)


def lowest_standing_height(legs: Legs) -> float:
    """Of the hips above the feet, in m: any lower, and the robot counts as lying."""
    return min(lying_height(legs) + 0.1 * legs.longest, legs.home_height)


class BodyPose:
    """Carries the trunk smoothly from wherever the feet have it to a target pose.

    Args:
        feet, center_of_mass: in metres, in the body frame.
        attitude: the trunk's rotation against gravity, if the ground is not level. The feet then
            stay as they are, and poses count from here and not from the home pose.
    """

    def __init__(
        self, legs: Legs, feet: Array, center_of_mass: Array, attitude: Array | None = None
    ) -> None:
        self._legs = legs
        self._center = center_of_mass
        self.on_level = attitude is None
        self._attitude = np.eye(3)
        self.splay = 0.0  # m by which the feet are out of their pattern at home, seen from above
        # The pose, then each foot's height above the floor: a raised foot is put down on the way.
        self._state, self._rate, self._target = np.zeros((3, 6 + legs.count))
        if attitude is None:
            self._fit(feet)
        else:
            roll, pitch, _ = rpy_of(attitude)
            self._attitude = from_rpy(roll, pitch, 0.0)
            self._planted = feet @ self._attitude.T
        slowest = float(legs.max_speed.min())
        speed = legs.home_height * min(_FROUDE * math.sqrt(GRAVITY / legs.home_height), slowest / 4)
        turning = min(_TURN_SPEED, slowest / 4)
        self._top_speed = np.array([speed] * 3 + [turning] * 3 + [speed] * legs.count)

    def _fit(self, feet: Array) -> None:
        legs = self._legs
        # The pose that best explains the feet. It needs no memory, so nothing adds up over
        # walks and poses, and it also follows what others have commanded in between.
        middle, home_middle = feet.mean(axis=0), legs.home_feet.mean(axis=0)
        turn = Rotation.align_vectors(legs.home_feet - home_middle, feet - middle)[0].as_matrix()
        shift = home_middle - turn @ middle
        self._planted = feet @ turn.T + shift
        self.splay = float(np.abs(self._planted - legs.home_feet)[:, :2].max())
        lifted = self._planted[:, 2] - legs.home_feet[:, 2]
        self._planted[:, 2] -= lifted
        self._state = np.concatenate([shift, rpy_of(turn), lifted])

    @property
    def velocity(self) -> Array:
        """Of the trunk, in m/s."""
        return self._rate[:3]

    def time_to_go(self) -> float:
        """How long what is left of the motion would take at top speed."""
        left = np.abs(self._target - self._state) + np.abs(self._rate) / _BANDWIDTH
        return float((left / self._top_speed).max())

    def aim(self, pose: Array) -> Array:
        """Go to `pose`, or as far towards it as legs and balance allow. Returns where that is."""
        bound = np.array([self._legs.longest] * 3 + [_MAX_ANGLE] * 3)
        self._target = np.concatenate([np.clip(pose, -bound, bound), np.zeros(self._legs.count)])
        if not self._can_hold(self._target):
            held, step = 0.0, 0.5
            for _ in range(8):
                if self._can_hold((held + step) * self._target):
                    held += step
                step /= 2
            self._target *= held
        return self._target[:6].copy()

    def halt(self) -> None:
        """Stay where the present motion runs out."""
        self._target = self._state + self._rate / (2 * _BANDWIDTH)

    def advance(self, dt: float) -> None:
        """Move on by `dt` seconds."""
        # Critically damped, and along a straight line between poses that are both within reach.
        wanted = (self._target - self._state) * _BANDWIDTH / 2
        wanted /= max(1.0, (np.abs(wanted) / self._top_speed).max())
        self._rate += (wanted - self._rate) * min(1.0, 2 * _BANDWIDTH * dt)
        self._state += self._rate * dt

    def feet(self, ahead: float) -> tuple[Array, Array]:
        """The feet's positions and velocities in the body frame, `ahead` seconds from now."""
        state = self._state + self._rate * ahead
        feet = self._feet(state)
        return feet, (self._feet(state + self._rate * _TICK) - feet) / _TICK

    def up(self) -> Array:
        """Against gravity, in the body frame."""
        return self._rotation(self._state)[2]

    def _rotation(self, state: Array) -> Array:
        return from_rpy(*state[3:6].tolist()) @ self._attitude

    def _feet(self, state: Array) -> Array:
        feet = self._planted - state[:3]
        feet[:, 2] += state[6:]
        return feet @ self._rotation(state)

    def _can_hold(self, state: Array) -> bool:
        legs, feet = self._legs, self._feet(state)
        hips = legs.hips @ self._rotation(state).T + state[:3]
        center = (self._rotation(state) @ self._center + state[:3])[:2]
        low, high = self._planted[:, :2].min(axis=0), self._planted[:, :2].max(axis=0)
        middle = (low + high) / 2
        # However narrow its stance, a robot may stay about where it is at home.
        at_home = np.abs(self._attitude[:2] @ self._center - middle) + 0.02 * legs.home_height
        support = np.maximum((high - low) / 2 - _MARGIN * legs.home_height, at_home)
        return bool(
            (np.abs(center - middle) <= support).all()
            and (hips[:, 2] - self._planted[:, 2]).min() >= lowest_standing_height(legs)
            and (np.linalg.norm(feet - legs.hips, axis=1) <= legs.reach).all()
            and legs.ik(feet, legs.home)[1]
        )


def from_rpy(roll: float, pitch: float, yaw: float) -> Array:
    """The rotation matrix of these angles, in rad."""
    # Spelt out because SciPy would take a fifth of a control step.
    cr, cp, cy = map(math.cos, (roll, pitch, yaw))
    sr, sp, sy = map(math.sin, (roll, pitch, yaw))
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]
    )
