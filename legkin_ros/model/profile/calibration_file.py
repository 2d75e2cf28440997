"""What the calibration file holds: what was measured on one particular machine."""

from typing import Literal

from pydantic import Field

from legkin_ros.model.section import NonNegative, Positive, Section


class JointCalibration(Section):
    sign: Literal[-1, 1] | None = None  # these two override the profile's servo table
    zero: float | None = None
    lag: NonNegative | None = None  # s
    origin: tuple[float, float, float] | None = None  # m; replaces the xyz of the model's origin
    angle_offset: float | None = None  # the model's true position = reported position + this
    stiffness: Positive | None = None  # N·m/rad or N/m; replaces the servo's kp
    backlash: NonNegative | None = None  # rad or m: all the motion that is lost at a reversal


class Calibration(Section):
    version: Literal[1]
    joints: dict[str, JointCalibration] = Field(default_factory=dict)
