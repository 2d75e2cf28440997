"""The parts of a robot. SI units; a pose is a read-only 4x4 array."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from legkin_ros.model.forward import IDENTITY, Frame, advance, as_frame, as_poses, upright
from legkin_ros.model.transforms import Array, frozen

Vector = tuple[float, float, float]
JointType = Literal["revolute", "continuous", "prismatic", "fixed"]

AXES: dict[str, Vector] = {
    "+x": (1.0, 0.0, 0.0), "-x": (-1.0, 0.0, 0.0),
    "+y": (0.0, 1.0, 0.0), "-y": (0.0, -1.0, 0.0),
    "+z": (0.0, 0.0, 1.0), "-z": (0.0, 0.0, -1.0),
}  # fmt: skip


def _identity() -> Array:
    return frozen(np.eye(4))


@dataclass(frozen=True)
class Box:
    """A box about its frame's origin, in metres."""

    size: Vector  # full extents


@dataclass(frozen=True)
class Sphere:
    """A sphere about its frame's origin, in metres."""

    radius: float


@dataclass(frozen=True)
class Cylinder:
    """A cylinder about its frame's origin, in metres."""

    radius: float
    length: float  # along z


@dataclass(frozen=True)
class Mesh:
    """A mesh file, and the factors that take its numbers to metres."""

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
    """A rigid part of a robot, or a bare frame."""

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
        """Whether it is anything but a fixed joint."""
        return self.type != "fixed"

    def pose(self, position: float) -> Array:
        """The child's pose in the parent's frame, at `position` (rad, or m for a slide)."""
        return as_poses([self.carry(IDENTITY, position)])[0]

    def carry(self, parent: Frame, position: Any) -> Frame:
        """The child's frame, from the `parent`'s, at one `position` (rad or m) or many."""
        mount, flange = self._frames
        frame = advance(parent, 1.0, 0.0, mount)
        if not self.moves:
            return frame
        if self.type == "prismatic":
            return advance(frame, 1.0, position, flange)
        turn = np.exp(1j * position)
        return advance(frame, turn if turn.ndim else complex(turn), 0.0, flange)

    @cached_property
    def _frames(self) -> tuple[Frame, Frame]:
        """From the parent to a frame whose z is the joint's axis, and from that to the child."""
        turned = upright(*self.axis.tolist()) if self.moves else np.eye(4)
        return as_frame(self.origin @ turned), as_frame(turned.T)


class LagParts(NamedTuple):
    """What a servo's lag is made of."""

    delay: float  # s before a goal has any effect
    smoothing: float  # s, the time constant of a first-order filter on the goals
    kd: float  # the damping, which makes a servo that takes no goal speed trail by kd / kp


@dataclass(frozen=True)
class Servo:
    """What drives a joint: effort = kp·(goal - position) + kd·(speed goal - speed) + feed-forward.

    Figures are the joint's, after any gear. The units below are those of a joint that turns; one
    that slides has m for rad and N for N·m. The defaults are those of an ideal servo.

    Attributes:
        kp: stiffness, in N·m/rad.
        kd: damping, in N·m·s/rad, the motor's back-EMF included.
        input: what a command can set. An "impedance" servo takes all three goals, and a "position"
            servo only the first. So does a "black_box", whose gains the follower does not know.
        lag: seconds by which it trails a moving goal in all, or 0 if that is not stated.
        model: the row of `SERVO_MODELS` that it is taken from, if any.
        stall_torque: the most that it gives at rest, in N·m.
        no_load_speed: in rad/s. The torque falls along a straight line to nothing at this speed.
        friction: of its gears, in N·m, on top of the joint's own.
        armature: its rotor's inertia as the joint feels it, in kg·m².
        delay: dead time from a command to its first effect, in s.
        resolution: one step of its goals and readings, in rad.
        dead_band: the whole width of the zone about its goal in which it does not drive, in rad.
        backlash: the whole play of its gears, in rad.
        feedback: whether it reports its position.
        correction: the most that the follower adds to its goal to mend what it reports, in rad.
    """

    kp: float
    kd: float
    input: Literal["impedance", "position", "black_box"] = "impedance"
    lag: float = 0.0
    model: str = ""
    stall_torque: float = math.inf
    no_load_speed: float = math.inf
    friction: float = 0.0
    armature: float = 0.0
    delay: float = 0.0
    resolution: float = 0.0
    dead_band: float = 0.0
    backlash: float = 0.0
    feedback: bool = True
    correction: float = 0.0

    @property
    def ideal(self) -> bool:
        """Whether it is nothing but a spring and a damper."""
        return self == Servo(self.kp, self.kd, self.input, feedback=self.feedback)

    @property
    def play(self) -> float:
        """The whole width of the zone about its goal in which it puts no force on the joint."""
        return self.dead_band + self.backlash

    @property
    def back_emf(self) -> float:
        """The torque that it loses for each rad/s, in N·m·s/rad."""
        if math.isinf(self.stall_torque):
            return 0.0
        return max(self.stall_torque - self.friction, 0.0) / self.no_load_speed

    def position_only(self, *, feedback: bool = True) -> Self:
        """The servo behind a protocol that carries only goal positions.

        Args:
            feedback: whether the protocol brings readings back.
        """
        kind = "black_box" if self.input == "impedance" else self.input
        correction = self.correction if feedback else 0.0
        return replace(self, input=kind, feedback=feedback, correction=correction)

    def response(self, damping: float) -> LagParts:
        """Share out the lag, so that its parts add up to a stated `lag`.

        A lag longer than the delay and the damping explain is put down to a filter. A shorter one
        shrinks those two alike.

        Args:
            damping: the joint's own, in N·m·s/rad, which is part of a measured lag.
        """
        if not self.lag:
            return LagParts(self.delay, 0.0, self.kd)
        if self.input == "impedance":
            delay = min(self.delay, self.lag)
            return LagParts(delay, self.lag - delay, self.kd)
        wanted, natural = max(self.lag - damping / self.kp, 0.0), self.delay + self.kd / self.kp
        if wanted >= natural:
            return LagParts(self.delay, wanted - natural, self.kd)
        return LagParts(self.delay * wanted / natural, 0.0, self.kd * wanted / natural)


@dataclass(frozen=True)
class Leg:
    """A limb that the robot stands on."""

    tip: str
    corner: Literal["FL", "FR", "RL", "RR"] | None  # None unless the robot has four legs
    joints: tuple[str, ...]  # from the trunk outwards; the last is the knee
    foot_radius: float  # from the tip down to the floor, in the home pose


@dataclass(frozen=True)
class Gripper:
    """Jaws that one joint drives. In rad and N·m for a hinge, or in m and N for a slide."""

    joint: str
    open: float
    closed: float
    effort: float  # with which it grips unless told otherwise
    tip: str  # the tool's frame, which is fixed to the palm
    palm: str  # the first link of the rigid body that carries the jaws
    fingers: tuple[str, ...]  # every link that the joint and its mimics move
