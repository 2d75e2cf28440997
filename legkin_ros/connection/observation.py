"""What `Connection.read` returns."""

from dataclasses import dataclass

from legkin_ros.control.imu import Imu
from legkin_ros.model.transforms import Array
from legkin_ros.sim.engine import Contact


@dataclass(frozen=True, eq=False)
class Observation:
    """One reading of the robot. Arrays follow `joint_names`.

    Attributes:
        time: s, on the robot's own clock.
        position: rad, or m for a slide. Servos with no feedback repeat their command.
        velocity: rad/s or m/s.
        effort: N·m or N; NaN where the servos cannot measure it.
        imu: of a simulated robot with a floating base; otherwise None.
        contacts: where a simulated robot touches the floor or its scene; None on real servos.
    """

    time: float
    position: Array
    velocity: Array
    effort: Array
    imu: Imu | None = None
    contacts: list[Contact] | None = None
