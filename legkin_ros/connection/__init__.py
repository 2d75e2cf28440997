"""`connect`: any robot from Python, simulated or on servos."""

from typing import TYPE_CHECKING

from legkin_ros.exports import lazy_exports

if TYPE_CHECKING:
    from legkin_ros.connection.connection import Connection as Connection
    from legkin_ros.connection.observation import Observation as Observation
    from legkin_ros.connection.rig import open_rig as open_rig

__getattr__, __all__ = lazy_exports(
    __name__,
    {
        "connection": "Connection",
        "observation": "Observation",
        "rig": "open_rig",
    },
)
