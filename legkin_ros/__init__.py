"""Inverse kinematics, simulation and servo drivers for legs and arms."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

from legkin_ros import moved
from legkin_ros.errors import LegkinError

# The generated msg, srv and action subpackages live in colcon's install tree.
__path__ = extend_path(__path__, __name__)
moved.install()

if TYPE_CHECKING:
    from legkin_ros.derive.load import from_dh, load
    from legkin_ros.kinematics.chain import Chain
    from legkin_ros.kinematics.result import Status
    from legkin_ros.model.robot import Robot

__all__ = ["Chain", "LegkinError", "Robot", "Status", "from_dh", "load"]

# Imported on first use, so that a program that wants only the messages does not start Numba.
_MODULES = {
    "Chain": "kinematics.chain",
    "Robot": "model.robot",
    "Status": "kinematics.result",
    "from_dh": "derive.load",
    "load": "derive.load",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return value
