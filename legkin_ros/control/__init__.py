"""The Plant seam and the trajectory follower that drives it."""

from typing import TYPE_CHECKING

from legkin_ros.exports import lazy_exports

if TYPE_CHECKING:
    from legkin_ros.control.controller import Controller as Controller
    from legkin_ros.control.faults import Fault as Fault, FaultKind as FaultKind
    from legkin_ros.control.goals import (
        GoalError as GoalError,
        GoalReason as GoalReason,
        GoalState as GoalState,
    )
    from legkin_ros.control.link import ControlLoop as ControlLoop, LoopLink as LoopLink
    from legkin_ros.control.local import LocalLoop as LocalLoop
    from legkin_ros.control.plant import Command as Command, Plant as Plant, State as State
    from legkin_ros.control.status import LoopState as LoopState, LoopStatus as LoopStatus

__getattr__, __all__ = lazy_exports(
    __name__,
    {
        "controller": "Controller",
        "faults": "Fault FaultKind",
        "goals": "GoalError GoalReason GoalState",
        "link": "ControlLoop LoopLink",
        "local": "LocalLoop",
        "plant": "Command Plant State",
        "status": "LoopState LoopStatus",
    },
)
