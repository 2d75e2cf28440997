"""The profile: what a URDF cannot say about a robot."""

from typing import Literal

from legkin_ros.model.profile_dh import DhTable
from legkin_ros.model.profile_gait import GaitSettings
from legkin_ros.model.profile_hardware import Hardware
from legkin_ros.model.profile_paper import Paper
from legkin_ros.model.section import Section


class Profile(Section):
    version: Literal[1]
    urdf: str | None = None
    dh: DhTable | None = None
    paper: Paper | None = None
    gait: GaitSettings = GaitSettings()
    hardware: Hardware | None = None
