"""The profile's `gripper` section."""

from legkin_ros.model.profile.limits import Magnitude, Position
from legkin_ros.model.section import Section


class GripperSettings(Section):
    """Whatever is left out is worked out. In rad and N·m for a hinge, and m and N for a slide."""

    joint: str | None = None
    open: Position | None = None
    closed: Position | None = None
    effort: Magnitude | None = None
