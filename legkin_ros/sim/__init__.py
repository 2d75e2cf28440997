"""Simulated plants: MuJoCo and PyBullet."""

from typing import TYPE_CHECKING

from legkin_ros.exports import lazy_exports

if TYPE_CHECKING:
    from legkin_ros.sim.collision import CollisionChecker as CollisionChecker
    from legkin_ros.sim.dynamics import InverseDynamics as InverseDynamics
    from legkin_ros.sim.engine import Engine as Engine
    from legkin_ros.sim.simulator import Simulator as Simulator

__getattr__, __all__ = lazy_exports(
    __name__,
    {
        "collision": "CollisionChecker",
        "dynamics": "InverseDynamics",
        "engine": "Engine",
        "simulator": "Simulator",
    },
)
