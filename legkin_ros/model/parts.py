"""The parts of a robot. SI units; a pose is a read-only 4x4 array."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from legkin_ros.model.transforms import Array, frozen

Vector = tuple[float, float, float]
JointType = Literal["revolute", "continuous", "prismatic", "fixed"]


def _identity() -> Array:
    return frozen(np.eye(4))


@dataclass(frozen=True)
class Box:
    size: Vector  # full extents


@dataclass(frozen=True)
class Sphere:
    radius: float


@dataclass(frozen=True)
class Cylinder:
    radius: float
    length: float  # along z


@dataclass(frozen=True)
class Mesh:
    filename: str  # as the file spells it
    path: Path | None  # absolute; None if it was not found
    scale: Vector = (1.0, 1.0, 1.0)


Geometry = Box | Sphere | Cylinder | Mesh


@dataclass(frozen=True, eq=False)
class Shape:
    """A visual or collision element, posed in its link's frame."""

    geometry: Geometry
    origin: Array = field(default_factory=_identity)
    rgba: tuple[float, float, float, float] | None = None


@dataclass(frozen=True, eq=False)
class Inertial:
    """Mass properties as the file gives them, possible or not."""

    mass: float
    center: Array  # of mass, in the link's frame
    inertia: Array  # 3x3, about the centre of mass, along the link's axes


@dataclass(frozen=True, eq=False)
class Link:
    name: str
    inertial: Inertial | None = None  # None for a link that is only a frame
    visuals: tuple[Shape, ...] = ()
    collisions: tuple[Shape, ...] = ()
    added: bool = False  # a tip at an offset, which is not in the model's file


@dataclass(frozen=True)
class Mimic:
    """position = multiplier * (position of `joint`) + offset. `joint` is never a mimic itself."""

    joint: str
    multiplier: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class Joint:
    """A joint. A limit that the file does not give is infinite."""

    name: str
    type: JointType
    parent: str
    child: str
    origin: Array = field(default_factory=_identity)  # child in parent, at position zero
    axis: Array = field(default_factory=lambda: frozen((1, 0, 0)))  # unit, in the child's frame
    lower: float = -math.inf
    upper: float = math.inf
    effort: float = math.inf
    velocity: float = math.inf
    damping: float = 0.0
    friction: float = 0.0
    mimic: Mimic | None = None
    acceleration: float = math.inf  # only a profile can state it

    @property
    def moves(self) -> bool:
        return self.type != "fixed"

    def pose(self, position: float) -> Array:
        """The child's pose in the parent's frame."""
        motion = np.eye(4)
        if self.type == "prismatic":
            motion[:3, 3] = self.axis * position
        elif self.moves:
            motion[:3, :3] = Rotation.from_rotvec(self.axis * position).as_matrix()
        return self.origin @ motion


@dataclass(frozen=True)
class Servo:
    """What drives a joint: effort = kp·(goal - position) + kd·(speed goal - speed) + feed-forward.

    `input` says what a command can set. An "impedance" servo takes all three goals; a "position"
    servo only the first; and so does a "black_box", whose gains are hidden and whose lag (s) has
    to be measured.
    """

    kp: float
    kd: float
    input: Literal["impedance", "position", "black_box"] = "impedance"
    lag: float = 0.0


@dataclass(frozen=True)
class Leg:
    tip: str
    corner: Literal["FL", "FR", "RL", "RR"] | None  # None unless the robot has four legs
    joints: tuple[str, ...]  # from the trunk outwards; the last is the knee
    foot_radius: float  # from the tip down to the floor, in the home pose
