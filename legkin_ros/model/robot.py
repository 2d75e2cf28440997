"""The one immutable description of a robot that everything else works from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Literal

import numpy as np

from legkin_ros.errors import LegkinError, UnknownNameError
from legkin_ros.model.forward import IDENTITY, as_poses
from legkin_ros.model.parts import Gripper, Joint, Leg, Link, Servo, Vector
from legkin_ros.model.profile.calibration_file import Calibration
from legkin_ros.model.profile.profile import Profile
from legkin_ros.model.transforms import Array, frozen

# Motion has to be timed even where the file gives no speed limit.
FALLBACK_TURN_SPEED = 20.0  # rad/s
FALLBACK_SLIDE_SPEED = 1.0  # m/s


@dataclass(frozen=True, eq=False, repr=False)
class Robot:
    """A tree of links and joints, with what the profile adds or geometry implies.

    Every array over joints, here and in the rest of the library, follows `joint_names`.
    """

    name: str
    root: str
    links: Mapping[str, Link]
    joints: Mapping[str, Joint]  # depth first, so a parent comes before its children
    source: Path | None = None  # the file that was loaded: a profile or a model
    profile: Profile = field(default_factory=lambda: Profile(version=1))
    floating: bool = False
    tips: tuple[str, ...] = ()  # link names; a tip with an offset is a link of its own
    legs: tuple[Leg, ...] = ()  # four legs come as FL, FR, RL, RR
    home: Mapping[str, float] = field(default_factory=dict)
    # The root link in the world, standing at home on the floor z = 0 and facing +x.
    base_pose: Array = field(default_factory=lambda: frozen(np.eye(4)))
    servos: Mapping[str, Servo] = field(default_factory=dict)
    calibration: Calibration = field(default_factory=lambda: Calibration(version=1))
    grippers: tuple[Gripper, ...] = ()
    tip_axes: Mapping[str, Vector] = field(default_factory=dict)  # those that the profile states
    model_format: Literal["urdf", "mjcf"] = "urdf"  # a DH table counts as a URDF

    def __post_init__(self) -> None:
        for name in ("links", "joints", "home", "servos", "tip_axes"):
            object.__setattr__(self, name, MappingProxyType(dict(getattr(self, name))))

    def __reduce__(self) -> tuple[type["Robot"], tuple[object, ...]]:
        """For worker processes: a read-only mapping cannot be pickled."""
        values = (getattr(self, entry.name) for entry in fields(self))
        return Robot, tuple(dict(v) if isinstance(v, MappingProxyType) else v for v in values)

    def __repr__(self) -> str:
        return f"<Robot {self.name!r}: {len(self.actuated)} joints, tips {list(self.tips)}>"

    @property
    def gripper(self) -> Gripper | None:
        """The robot's gripper, if it has exactly one."""
        return self.grippers[0] if len(self.grippers) == 1 else None

    @cached_property
    def actuated(self) -> tuple[Joint, ...]:
        """The joints that take commands: neither fixed nor mimics."""
        return tuple(j for j in self.joints.values() if j.moves and j.mimic is None)

    @cached_property
    def joint_names(self) -> tuple[str, ...]:
        """The names of the joints that take commands, parents first."""
        return tuple(joint.name for joint in self.actuated)

    @cached_property
    def lower(self) -> Array:
        """Each joint's lower limit in rad or m, which may be infinite."""
        return frozen([joint.lower for joint in self.actuated])

    @cached_property
    def upper(self) -> Array:
        """Each joint's upper limit in rad or m, which may be infinite."""
        return frozen([joint.upper for joint in self.actuated])

    @cached_property
    def max_effort(self) -> Array:
        """Each joint's effort limit in N·m or N, which may be infinite."""
        return frozen([joint.effort for joint in self.actuated])

    @cached_property
    def max_speed(self) -> Array:
        """Speed limits, always finite."""
        given = np.array([joint.velocity for joint in self.actuated])
        slides = [joint.type == "prismatic" for joint in self.actuated]
        fallback = np.where(slides, FALLBACK_SLIDE_SPEED, FALLBACK_TURN_SPEED)
        return frozen(np.where(np.isfinite(given), given, fallback))

    @cached_property
    def max_acceleration(self) -> Array:
        """Acceleration limits in rad/s² or m/s². Infinite where the profile states none."""
        return frozen([joint.acceleration for joint in self.actuated])

    @cached_property
    def home_q(self) -> Array:
        """The home pose. A joint that `home` leaves out is as near zero as its limits allow."""
        q = [self.home.get(name, 0.0) for name in self.joint_names]
        return frozen(np.clip(q, self.lower, self.upper))

    @cached_property
    def mass(self) -> float:
        """The mass of all the links, in kg."""
        return sum(link.inertial.mass for link in self.links.values() if link.inertial)

    @cached_property
    def _parent_joints(self) -> Mapping[str, Joint]:
        return {joint.child: joint for joint in self.joints.values()}

    @cached_property
    def _indices(self) -> Mapping[str, int]:
        return {name: index for index, name in enumerate(self.joint_names)}

    def link(self, name: str) -> Link:
        """The link of this `name`, or an error that suggests a close one."""
        if name not in self.links:
            raise UnknownNameError("link", name, self.name, [*self.tips, *self.links])
        return self.links[name]

    def index(self, joint: str) -> int:
        """Where an actuated joint stands in `joint_names`."""
        if joint not in self._indices:
            raise UnknownNameError("actuated joint", joint, self.name, self.joint_names)
        return self._indices[joint]

    def path(self, tip: str, base: str | None = None) -> tuple[Joint, ...]:
        """The joints, fixed ones included, from `base` (the root by default) down to `tip`."""
        start = self.link(base or self.root).name
        link = self.link(tip).name
        joints = []
        while link != start:
            if link == self.root:
                raise LegkinError(f"{self.name}: link {tip!r} does not hang from {start!r}")
            joints.append(self._parent_joints[link])
            link = joints[-1].parent
        return tuple(reversed(joints))

    def positions(self, q: Array) -> dict[str, float]:
        """Every moving joint's position by name, mimics included, from `q` in rad or m."""
        values = dict(zip(self.joint_names, map(float, q), strict=True))
        for joint in self.joints.values():
            if joint.mimic:
                mimic = joint.mimic
                values[joint.name] = mimic.multiplier * values[mimic.joint] + mimic.offset
        return values

    def link_poses(self, q: Array) -> dict[str, Array]:
        """Every link's pose in the root's frame, for the joint positions `q` (rad or m)."""
        values = self.positions(q)
        frames = {self.root: IDENTITY}
        for joint in self.joints.values():
            frames[joint.child] = joint.carry(frames[joint.parent], values.get(joint.name))
        return dict(zip(frames, as_poses(list(frames.values())), strict=True))
