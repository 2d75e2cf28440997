"""What an inertial measurement unit reports."""

from dataclasses import dataclass

from legkin_ros.model.transforms import Array


@dataclass(frozen=True, slots=True, eq=False)
class Imu:
    """A reading at the root link's origin, along its axes."""

    time: float
    gyro: Array  # rad/s
    accel: Array  # m/s²; at rest it points up, with the size of gravity
