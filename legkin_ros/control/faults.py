"""What can go wrong with a running robot, and what the robot does about each kind."""

from dataclasses import dataclass
from enum import Enum, StrEnum


class Reaction(Enum):
    """What the servos are told when a fault stops the robot."""

    STOP = "stop"  # as the profile's `stop` says: hold, damp or go limp
    RELAX = "relax"  # the same, but the faulty joint's torque goes off, since holding harms it


class FaultKind(StrEnum):
    """Why a robot stopped itself, or cannot be enabled."""

    PORT = "port"  # a port cannot be opened, or was lost
    SILENT = "silent"  # a servo does not answer
    OVERHEATED = "overheated"
    OVERLOADED = "overloaded"  # a servo reports too much current or load
    SERVO_ERROR = "servo_error"  # any other error that a servo reports
    FOLLOWING_ERROR = "following_error"  # a joint stays far from its goal
    BAD_READING = "bad_reading"  # a position that cannot follow from the one before
    ZERO_LOST = "zero_lost"  # a motor may have lost the count of its rotor turns
    BAD_COMMAND = "bad_command"  # a goal that is no number, or would make a joint leap
    COMMAND_TIMEOUT = "command_timeout"  # a stream of commands fell silent
    STALL = "stall"  # the computer stood still for longer than the watchdog allows
    PHYSICS = "physics"  # a simulation blew up
    PROGRAM = "program"  # the program that drives the robot failed or ended

    @property
    def reaction(self) -> Reaction:
        """What the servos are told."""
        harmed_by_holding = (FaultKind.OVERHEATED, FaultKind.OVERLOADED)
        return Reaction.RELAX if self in harmed_by_holding else Reaction.STOP


@dataclass(frozen=True)
class Fault:
    """One fault.

    Attributes:
        kind: what went wrong, for a program to act on.
        joint: the joint's name, or empty if the fault is not one joint's.
        message: a sentence for a person, which names the joint or the port.
    """

    kind: FaultKind
    joint: str
    message: str

    def __str__(self) -> str:
        return self.message
