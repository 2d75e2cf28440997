"""The control loop on emulated servos, as a program holds it."""

from contextlib import contextmanager

import numpy as np

from legkin_ros.connection.connection import Connection
from legkin_ros.control.caution import within_range
from legkin_ros.control.local import LocalLoop
from legkin_ros.hardware.emulator.lockstep import rehearse
from legkin_ros.model.profile.families import FAMILIES
from legkin_ros.motion.trajectory import Trajectory

# Each kind of servo with each `stop` that it has. The other families' drivers act as Feetech's.
STOPS = [
    (protocol, stop)
    for protocol in ("unitree_go", "dynamixel", "feetech", "text")
    for stop in FAMILIES[protocol].stops
]


@contextmanager
def connected(robot, **options):
    """An enabled connection, and the rehearsal behind it."""
    with (
        rehearse(robot, **options) as rig,
        Connection(LocalLoop(rig.controller), rig.emulator.simulator) as connection,
    ):
        connection.enable()
        yield connection, rig


def jammed(robot, joint, least):
    """The machine, with something that stops `joint` from going below `least`."""
    lower = robot.lower.copy()
    lower[robot.index(joint)] = least
    return within_range(robot, lower, robot.upper)


def point(seconds, velocity=None, **positions):
    """A trajectory of one point."""
    velocities = None if velocity is None else np.full((1, len(positions)), velocity)
    return Trajectory(
        tuple(positions), np.array([seconds]), np.array([[*positions.values()]]), velocities
    )
