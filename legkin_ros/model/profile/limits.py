"""The profile's `limits` section, which takes the place of the model's own limits."""

from typing import Annotated

from pydantic import Field

from legkin_ros.model.section import Section

Position = Annotated[float, Field(ge=-1e6, le=1e6)]
Magnitude = Annotated[float, Field(ge=1e-6, le=1e9)]


class JointLimits(Section):
    """In radians and N·m for a hinge, and in metres and N for a slide."""

    lower: Position | None = None
    upper: Position | None = None
    velocity: Magnitude | None = None
    acceleration: Magnitude | None = None
    effort: Magnitude | None = None


class Limits(JointLimits):
    """Limits for every joint, and then for single ones."""

    joints: dict[str, JointLimits] = Field(default_factory=dict)

    def of(self, joint: str) -> dict[str, float]:
        """The limits that are stated for the joint of this name, by key."""
        shared = self.model_dump(exclude={"joints"}, exclude_none=True)
        return shared | self.joints.get(joint, JointLimits()).model_dump(exclude_none=True)
