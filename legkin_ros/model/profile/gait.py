"""The profile's `gait` section: overrides of the gait that the legs, mass and sensors imply."""

from typing import Annotated, Literal

from pydantic import Field

from legkin_ros.model.section import Positive, Section

GaitKind = Literal["trot", "crawl", "tripod"]


class GaitSettings(Section):
    """Whatever is left out is worked out from the robot."""

    kind: GaitKind | None = None
    imu: bool | None = None  # false if the robot has none
    period: Annotated[float, Field(ge=0.15, le=30.0)] | None = None  # s, in which each leg steps
    duty: Annotated[float, Field(ge=0.5, le=0.9)] | None = None  # share of it on the floor
    height: Positive | None = None  # m, of the hips above the feet's centres
    lift: Positive | None = None  # m
    max_forward: Positive | None = None  # m/s
    max_sideways: Positive | None = None  # m/s
    max_yaw_rate: Positive | None = None  # rad/s
    acceleration: Positive | None = None  # m/s²
