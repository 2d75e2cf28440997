"""Forward and inverse kinematics of a whole robot: several tips at once, in a named frame."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from legkin_ros.errors import LegkinError
from legkin_ros.kinematics.chain import Chain
from legkin_ros.kinematics.kernels.records import MAX_POSITION
from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array, inverse
from legkin_ros.model.tree import MAX_LINKS
from legkin_ros.motion.limb import Limb
from legkin_ros.motion.targets import Outcome, Target, spell

_FARTHEST = 1e9  # m; beyond any robot, and small enough that nothing overflows


class Solution(NamedTuple):
    """The joints that place the tips. After a failure they are the nearest found."""

    status: Outcome
    message: str
    joint_names: tuple[str, ...]
    q: list[float]
    errors: list[float]  # m, for each target
    angle_errors: list[float]  # rad


class Solver:
    """`tolerance` (m) widens what counts as reached, which is otherwise as for `Chain`."""

    def __init__(self, robot: Robot, tolerance: float | None = None) -> None:
        self.robot = robot
        self._tolerance = tolerance
        # Any link can be a tip, so these are made when first asked for.
        self.chain = lru_cache(maxsize=256)(self._chain)
        self.limbs = lru_cache(maxsize=256)(self._limbs)
        self.frame = lru_cache(maxsize=256)(self._frame)

    @cached_property
    def units(self) -> Array:
        """For each of the robot's joints, the step that counts as much as one radian."""
        size = max((self.chain(tip).size for tip in self.robot.tips), default=0.0) or 1.0
        return np.where([joint.type == "prismatic" for joint in self.robot.actuated], size, 1.0)

    def compile(self, *links: str) -> None:
        """Compile the kernels of the tips and these links, as a first call would otherwise."""
        for tip in (*self.robot.tips, *links):
            chain = self.chain(tip)
            chain.ik(chain.fk(chain.home))
            chain.jacobian(chain.home)

    def in_base(self, frame_id: str, targets: Sequence[Target]) -> Sequence[Target]:
        """Targets given in a link that is fixed to the base, in the base's own frame."""
        for target in targets:
            if not math.hypot(*target.position.tolist()) < _FARTHEST:
                raise LegkinError(
                    f"a position must be finite and within {_FARTHEST:g} m, "
                    f"not {spell(target.position)}"
                )
        if not frame_id:
            return targets
        return [target.seen_from(self.frame(frame_id)) for target in targets]

    def with_joints(self, q: Array, names: Sequence[str], positions: Sequence[float]) -> Array:
        """All the robot's joints: as named, and otherwise as in `q`. Mimics are passed over."""
        if len(names) != len(positions):
            raise LegkinError(f"{len(names)} joint names came with {len(positions)} positions")
        q, seen = q.copy(), set()
        for name, position in zip(names, positions, strict=True):
            if name in seen:
                raise LegkinError(f"joint {name!r} is named twice")
            seen.add(name)
            if name not in self.robot.joints or not self.robot.joints[name].mimic:
                q[self.robot.index(name)] = position
            if not abs(position) <= MAX_POSITION:
                raise LegkinError(
                    f"joint {name!r} needs a finite position within ±{MAX_POSITION:g}, "
                    f"not {position}"
                )
        return q

    def solve(self, targets: Sequence[Target], seed: Array) -> Solution:
        """Solve targets in the base frame, near `seed`, which holds all the robot's joints.

        Raises:
            LegkinError: if there is no target, or a tip is unknown or named twice.
        """
        status, reasons = Outcome.OK, []
        names: tuple[str, ...] = ()
        q: list[float] = []
        errors, angle_errors = [0.0] * len(targets), [0.0] * len(targets)
        for limb, members in self.limbs(tuple([target.tip for target in targets])):
            reach = limb.reach([targets[i].goal for i in members], seed[limb.indices])
            names += limb.joint_names
            q += reach.q.tolist()
            for k, i in enumerate(members):
                errors[i], angle_errors[i] = reach.errors[k], reach.angle_errors[k]
            if reach.status:
                status = status or reach.status
                reasons.append(reach.reason)
        return Solution(status, ". ".join(reasons), names, q, errors, angle_errors)

    def poses(self, tips: Sequence[str], q: Array, frame_id: str = "") -> list[Array]:
        """The poses of these links, for all the robot's joints `q`."""
        if len(tips) > MAX_LINKS:
            raise LegkinError(f"{len(tips)} tips are asked for; the most is {MAX_LINKS}")
        back = inverse(self.frame(frame_id))
        return [back @ chain.fk(q[chain.indices]) for chain in map(self.chain, tips)]

    def _chain(self, tip: str) -> Chain:
        return Chain(self.robot, tip, tolerance=self._tolerance)

    def _limbs(self, tips: tuple[str, ...]) -> list[tuple[Limb, list[int]]]:
        """The limbs that these tips make, each with the places of its own tips among them."""
        if not tips:
            raise LegkinError("there is no target; give at least one")
        chains: list[Chain] = []
        groups: list[tuple[set[str], list[int]]] = []
        for i, chain in enumerate(map(self.chain, tips)):
            if any(chain.tip == other.tip for other in chains):
                raise LegkinError(f"{chain.tip!r} is named twice; a tip takes one target")
            if not chain.joint_names:
                raise LegkinError(f"{chain.tip!r} is fixed to the base, so no joint can move it")
            chains.append(chain)
            joints, members = set(chain.joint_names), [i]
            for group in [group for group in groups if not joints.isdisjoint(group[0])]:
                groups.remove(group)
                joints, members = joints | group[0], group[1] + members
            groups.append((joints, members))
        return [(Limb([chains[i] for i in members]), members) for _, members in groups]

    def _frame(self, link: str) -> Array:
        """The pose of a link that is fixed to the base."""
        pose = np.eye(4)
        for joint in self.robot.path(link or self.robot.root):
            if joint.moves:
                raise LegkinError(
                    f"the frame {link!r} moves with {joint.name}; "
                    f"name {self.robot.root!r} or a link that is fixed to it"
                )
            pose = pose @ joint.origin
        return pose
