"""The profile: what a URDF cannot say about a robot."""

import math
import re
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import AliasChoices, Field, field_validator, model_validator

from legkin_ros.model.parts import AXES, Vector
from legkin_ros.model.profile.dh import DhTable
from legkin_ros.model.profile.gait import GaitSettings
from legkin_ros.model.profile.gripper import GripperSettings
from legkin_ros.model.profile.hardware import Hardware
from legkin_ros.model.profile.limits import Limits
from legkin_ros.model.profile.paper import Paper
from legkin_ros.model.section import BLANK, NonNegative, Positive, Section
from legkin_ros.model.servo_models import SERVO_MODELS

MAX_TIPS = 200
_SECTIONS = (
    "xacro_args",
    "dh",
    "tips",
    "home",
    "limits",
    "gripper",
    "servos",
    "paper",
    "gait",
    "hardware",
)

Direction = Literal["+x", "-x", "+y", "-y", "+z", "-z"]


class Tip(Section):
    """A link; or a point on one, which becomes a link of its own."""

    link: str
    offset: tuple[float, float, float] | None = None  # m, in the link's frame
    name: str | None = None
    axis: Vector | None = None  # along which the tool points, in the link's frame

    @field_validator("axis", mode="before")
    @classmethod
    def _named_axis(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if (name := value.lower().rjust(2, "+")) not in AXES:
            raise ValueError(f"it should be {', '.join(AXES)}, or a vector [x, y, z]")
        return AXES[name]

    @field_validator("axis")
    @classmethod
    def _unit_axis(cls, axis: Vector | None) -> Vector | None:
        if axis is None:
            return None
        if not 0 < (length := math.hypot(*axis)) < math.inf:
            raise ValueError("it should have a length")
        return axis[0] / length, axis[1] / length, axis[2] / length

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"link": value} if isinstance(value, str | int) else value


class ServoSettings(Section):
    """A row of `SERVO_MODELS`, and figures that override it: see `Servo` for each."""

    model: str | None = None
    input: Literal["impedance", "position", "black_box"] | None = None
    kp: Positive | None = None
    kd: NonNegative | None = None
    lag: NonNegative | None = None
    stall_torque: Positive | None = None
    no_load_speed: Positive | None = None
    friction: NonNegative | None = None
    armature: NonNegative | None = None
    delay: float | None = Field(default=None, ge=0, le=1)
    resolution: float | None = Field(default=None, ge=0, le=0.2)
    dead_band: float | None = Field(default=None, ge=0, le=0.2)  # more was meant in degrees
    backlash: float | None = Field(default=None, ge=0, le=0.2)
    correction: float | None = Field(default=None, ge=0, le=0.2)

    @field_validator("model")
    @classmethod
    def _in_the_table(cls, model: str | None) -> str | None:
        """A name as it is printed on the servo will do, such as XL330-M288."""
        if model is None:
            return None
        rows = {name.replace("_", ""): name for name in SERVO_MODELS}
        if row := rows.get(re.sub(r"[\s_-]", "", model.lower())):
            return row
        raise ValueError(f"no servo model {model!r}; the table has {', '.join(SERVO_MODELS)}")


class Servos(ServoSettings):
    """Settings for every joint, and then for single ones."""

    leg_stiffness: Positive | None = None  # kp over (weight on one leg × the leg's length)
    joints: dict[str, ServoSettings] = Field(default_factory=dict)


class Profile(Section):
    """A whole profile. docs/profile.md describes each key."""

    version: Literal[1]
    name: str | None = None
    urdf: str | None = Field(default=None, validation_alias=AliasChoices("urdf", "mjcf"))
    xacro_args: dict[str, str] = Field(default_factory=dict)
    dh: DhTable | None = None
    base: Literal["fixed", "floating"] | None = None
    up: Direction | None = None
    forward: Direction | None = None
    tips: tuple[Tip, ...] = Field(default=(), max_length=MAX_TIPS)
    home: dict[str, float] = Field(default_factory=dict)
    standing_height: Positive | None = None
    stance: float | None = Field(default=None, gt=0, lt=1)
    limits: Limits = Limits()
    inertias: Literal["model", "shapes"] = "model"
    goal_tolerance: Positive | None = None  # rad from its goal at which a joint has arrived
    gripper: GripperSettings | None = None
    servos: Servos = Servos()
    calibration: str | None = None
    paper: Paper | None = None
    gait: GaitSettings = GaitSettings()
    hardware: Hardware | None = None

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_sections(cls, values: Any) -> Any:
        """A section whose lines are all commented out is as good as absent."""
        if not isinstance(values, dict):
            return values
        return {k: v for k, v in values.items() if k not in _SECTIONS or v not in (BLANK, None)}

    @field_validator("xacro_args", mode="before")
    @classmethod
    def _booleans_as_text(cls, arguments: Any) -> Any:
        if not isinstance(arguments, Mapping):
            return arguments
        return {k: str(v).lower() if isinstance(v, bool) else v for k, v in arguments.items()}

    @field_validator("xacro_args")
    @classmethod
    def _no_decimal_comma(cls, arguments: dict[str, str]) -> dict[str, str]:
        """Xacro would evaluate 0,2 as a pair of numbers."""
        for name, value in arguments.items():
            if re.fullmatch(r"[-+]?\d+,\d+", value):
                raise ValueError(f"write {name}: {value} with a decimal point")
        return arguments

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        for first, second in (("urdf", "dh"), ("xacro_args", "dh"), ("standing_height", "stance")):
            if getattr(self, first) and getattr(self, second):
                raise ValueError(f"give {first} or {second}, not both")
        if self.up and self.forward and self.up[1] == self.forward[1]:
            raise ValueError("up and forward must be different axes")
        return self
