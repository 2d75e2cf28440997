"""Moving, drawing and walking: each written once, against a link to the control loop."""

from typing import TYPE_CHECKING

from legkin_ros.exports import lazy_exports

if TYPE_CHECKING:
    from legkin_ros.jobs.draw import DrawJob as DrawJob
    from legkin_ros.jobs.goal import Goal as Goal
    from legkin_ros.jobs.grip import Jaws as Jaws
    from legkin_ros.jobs.move import Mover as Mover

__getattr__, __all__ = lazy_exports(
    __name__,
    {
        "draw": "DrawJob",
        "goal": "Goal",
        "grip": "Jaws",
        "move": "Mover",
    },
)
