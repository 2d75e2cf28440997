"""Where an emulator's ports appear."""

import time
from collections.abc import Sequence
from pathlib import Path

from legkin_ros.errors import LegkinError
from legkin_ros.hardware.layout import hardware_of
from legkin_ros.model.robot import Robot

_START_TIME = 5.0  # s by which an emulator may trail a driver that was started with it


def link_paths(robot: Robot, links: Sequence[Path]) -> list[Path]:
    """A path for each bus. One path for several buses gets each bus's name after a dash."""
    names = list(hardware_of(robot).buses)
    if len(links) == 1 < len(names):
        return [Path(f"{links[0]}-{name}") for name in names]
    if len(links) != len(names):
        raise LegkinError(f"give one link, or one for each bus ({', '.join(names)})")
    return list(links)


def await_links(links: Sequence[Path]) -> None:
    """Give an emulator that is starting a few seconds to put its ports there."""
    deadline = time.monotonic() + _START_TIME
    while not all(map(Path.exists, links)) and time.monotonic() < deadline:
        time.sleep(0.02)
