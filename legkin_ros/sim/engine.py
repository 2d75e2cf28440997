"""What a physics engine has to do for the Simulator."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from legkin_ros.model.robot import Robot
from legkin_ros.model.transforms import Array

TIMESTEP = 0.002  # s


@dataclass(frozen=True, eq=False)
class BodyState:
    """The root link in the world. Velocities are those of its origin, along the world's axes."""

    pose: Array
    linear_velocity: Array
    angular_velocity: Array


@dataclass(frozen=True, eq=False)
class Contact:
    """A point where a link presses on the floor, or on an object of the scene."""

    link: str
    position: Array  # in the world
    force: float  # N, along the normal


class Engine(Protocol):
    """A robot in a physics engine, with its servos' friction and rotor inertia in its joints.

    Arrays follow `Robot.joint_names`.
    """

    @property
    def mass(self) -> float:
        """The robot's total, in kg."""

    @property
    def diverged(self) -> bool:
        """Whether the physics has blown up, so that its state means nothing."""

    def place(self, q: Array, base_pose: Array) -> None:
        """Put the robot at rest in a pose, and loose objects where they started.

        A fixed base stays where it is.
        """

    def set_gains(self, kp: Array, kd: Array) -> None:
        """Set each joint's stiffness `kp` (N·m/rad or N/m) and damping `kd` (the same, × s)."""

    def limit_efforts(self, least: Array, most: Array) -> None:
        """Keep each joint's effort from `least` to `most` (N·m or N), which may be infinite."""

    def step(self, drive: Array) -> None:
        """Advance by `TIMESTEP` under effort = drive - kp·q - kd·q̇, within the effort limits."""

    def motion(self) -> tuple[Array, Array]:
        """Position and velocity."""

    def joints(self) -> tuple[Array, Array, Array]:
        """Position, velocity, and the effort that was applied during the last step."""

    def body(self) -> BodyState:
        """The root link's true pose and velocities."""

    def link_pose(self, link: str) -> Array:
        """In the world."""

    def object_pose(self, name: str) -> Array:
        """Of an object of the scene, in the world."""

    def contacts(self) -> list[Contact]:
        """Where links press on the floor or on an object now."""

    def shove(self, velocity: Array) -> None:
        """Add to the velocity of a floating robot."""

    def show(self) -> None:
        """Bring the viewer up to date."""

    def close(self) -> None: ...


def mimic_map(robot: Robot) -> tuple[list[str], Array, Array]:
    """Every moving joint's name, and the matrix and offset that give their positions from q."""
    names = [joint.name for joint in robot.joints.values() if joint.moves]
    matrix, offset = np.zeros((len(names), len(robot.actuated))), np.zeros(len(names))
    for row, name in enumerate(names):
        mimic = robot.joints[name].mimic
        if mimic:
            matrix[row, robot.index(mimic.joint)], offset[row] = mimic.multiplier, mimic.offset
        else:
            matrix[row, robot.index(name)] = 1.0
    return names, matrix, offset
