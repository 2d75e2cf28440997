"""Inverse kinematics, simulation and servo drivers for legs and arms."""

from pkgutil import extend_path
from typing import TYPE_CHECKING

from legkin_ros import moved
from legkin_ros.exports import lazy_exports

# The generated msg, srv and action subpackages live in colcon's install tree.
__path__ = extend_path(__path__, __name__)
moved.install()

__version__ = "0.2.0"

if TYPE_CHECKING:
    from legkin_ros.connection.connect import connect as connect
    from legkin_ros.connection.connection import Connection as Connection
    from legkin_ros.control.faults import Fault as Fault, FaultKind as FaultKind
    from legkin_ros.control.goals import (
        GoalError as GoalError,
        GoalReason as GoalReason,
        GoalState as GoalState,
    )
    from legkin_ros.derive.load import from_dh as from_dh, load as load
    from legkin_ros.errors import JobError as JobError, LegkinError as LegkinError
    from legkin_ros.jobs.goal import Goal as Goal
    from legkin_ros.kinematics.chain import Chain as Chain
    from legkin_ros.kinematics.result import Status as Status
    from legkin_ros.model.robot import Robot as Robot

__getattr__, __all__ = lazy_exports(
    __name__,
    {
        "connection.connect": "connect",
        "connection.connection": "Connection",
        "control.faults": "Fault FaultKind",
        "control.goals": "GoalError GoalReason GoalState",
        "derive.load": "from_dh load",
        "errors": "JobError LegkinError",
        "jobs.goal": "Goal",
        "kinematics.chain": "Chain",
        "kinematics.result": "Status",
        "model.robot": "Robot",
    },
)
