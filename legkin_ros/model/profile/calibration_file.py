"""What the calibration file holds: what was measured on one particular machine."""

from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from legkin_ros.model.profile.paper import PaperCalibration
from legkin_ros.model.section import NonNegative, Positive, Section

Curve = tuple[tuple[float, float], ...]


class JointCalibration(Section):
    """What was measured of one joint. Positions are in rad, or m for a slide."""

    sign: Literal[-1, 1] | None = None  # these two override the profile's servo table
    zero: float | None = None
    lag: NonNegative | None = None  # s
    origin: tuple[float, float, float] | None = None  # m; replaces the xyz of the model's origin
    angle_offset: float | None = None  # the model's true position = reported position + this
    stiffness: Positive | None = None  # N·m/rad or N/m; replaces the servo's kp
    backlash: NonNegative | None = None  # rad or m: all the motion that is lost at a reversal
    # Rows of a hobby servo's angle as the sketch is told it, in rad, and the joint's position then.
    # It takes the place of sign, zero and gear.
    curve: Curve | None = Field(default=None, min_length=2, max_length=1000)

    @field_validator("curve")
    @classmethod
    def _one_way(cls, curve: Curve | None) -> Curve | None:
        if curve:
            angles, positions = np.diff(curve, axis=0).T
            if (angles <= 0).any() or not ((positions > 0).all() or (positions < 0).all()):
                raise ValueError(
                    "the servo's angles must rise, and the joint only rise or only fall"
                )
        return curve


class Calibration(Section):
    """A whole calibration file."""

    version: Literal[1]
    joints: dict[str, JointCalibration] = Field(default_factory=dict)
    paper: PaperCalibration | None = None
