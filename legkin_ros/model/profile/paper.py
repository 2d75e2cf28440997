"""The profile's `paper` section: where an arm draws, how fast, and how it lifts its pen."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from legkin_ros.model.section import NonNegative, Positive, Section

Metres = Annotated[float, Field(ge=-1e3, le=1e3)]
Side = Annotated[float, Field(gt=0, le=1e3)]
# The bounds catch millimetres and degrees, which would otherwise be taken at their word.
Small = Annotated[float, Field(ge=0, le=0.1)]
Radians = Annotated[float, Field(ge=-6.3, le=6.3)]


class Lift(Section):
    """How the pen leaves the paper: by a `joint` of its own, or else by `height` with the arm."""

    joint: str | None = None
    up: float = 0.0
    down: float = 0.0
    height: Annotated[float, Field(ge=0.001, le=0.2)] = 0.005  # m along the paper's normal
    seconds: Positive = 0.15  # from one to the other
    pause: NonNegative = 0.05  # s after each move, for a slow servo to arrive

    @model_validator(mode="after")
    def _moves(self) -> Self:
        given = self.model_fields_set
        if len(given & {"joint", "up", "down"}) in (1, 2):
            raise ValueError("give joint, up and down together; or height, to lift with the arm")
        if self.joint is not None and "height" in given:
            raise ValueError("give joint or height, not both")
        if self.joint is not None and self.up == self.down:
            raise ValueError("up and down must differ")
        return self


class Paper(Section):
    """Where the paper lies, and how the pen moves over it."""

    center: tuple[Metres, Metres]  # in the base frame
    size: tuple[Side, Side]
    height: Metres | None = None  # of the centre; by default, that of the lowered pen at home
    rpy: tuple[Radians, Radians, Radians] = (0.0, 0.0, 0.0)  # its z is the side that is drawn on
    pen: str | None = None  # the tip that draws, if the robot has several
    lift: Lift | None = None
    press: Small = 0.0  # m below the surface at which a sprung pen is aimed
    give: Small = 0.001  # m that the pen can be pushed in before it digs
    tolerance: Annotated[float, Field(ge=1e-4, le=0.1)] = 0.001  # m off its line: stray ink
    speed: Positive = 0.08  # m/s
    travel_speed: Positive = 0.15  # m/s, with the pen up
    acceleration: Positive = 1.6  # m/s²
    joint_acceleration: Positive = 20.0  # rad/s², or m/s² for a slide

    @model_validator(mode="after")
    def _presses_within_its_give(self) -> Self:
        if self.press >= self.give:
            raise ValueError("press must be less than give, the travel of the pen's spring")
        return self


class PaperCalibration(Section):
    """Where the paper was found to be. These replace the profile's."""

    center: tuple[Metres, Metres]
    height: Metres
    rpy: tuple[Radians, Radians, Radians]
    size: tuple[Side, Side] | None = None
