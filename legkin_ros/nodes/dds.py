"""The nodes' settings for Fast DDS."""

import os
from importlib.metadata import version

from legkin_ros.model.resources import SHARE

_JAZZY, _KILTED = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"


def use_our_profile() -> None:
    """Have Fast DDS read config/fastdds.xml, unless the user has chosen a profile or transports."""
    # Jazzy, with rclpy 7, knows only the first name. Kilted warns whenever that one is set.
    name = _KILTED if int(version("rclpy").partition(".")[0]) >= 9 else _JAZZY
    if not any(map(os.environ.get, (name, _JAZZY, "FASTDDS_BUILTIN_TRANSPORTS"))):
        os.environ[name] = str(SHARE / "config/fastdds.xml")
