"""The profile's `gait` section: overrides of the gait that leg length and mass imply."""

from typing import Annotated

from pydantic import Field

from legkin_ros.model.section import Positive, Section


class GaitSettings(Section):
    period: Annotated[float, Field(ge=0.15, le=2.0)] | None = None  # s, for both pairs of legs
    duty: Annotated[float, Field(ge=0.5, le=0.75)] | None = None  # share of it on the floor
    height: Positive | None = None  # m, of the hips above the feet's centres
    lift: Positive | None = None  # m
    max_forward: Positive | None = None  # m/s
    max_sideways: Positive | None = None  # m/s
    max_yaw_rate: Positive | None = None  # rad/s
    acceleration: Positive | None = None  # m/s²
