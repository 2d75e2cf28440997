"""A walking robot's legs as one mechanism.

Everything here is in the body frame: the root link's origin, with x forward and z up when the
robot stands, whichever way the URDF turns that link. Legs come in the order of `Robot.legs`, and
arrays of joints or feet have a row for each.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from legkin_ros.derive.mechanics import center_of_mass
from legkin_ros.errors import LegkinError
from legkin_ros.kinematics.chain import Chain
from legkin_ros.kinematics.kernels.records import MODEL
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.leg_kernels import damped_solve, feet_kernel

_STRETCH = 0.97  # of its full length, the most that a leg is asked for: its knee stays bent
# A leg of two joints cannot put its foot everywhere. The height matters most, since it decides
# which feet carry the robot.
_PRIORITY = np.array([[1.0], [1.0], [30.0]])
_HEIGHT_TOLERANCE = 1e-4  # m
_DAMPING = 1e-8  # m²
_NEEDED = "walking needs four or six legs, of two or three joints each, on a floating base"


def can_walk(robot: Robot) -> bool:
    """Whether it has four or six legs on a floating base."""
    return robot.floating and len(robot.legs) in (4, 6)


def why_not_walk(robot: Robot) -> str:
    """What keeps a robot from walking, and what to do about it; empty if nothing does."""
    if can_walk(robot):
        return ""
    if robot.legs:
        if robot.floating:
            return f"it has {len(robot.legs)} legs; {_NEEDED}"
        return "its base is fixed; put `base: floating` in its profile"
    paths = [[j for j in robot.path(tip) if j.moves and not j.mimic] for tip in robot.tips]
    counts = Counter(map(len, paths))
    joints, alike = max(counts.items(), key=lambda item: item[1], default=(0, 0))
    if alike < 4:
        return f"it has no legs; {_NEEDED}"
    *_, knee, last = 2 * next(path for path in paths if len(path) == joints)
    link = (knee if joints == 4 else last).child
    feet = f"give each foot in a profile, as tips: [{{link: {link}, offset: [x, y, z]}}, ...]"
    if joints == 4:
        part = "wheel" if last.type == "continuous" else "ankle"
        return f"its limbs have 4 joints, and a leg has two or three; to hold each {part}, {feet}"
    if joints in (2, 3):
        return f"no feet were found on its {alike} limbs; {feet}"
    return f"its limbs have {joints} joints each; {_NEEDED}"


@dataclass(frozen=True, eq=False)
class Feet:
    """Where the feet are and how they are turned, in metres."""

    positions: Array  # (legs, 3)
    rotations: Array  # (legs, 3, 3)


class Legs:
    """Raises LegkinError, with the cause, for a robot that cannot walk."""

    def __init__(self, robot: Robot) -> None:
        if why := why_not_walk(robot):
            raise LegkinError(f"{robot.name} cannot walk: {why}")
        self.robot = robot
        self.count = len(robot.legs)
        self.root_in_body = robot.base_pose[:3, :3]
        self.joint_names = tuple(name for leg in robot.legs for name in leg.joints)
        self.indices = np.array([[robot.index(name) for name in leg.joints] for leg in robot.legs])
        self.joints_each = self.indices.shape[1]
        self.home = robot.home_q[self.indices]
        self.lower, self.upper = robot.lower[self.indices], robot.upper[self.indices]
        self.max_speed = robot.max_speed[self.indices]
        self.foot_radii = np.array([leg.foot_radius for leg in robot.legs], float)
        self._chains = [Chain(robot, leg.tip) for leg in robot.legs]
        self._models = np.array([chain.record for chain in self._chains], MODEL)
        self._turn = self.root_in_body.copy()
        self.home_feet = self.fk(self.home).positions

        poses = robot.link_poses(robot.home_q)
        hips = [poses[robot.joints[leg.joints[-2]].child][:3, 3] for leg in robot.legs]
        self.hips = np.array(hips) @ self.root_in_body.T
        self.home_height = self.height(self.home_feet)
        self.shortest = self._height_limit(0.0)
        self.longest = max(_STRETCH * self._height_limit(4 * self.home_height), self.home_height)
        # From each hip to its foot at that height, which is further if the leg sprawls.
        self.reach = np.linalg.norm(self.feet_at(self.longest) - self.hips, axis=1)

    @property
    def names(self) -> list[str]:
        """FL, FR, RL and RR; on six legs, L1 to R3 from the front."""
        sides, ranks = self.sides_and_ranks()
        return [
            leg.corner or f"{'LR'[side]}{rank + 1}"
            for leg, side, rank in zip(self.robot.legs, sides, ranks, strict=True)
        ]

    def sides_and_ranks(self) -> tuple[list[int], list[int]]:
        """For each leg, 0 on the left or 1 on the right; and its place on that side, 0 in front."""
        x, y, _ = self.home_feet.T
        right = np.argsort(np.argsort(-y)) >= self.count // 2
        ranks = [int((x[right == side] > at).sum()) for side, at in zip(right, x, strict=True)]
        return right.astype(int).tolist(), ranks

    def fk(self, q: Array) -> Feet:
        """The feet for joint angles `q`, in rad."""
        poses = self._evaluate(q)[0]
        return Feet(poses[:, :, 3], poses[:, :, :3])

    def ik(self, feet: Array, seed: Array) -> tuple[Array, bool]:
        """The joints nearest `seed` for `feet` (m), and whether every foot got there.

        With two joints a leg, a foot has got there if it is at that height, and otherwise as near
        as it can be.
        """
        if self.joints_each == 2:
            return self._nearest(feet, seed)
        targets = feet @ self.root_in_body
        results = [chain.ik(targets[leg], seed[leg]) for leg, chain in enumerate(self._chains)]
        return np.array([result.q for result in results]), all(result.ok for result in results)

    def jacobians(self, q: Array) -> Array:
        """(legs, 3, joints): each foot's velocity for unit speed of each of its joints, at `q`."""
        return self._evaluate(q)[1]

    def joint_motion(self, jacobians: Array, motion: Array) -> Array:
        """The joints' speeds or small steps for those of the feet, finite at a straight knee."""
        if self.joints_each == 2:
            jacobians, motion = _PRIORITY * jacobians, _PRIORITY[:, 0] * motion
        out, each = np.empty((*motion.shape[:-1], self.joints_each)), self.joints_each
        blocks, rows = jacobians.reshape(-1, 3, each), motion.reshape(-1, 3)
        damped_solve()(blocks, rows, _DAMPING, out.reshape(-1, each))
        return out

    def height(self, feet: Array) -> float:
        """Of the hips above `feet`, in m."""
        return float((self.hips[:, 2] - feet[:, 2]).sum()) / self.count

    def feet_at(self, height: float) -> Array:
        """The feet of the home pose, with the hips `height` metres above them."""
        return self.home_feet + np.array([0.0, 0.0, self.home_height - height])

    def center_of_mass(self, q: Array) -> Array:
        """Of the whole robot, with its legs at `q` and any other joints at home."""
        whole = self.robot.home_q.copy()
        whole[self.indices] = q
        return self.root_in_body @ center_of_mass(self.robot, self.robot.link_poses(whole))

    def _evaluate(self, q: Array) -> tuple[Array, Array]:
        poses, jacobians = np.empty((self.count, 3, 4)), np.empty((self.count, 3, self.joints_each))
        flat = np.array(q, float).reshape(self.home.size)
        if not feet_kernel()(self._models, flat, self._turn, poses, jacobians):
            raise LegkinError(f"the legs' joint positions must be finite, not {flat}")
        return poses, jacobians

    def _nearest(self, feet: Array, q: Array) -> tuple[Array, bool]:
        for _ in range(20):
            miss = feet - self.fk(q).positions
            step = self.joint_motion(self.jacobians(q), miss)
            step /= np.maximum(1.0, np.abs(step).max(axis=1, keepdims=True) / 0.3)
            q, before = np.minimum(np.maximum(q + step, self.lower), self.upper), q
            if np.abs(q - before).max() < 1e-4:
                break
        return q, bool(np.abs(miss[:, 2]).max() < _HEIGHT_TOLERANCE)

    def _height_limit(self, towards: float) -> float:
        reached, missed = self.home_height, towards
        for _ in range(16):
            middle = (reached + missed) / 2
            if self.ik(self.feet_at(middle), self.home)[1]:
                reached = middle
            else:
                missed = middle
        return reached
