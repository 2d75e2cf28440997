"""Forward and inverse kinematics of serial chains."""

from typing import TYPE_CHECKING

from legkin_ros.exports import lazy_exports

if TYPE_CHECKING:
    from legkin_ros.kinematics.chain import Chain as Chain
    from legkin_ros.kinematics.result import Status as Status

__getattr__, __all__ = lazy_exports(
    __name__,
    {
        "chain": "Chain",
        "result": "Status",
    },
)
