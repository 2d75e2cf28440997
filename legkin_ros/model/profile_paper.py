"""The profile's `paper` section: where a pen arm draws."""

from legkin_ros.model.section import Positive, Section


class Paper(Section):
    center: tuple[float, float]  # m, in the base frame
    size: tuple[Positive, Positive]
