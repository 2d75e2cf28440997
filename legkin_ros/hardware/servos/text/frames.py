"""Lines of text for a microcontroller: `J <q1> <q2> …`, in degrees with two decimals."""

import re
from collections.abc import Sequence

from legkin_ros.hardware.servos.framing import FrameError

BOOT_TIME = 2.0  # s; opening the port resets an Arduino, which hears nothing meanwhile
MAX_DEGREES = 99999.99
LONGEST = 512

_LINE = re.compile(rb"J((?: -?[0-9]{1,5}\.[0-9]{2})+)\r?\n")


def encode(degrees: Sequence[float]) -> bytes:
    """The line for these angles in `degrees`. Raises FrameError if one does not fit."""
    if not degrees or not all(abs(angle) <= MAX_DEGREES for angle in degrees):
        raise FrameError(f"a J line needs angles within ±{MAX_DEGREES}°, not {list(degrees)}")
    return f"J {' '.join(f'{angle:z.2f}' for angle in degrees)}\n".encode()


def decode(line: bytes) -> list[float]:
    """The angles of one whole `line`, in degrees. Raises FrameError if it is damaged."""
    match = _LINE.fullmatch(line)
    if not match:
        raise FrameError(f"not a J line: {line[:40]!r}")
    return [float(angle) for angle in match[1].split()]


class LineDecoder:
    """Takes bytes as they come and gives the angles of each valid line. Never raises."""

    def __init__(self) -> None:
        self._held = b""

    def feed(self, data: bytes) -> list[list[float]]:
        """The angles, in degrees, of each line that `data` completes."""
        *lines, rest = (self._held + data).split(b"\n")
        self._held = rest[-LONGEST:]
        # A J starts a line afresh, whatever came before it.
        candidates = (line[line.rfind(b"J") :] + b"\n" for line in lines)
        return [decode(line) for line in candidates if _LINE.fullmatch(line)]
