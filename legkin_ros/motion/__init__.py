"""Goals turned into timed joint trajectories."""

from typing import TYPE_CHECKING

from legkin_ros.exports import lazy_exports

if TYPE_CHECKING:
    from legkin_ros.motion.planner import Move as Move, Planner as Planner
    from legkin_ros.motion.request import MoveRequest as MoveRequest
    from legkin_ros.motion.route import Present as Present
    from legkin_ros.motion.targets import RefusedError as RefusedError, Target as Target
    from legkin_ros.motion.trajectory import Trajectory as Trajectory

__getattr__, __all__ = lazy_exports(
    __name__,
    {
        "planner": "Planner Move",
        "request": "MoveRequest",
        "route": "Present",
        "targets": "Target RefusedError",
        "trajectory": "Trajectory",
    },
)
