"""A quadruped's four legs as one mechanism.

Everything here is in the body frame: the root link's origin, with x forward and z up when the
robot stands, whichever way the URDF turns that link. Legs come as FL, FR, RL, RR, and joint
arrays have a row for each.
"""

from dataclasses import dataclass

import numpy as np

from legkin_ros.derive.mechanics import center_of_mass
from legkin_ros.errors import LegkinError
from legkin_ros.kinematics.chain import Chain
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

_STRETCH = 0.97  # of its full length, the most that a leg is asked for: its knee stays bent


def can_walk(robot: Robot) -> bool:
    """Whether it has four legs of three joints each on a floating base."""
    return robot.floating and [len(leg.joints) for leg in robot.legs] == [3] * 4


@dataclass(frozen=True, eq=False)
class Feet:
    positions: Array  # (4, 3)
    rotations: Array  # (4, 3, 3)


class Legs:
    def __init__(self, robot: Robot) -> None:
        if not can_walk(robot):
            joints = ", ".join(str(len(leg.joints)) for leg in robot.legs)
            has = f"its legs have {joints} joints" if robot.legs else "it has no legs"
            why = has if robot.floating else "its base is fixed"
            raise LegkinError(
                f"{robot.name} cannot walk: {why}; "
                "walking needs four legs of three joints each on a floating base"
            )
        self.robot = robot
        self.root_in_body = robot.base_pose[:3, :3]
        self.joint_names = tuple(name for leg in robot.legs for name in leg.joints)
        self.indices = np.reshape([robot.index(name) for name in self.joint_names], (4, 3))
        self.home = robot.home_q[self.indices]
        self.foot_radii = np.array([leg.foot_radius for leg in robot.legs])
        self._chains = [Chain(robot, leg.tip) for leg in robot.legs]
        self.home_feet = self.fk(self.home).positions

        poses = robot.link_poses(robot.home_q)
        hips = [poses[robot.joints[leg.joints[1]].child][:3, 3] for leg in robot.legs]
        self.hips = np.array(hips) @ self.root_in_body.T
        self.home_height = self.height(self.home_feet)
        self.shortest = self._height_limit(0.0)
        self.longest = max(_STRETCH * self._height_limit(4 * self.home_height), self.home_height)

    def fk(self, q: Array) -> Feet:
        poses = np.array([chain.fk(row) for chain, row in zip(self._chains, q, strict=True)])
        poses = self.root_in_body @ poses[:, :3]
        return Feet(poses[:, :, 3], poses[:, :, :3])

    def ik(self, feet: Array, seed: Array) -> tuple[Array, bool]:
        """The joints nearest `seed` for these feet, and whether every foot got there."""
        targets = feet @ self.root_in_body
        results = [chain.ik(targets[leg], seed[leg]) for leg, chain in enumerate(self._chains)]
        return np.array([result.q for result in results]), all(result.ok for result in results)

    def jacobians(self, q: Array) -> Array:
        """(4, 3, 3): each foot's velocity for unit speed of each of its joints."""
        rows = [chain.jacobian(row)[:3] for chain, row in zip(self._chains, q, strict=True)]
        return self.root_in_body @ np.array(rows)

    def height(self, feet: Array) -> float:
        """Of the hips above these feet."""
        return float((self.hips[:, 2] - feet[:, 2]).sum()) / 4

    def feet_at(self, height: float) -> Array:
        """The feet of the home pose, with the hips `height` above them."""
        return self.home_feet + np.array([0.0, 0.0, self.home_height - height])

    def center_of_mass(self, q: Array) -> Array:
        whole = self.robot.home_q.copy()
        whole[self.indices] = q
        return self.root_in_body @ center_of_mass(self.robot, self.robot.link_poses(whole))

    def _height_limit(self, towards: float) -> float:
        reached, missed = self.home_height, towards
        for _ in range(16):
            middle = (reached + missed) / 2
            if self.ik(self.feet_at(middle), self.home)[1]:
                reached = middle
            else:
                missed = middle
        return reached
