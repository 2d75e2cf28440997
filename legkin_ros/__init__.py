"""Inverse kinematics, simulation and servo drivers for legs and arms."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

from legkin_ros import moved
from legkin_ros.errors import JobError, LegkinError

# The generated msg, srv and action subpackages live in colcon's install tree.
__path__ = extend_path(__path__, __name__)
moved.install()

__version__ = "0.2.0"

if TYPE_CHECKING:
    from legkin_ros.connection.connect import connect
    from legkin_ros.connection.connection import Connection
    from legkin_ros.control.faults import Fault, FaultKind
    from legkin_ros.control.goals import GoalError, GoalReason, GoalState
    from legkin_ros.derive.load import from_dh, load
    from legkin_ros.jobs.goal import Goal
    from legkin_ros.kinematics.chain import Chain
    from legkin_ros.kinematics.result import Status
    from legkin_ros.model.robot import Robot

__all__ = [
    "Chain", "Connection", "Fault", "FaultKind", "Goal", "GoalError", "GoalReason", "GoalState",
    "JobError", "LegkinError", "Robot", "Status", "connect", "from_dh", "load",
]  # fmt: skip

# Imported on first use, so that a program that wants only the messages does not start Numba.
_MODULES = {
    "Chain": "kinematics.chain",
    "Connection": "connection.connection",
    "Fault": "control.faults",
    "FaultKind": "control.faults",
    "Goal": "jobs.goal",
    "GoalError": "control.goals",
    "GoalReason": "control.goals",
    "GoalState": "control.goals",
    "Robot": "model.robot",
    "Status": "kinematics.result",
    "connect": "connection.connect",
    "from_dh": "derive.load",
    "load": "derive.load",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return value
