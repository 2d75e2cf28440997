"""How a tip turns while it travels along a line: one class for each way."""

import math
from typing import NamedTuple, Protocol

import numpy as np
from scipy.spatial.transform import Rotation

from legkin_ros.kinematics.chain import Chain
from legkin_ros.model.transforms import Array
from legkin_ros.motion.targets import angles_apart, angles_between


class Stations(NamedTuple):
    """What a chain is to solve at N places along its line, as `Chain.ik_path` takes it."""

    targets: Array  # positions (N, 3), or poses (N, 4, 4)
    direction: Array | None = None  # (N, 3)
    pitch: Array | None = None  # (N,)
    axis: Array | None = None
    roll: Array | None = None  # (N,), of the last joint, which a pitch leaves free


class Turning(Protocol):
    """`s` holds fractions of the line."""

    angle: float  # rad, over the whole line

    def stations(self, s: Array, points: Array) -> Stations:
        """The goals at `s`, where the tip is at `points`."""

    def misses(self, s: Array, q: Array, poses: Array) -> Array:
        """By how many radians the chain's joints `q`, with their `poses`, are off at `s`."""


class AnyWay:
    """The orientation is free."""

    angle = 0.0

    def stations(self, s: Array, points: Array) -> Stations:
        return Stations(points)

    def misses(self, s: Array, q: Array, poses: Array) -> Array:
        return np.zeros(len(s))


class AboutOneAxis:
    """From the orientation of the pose `start` to that of `end`, evenly."""

    def __init__(self, start: Array, end: Array) -> None:
        self._start = start[:3, :3]
        self._turn = Rotation.from_matrix(end[:3, :3] @ self._start.T).as_rotvec()
        self.angle = float(np.linalg.norm(self._turn))

    def stations(self, s: Array, points: Array) -> Stations:
        poses = np.tile(np.eye(4), (len(s), 1, 1))
        poses[:, :3, :3], poses[:, :3, 3] = self._at(s), points
        return Stations(poses)

    def misses(self, s: Array, q: Array, poses: Array) -> Array:
        return angles_between(poses, self._at(s))

    def _at(self, s: Array) -> Array:
        return Rotation.from_rotvec(s[:, None] * self._turn).as_matrix() @ self._start


class AxisSwing:
    """The tool's `axis` swings from where the pose `start` has it to `direction`; roll is free."""

    def __init__(self, start: Array, axis: Array, direction: Array) -> None:
        self._axis, self._first = axis, start[:3, :3] @ axis
        self.angle = float(angles_apart(self._first, direction))
        normal = np.cross(self._first, direction)
        if np.linalg.norm(normal) < 1e-9:  # the same way or the opposite, so any plane will do
            normal = np.cross(self._first, np.eye(3)[np.abs(self._first).argmin()])
        self._side = np.cross(normal / np.linalg.norm(normal), self._first)

    def stations(self, s: Array, points: Array) -> Stations:
        return Stations(points, direction=self._at(s), axis=self._axis)

    def misses(self, s: Array, q: Array, poses: Array) -> Array:
        return angles_apart(poses[:, :3, :3] @ self._axis, self._at(s))

    def _at(self, s: Array) -> Array:
        turned = s[:, None] * self.angle
        return np.cos(turned) * self._first + np.sin(turned) * self._side


class PitchAndRoll:
    """The pitch of the tool's `axis`, and the roll, go evenly from the joints `first` to `last`.

    An arm of four or five joints can point only within its own plane, which turns as it travels.
    """

    def __init__(self, chain: Chain, axis: Array, first: Array, last: Array) -> None:
        self._chain, self._axis = chain, axis
        self._pitch = float(chain.pitch(first, axis))
        self._dip = math.remainder(float(chain.pitch(last, axis)) - self._pitch, math.tau)
        self._roll, self._twist = first[-1], (last[-1] - first[-1]) * (len(first) == 5)
        self.angle = math.hypot(self._dip, self._twist)

    def stations(self, s: Array, points: Array) -> Stations:
        roll = self._roll + s * self._twist if abs(self._twist) > 1e-9 else None
        return Stations(points, pitch=self._pitch + s * self._dip, axis=self._axis, roll=roll)

    def misses(self, s: Array, q: Array, poses: Array) -> Array:
        off = self._chain.pitch(q, self._axis) - (self._pitch + s * self._dip)
        return np.abs((off + math.pi) % math.tau - math.pi)
