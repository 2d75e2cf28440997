"""Drags of a tip's handle into targets, and the ways in which a handle may be dragged."""

import numpy as np
from scipy.linalg import null_space, orth

from legkin_ros.kinematics.chain import Chain
from legkin_ros.model.parts import Box, Cylinder, Sphere
from legkin_ros.model.transforms import Array
from legkin_ros.motion.clicks import ClickSurface
from legkin_ros.motion.targets import Target

_NEGLIGIBLE = 1e-3  # of a singular value, against the largest
_SLACK = 0.2  # rad by which a ring's turn may differ from the nearest that the chain can make
_SAMPLES = 9


def ball_diameter(chain: Chain) -> float:
    """The diameter (m) of a ball on the tip that shows around its foot, and hides little else."""
    link = chain.robot.links[chain.tip]
    widths = [0.0]
    for shape in (*link.visuals, *link.collisions):
        match shape.geometry:
            case Sphere(radius) | Cylinder(radius):
                widths.append(2 * radius)
            case Box(size):
                widths.append(min(size))
    least = chain.size / (8 if chain.robot.legs else 30 if chain.robot.profile.paper else 20)
    return float(np.clip(1.5 * max(widths), least, chain.size / 5))


class TipFreedom:
    """How `chain` can move its tip, and how it can turn the tip without moving it.

    A handle sits at the tip, and its first `rings` axes are those that the tip can turn about.
    Poses are 4×4, in the base frame; `q` holds the chain's joints.
    """

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self._loose = Chain(chain.robot, chain.tip, angle_tolerance=_SLACK)
        jacobians = chain.jacobian(chain.sample(_SAMPLES))
        self.directions = _directions(np.hstack(list(jacobians[:, :3])))  # unit vectors, as rows
        surface = ClickSurface(chain)
        self.plane = surface.normal if surface.planar else None  # a planar arm's normal
        turns = [_turns(jacobian) for jacobian in jacobians]
        self._free = all(turn.shape[1] == 3 for turn in turns)
        self._hinges = [] if self._free else _ring_hinges(jacobians, turns)
        self.rings = 3 if self._free else len(self._hinges)

    def handle(self, q: Array) -> Array:
        """The handle's pose."""
        pose = self.chain.fk(q)
        if not self._free:
            axes = self.chain.jacobian(q)[3:, self._hinges]
            turn = np.linalg.qr(np.hstack([axes, np.eye(3)]))[0]
            turn[:, 2] = np.cross(turn[:, 0], turn[:, 1])
            pose[:3, :3] = turn
        return pose

    def target(self, q: Array, grabbed: Array, dragged: Array, *, by_ring: bool) -> Target:
        """Where the tip should go, now that its handle has gone from `grabbed` to `dragged`.

        `q` is from when it was grabbed. A chain that cannot hold every orientation is given only
        a position, unless the drag is `by_ring`.
        """
        chain = self.chain
        if not (by_ring or self._free):
            return Target(chain.tip, dragged[:3, 3].copy())
        goal = dragged.copy()
        goal[:3, :3] = dragged[:3, :3] @ grabbed[:3, :3].T @ chain.fk(q)[:3, :3]
        if not self._free:
            # A tip that lies a little off its wrist's axis cannot turn exactly about the ring's.
            nearest = self._loose.ik(goal, q)
            if not nearest.status:
                goal = chain.fk(nearest.q)
        return Target(chain.tip, goal)


def _directions(velocities: Array) -> Array:
    """Axes that span these columns: those of the base where they will do."""
    span = orth(velocities, _NEGLIGIBLE)
    within = np.linalg.norm(span, axis=1) > 1 - _NEGLIGIBLE
    return np.eye(3)[within] if within.sum() == span.shape[1] else span.T


def _turns(jacobian: Array) -> Array:
    """A basis, as columns, of the angular velocities that leave the tip in its place."""
    spare = null_space(jacobian[:3], 1e-6)
    axes, rates, _ = np.linalg.svd(jacobian[3:] @ spare, full_matrices=False)
    return axes[:, rates > 1e-6]


def _ring_hinges(jacobians: Array, turns: list[Array]) -> list[int]:
    """The joints, from the tip inwards, about whose axes the tip can turn in most poses."""
    count = min(turn.shape[1] for turn in turns)
    axes = jacobians[:, 3:].transpose(2, 0, 1)  # by joint, then by sample
    hinges: list[int] = []
    for joint in reversed(range(len(axes))):
        fit = np.median([np.linalg.norm(a @ t) for a, t in zip(axes[joint], turns, strict=True)])
        overlaps = [np.median(np.abs((axes[joint] * axes[h]).sum(axis=1))) for h in hinges]
        if len(hinges) < count and fit > np.cos(_SLACK) and max(overlaps, default=0) < 0.9:
            hinges.append(joint)
    return hinges
