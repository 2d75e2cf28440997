"""Whether a move keeps the robot's links out of each other, and out of the scene."""

from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array
from legkin_ros.motion.curve import interpolate
from legkin_ros.motion.route import JointPath, Present
from legkin_ros.motion.targets import Outcome, RefusedError

# All the robot's joints in; two things that overlap, or None, out.
Collides = Callable[[Array], tuple[str, str] | None]

_ESCAPE = 0.1  # rad within which a move must be out of a collision that it starts in


@runtime_checkable
class KeepsMargins(Protocol):
    """What `CollisionChecker` offers beyond `Collides`. A plain function keeps no margin."""

    def with_margin(self, margin: float, ends: Sequence[Array]) -> Callable[[Array], bool]:
        """A test of whether a pose is `margin` metres clear, but for what is nearer at `ends`."""

    def nearest(self, q: Array, margin: float) -> tuple[str, str] | None:
        """The two things that are nearest each other at `q`, if within `margin` metres."""


class Clearance:
    """With no `collides`, everything passes."""

    def __init__(self, robot: Robot, collides: Collides | None) -> None:
        self._robot, self._collides = robot, collides

    def pair(self, q: Array) -> tuple[str, str] | None:
        """Two things that overlap with all the robot's joints at `q`, or None."""
        return self._collides(q) if self._collides else None

    def nearest(self, q: Array, margin: float) -> tuple[str, str]:
        """The two things that make `with_margin(margin, ...)` fail at `q`."""
        collides = self._collides
        pair = collides.nearest(q, margin) if isinstance(collides, KeepsMargins) else self.pair(q)
        return pair or ("a link", "an obstacle")

    def with_margin(self, margin: float, ends: Sequence[Array]) -> Callable[[Array], bool]:
        """A test of whether a pose is `margin` metres clear, but for what is nearer at `ends`."""
        if isinstance(self._collides, KeepsMargins):
            return self._collides.with_margin(margin, ends)
        return lambda q: not self.pair(q)

    def check(
        self, present: Present, path: JointPath, start: Array, times: Array, s: Array, q: Array
    ) -> None:
        """The path's joints go from `start` through the rows of `q`, at `times` from now.

        Raises:
            RefusedError: naming the pair, and the place by the rows' fractions `s`.
        """
        if not self._collides:
            return
        first = present.position.copy()
        first[path.indices] = start
        escaping = self._collides(first)
        in_scene = escaping and not self.between_links(escaping)
        no_deeper = self.with_margin(0.0, [first]) if in_scene else None
        for done, pose in zip(*self._poses(present, path, times, s, q), strict=True):
            pair = self._collides(pose)
            if pair is None:
                escaping = None
            elif pair != escaping:
                place = path.place(done, pair)
                raise RefusedError(Outcome.COLLISION, f"{place}, {pair[0]} would hit {pair[1]}")
            elif np.abs((pose[path.indices] - start) / path.units).max() > _ESCAPE:
                break
            if escaping and no_deeper and not no_deeper(pose):  # it may come out on the far side
                break
        if escaping:
            raise RefusedError(
                Outcome.COLLISION,
                f"{escaping[0]} is in collision with {escaping[1]} already, and this move does not "
                "lead straight out; go home first",
            )

    def hits(self, poses: Array) -> list[tuple[int, tuple[str, str]]]:
        """The rows of `poses`, over all the robot's joints, that collide, each with its pair.

        A collision that the first row is in does not count until it has been left, unless it goes
        deeper into the scene; and nor does any between links meanwhile.
        """
        pairs = [self.pair(pose) for pose in poses]
        out = next((row for row, pair in enumerate(pairs) if not pair), -1)
        no_deeper = self.with_margin(0.0, [poses[0]])
        return [
            (row, pair)
            for row, pair in enumerate(pairs)
            if pair and (row > out or not (self.between_links(pair) or no_deeper(poses[row])))
        ]

    def between_links(self, pair: tuple[str, str]) -> bool:
        """Whether both of a colliding `pair` are the robot's own, and neither is of the scene."""
        return self._robot.links.keys() >= set(pair)

    def _poses(
        self, present: Present, path: JointPath, times: Array, s: Array, q: Array
    ) -> tuple[Array, Array]:
        """The fractions and all the robot's joints, at every point of this move and the others."""
        own = set(path.joint_names)
        others = [run for run in present.running if not own.issuperset(run[0].joint_names)]
        if others:
            theirs = np.concatenate([trajectory.times - elapsed for trajectory, elapsed in others])
            merged = np.union1d(times, theirs[theirs > 0])
            times, s, q = merged, np.interp(merged, times, s), interpolate(merged, times, q)
        poses = np.tile(present.position, (len(times), 1))
        for trajectory, elapsed in others:
            joints = [self._robot.index(name) for name in trajectory.joint_names]
            poses[:, joints] = interpolate(times + elapsed, trajectory.times, trajectory.positions)
        poses[:, path.indices] = q
        return s, poses
