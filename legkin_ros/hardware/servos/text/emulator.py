"""An emulated board with hobby servos, which are slack until its first J line."""

import math

from legkin_ros.hardware.emulator.servo import LIMP, Drive, Members, Shaft
from legkin_ros.hardware.servos.text.frames import LineDecoder


class TextChain:
    """A `ServoChain` that acts as the sketch does: a line has one angle for each of `members`."""

    def __init__(self, members: Members) -> None:
        self._shafts = [shaft for _, shaft in sorted(members, key=lambda member: member[0])]
        self._decoder = LineDecoder()

    def hear(self, data: bytes, now: float) -> list[bytes]:
        for degrees in self._decoder.feed(data):
            if len(degrees) == len(self._shafts):
                for shaft, angle in zip(self._shafts, degrees, strict=True):
                    if shaft.powered:
                        shaft.drive = Drive(math.radians(angle))
        return []

    def tick(self, now: float) -> None:
        """Nothing here depends on time: there is no watchdog and no protection."""

    def power_up(self, shaft: Shaft) -> None:
        shaft.drive = LIMP
