"""Gait, foot placement and state estimation."""

from typing import TYPE_CHECKING

from legkin_ros.exports import lazy_exports

if TYPE_CHECKING:
    from legkin_ros.walking.gait import Gait as Gait, Twist as Twist
    from legkin_ros.walking.walker import Walker as Walker

__getattr__, __all__ = lazy_exports(
    __name__,
    {
        "gait": "Gait Twist",
        "walker": "Walker",
    },
)
