"""Where a move starts from, and the way that its joints take."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.curve import SPACING, JointCurve, lengths_along, subdivide
from legkin_ros.motion.line import CartesianLine, LimbPath
from legkin_ros.motion.solver import Solver
from legkin_ros.motion.trajectory import Trajectory

TURN_PER_METRE = 4.0  # a tip turns as many rad/s as it would travel m/s, times this
_LEVER = 1e-6  # m/rad; so that a path on which no tip moves still has fractions


@dataclass(frozen=True, eq=False)
class Present:
    """The follower's command for all the robot's joints, and the moves that it is running."""

    position: Array
    velocity: Array
    running: Sequence[tuple[Trajectory, float]] = ()  # each with the seconds since it began
    age: float = 0.0  # s since all this was so

    @classmethod
    def at_rest(cls, position: Array) -> "Present":
        """All the robot's joints standing still at `position` (rad, or m for a slide)."""
        return cls(position, np.zeros(len(position)))


@dataclass(frozen=True, eq=False)
class JointPath:
    """The way of some of a robot's joints, not yet checked or timed. It is linear between knots."""

    robot: Robot
    indices: NDArray[np.intp]  # of its joints among the robot's
    units: Array  # for each, the step that counts as much as one radian
    start: Array  # differs from the first knot only where the joints swing round a singularity
    q: Array  # (knots, joints)
    s: Array  # the fraction of `extent` that is done at each knot
    extent: float  # m that the farthest tip travels
    lines: Sequence[CartesianLine] = ()  # those that the tips follow side by side, if they do
    stops: Sequence[int] = ()  # the knots on the way at which it comes to rest
    rounded: bool = False  # whether it has corners that are taken at speed

    @classmethod
    def along_lines(cls, paths: Sequence[LimbPath], lines: Sequence[CartesianLine]) -> "JointPath":
        """The `paths` of several limbs on common knots. `lines` are in their targets' order."""
        s = np.unique(np.concatenate([path.s for path in paths]))
        return cls(
            paths[0].limb.chains[0].robot,
            np.concatenate([path.limb.indices for path in paths]),
            np.concatenate([path.limb.units for path in paths]),
            np.concatenate([path.start for path in paths]),
            np.hstack([path.at(s) for path in paths]),
            s,
            max(max(line.length, line.angle / TURN_PER_METRE) for line in lines),
            lines,
        )

    @classmethod
    def through(
        cls,
        solver: Solver,
        indices: NDArray[np.intp],
        parts: Sequence[Array],
        tips: Sequence[str] = (),
    ) -> "JointPath":
        """Straight in joint space from each row of `parts` to the next, at rest between the parts.

        The rows hold all the robot's joints, of which only those at `indices` may differ. Travel
        is measured at the robot's own tips and at these `tips`.
        """
        robot, units = solver.robot, solver.units
        dense = [subdivide(part, units, 2 * SPACING) for part in parts]
        poses = np.concatenate([dense[0][:1], *(part[1:] for part in dense)])
        steps = _LEVER * np.diff(lengths_along(poses, units))
        for chain in map(solver.chain, {*robot.tips, *tips}):
            points = chain.fk(poses[:, chain.indices])[:, :3, 3]
            steps = np.maximum(steps, np.linalg.norm(np.diff(points, axis=0), axis=1))
        done = np.concatenate([[0.0], np.cumsum(steps)])
        q, extent = poses[:, indices], float(done[-1])
        stops = np.cumsum([len(part) - 1 for part in dense[:-1]], dtype=int).tolist()
        rounded = any(len(part) > 2 for part in parts)
        s = done / (extent or 1.0)
        return cls(robot, indices, units[indices], q[0], q, s, extent, (), stops, rounded)

    @property
    def joint_names(self) -> tuple[str, ...]:
        """The names of its joints."""
        return tuple(self.robot.joint_names[i] for i in self.indices)

    @property
    def swings(self) -> bool:
        """Whether the joints go from `start` to the first knot before any tip sets out."""
        return bool((self.q[0] != self.start).any())

    def end(self, start: Array) -> Array:
        """All the robot's joints at its end, where the others are as in `start`."""
        end = start.copy()
        end[self.indices] = self.q[-1]
        return end

    def curves(self) -> list[JointCurve]:
        """Its parts from rest to rest. Their columns are the joints and then `s`."""
        rows, ends = np.column_stack([self.q, self.s]), [0, *self.stops, len(self.s) - 1]
        parts = [rows[first : last + 1] for first, last in pairwise(ends)]
        if self.swings:
            parts.insert(0, np.column_stack([[self.start, self.q[0]], np.zeros(2)]))
        return [JointCurve(rows, self.units) for rows in parts]

    def place(self, s: float, links: Sequence[str]) -> str:
        """Words for the fraction `s` of the way, by a tip whose joints move one of `links`."""
        if not self.lines:
            return f"{s * 100:.0f} % of the way"
        robot = self.robot
        joints = {j for link in links if link in robot.links for j in robot.path(link) if j.moves}
        return min(self.lines, key=lambda line: joints.isdisjoint(robot.path(line.tip))).place(s)
