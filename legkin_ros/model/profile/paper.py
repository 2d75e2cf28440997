"""The profile's `paper` section: where a pen arm draws, how fast, and how it lifts its pen."""

from typing import Self

from pydantic import model_validator

from legkin_ros.model.section import NonNegative, Positive, Section


class Lift(Section):
    """The joint that takes the pen off the paper."""

    joint: str
    up: float
    down: float
    seconds: Positive = 0.15  # from one to the other
    pause: NonNegative = 0.05  # s after each move, for a slow servo to arrive

    @model_validator(mode="after")
    def _moves(self) -> Self:
        if self.up == self.down:
            raise ValueError("up and down must differ")
        return self


class Paper(Section):
    center: tuple[float, float]  # m, in the base frame
    size: tuple[Positive, Positive]
    height: float | None = None  # by default, that of the lowered pen in the home pose
    pen: str | None = None  # the tip that draws, if the robot has several
    lift: Lift | None = None
    speed: Positive = 0.08  # m/s
    travel_speed: Positive = 0.15  # m/s, with the pen up
    acceleration: Positive = 1.6  # m/s²
    joint_acceleration: Positive = 20.0  # rad/s², or m/s² for a slide
