"""The profile's `gait` section: overrides of the gait that leg length and mass imply."""

from legkin_ros.model.section import Positive, Section


class GaitSettings(Section):
    period: Positive | None = None
