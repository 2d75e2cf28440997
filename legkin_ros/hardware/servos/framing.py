"""Finding frames in a stream of bytes that may be split, damaged or mixed with noise."""

from collections.abc import Callable
from typing import Generic, TypeVar

from legkin_ros.errors import LegkinError

Frame = TypeVar("Frame")


class FrameError(LegkinError):
    """Bytes that are not a valid frame, or values that no frame can carry."""


class Decoder(Generic[Frame]):
    """Takes bytes as they come and gives the whole, valid frames among them. Never raises.

    Args:
        header: how every frame starts.
        prefix: how many of a frame's first bytes `measure` needs.
        measure: the length of the frame that starts at a place in the data.
        decode: one whole frame's meaning; raises FrameError if it has none.
        longest: a frame that claims to be longer is noise, and is not waited for.
        is_summed: the frames are checked by a plain sum. If one loses a byte, the first byte of the
            next can make its sum right, and only `skipped` gives that away.
    """

    def __init__(
        self,
        header: bytes,
        prefix: int,
        measure: Callable[[bytes, int], int],
        decode: Callable[[bytes], Frame],
        longest: int,
        is_summed: bool = False,
    ) -> None:
        self._header, self._prefix, self._measure = header, prefix, measure
        self._decode, self._longest = decode, longest
        self.is_summed = is_summed
        self._held = b""
        self.skipped = 0  # bytes that belonged to no frame

    def clear(self) -> None:
        """Forget an unfinished frame, and the count of skipped bytes."""
        self._held, self.skipped = b"", 0

    def feed(self, data: bytes) -> list[Frame]:
        """The frames that `data` completes."""
        return self._scan(self._held + data, more_to_come=True)

    def finish(self) -> list[Frame]:
        """Give up on an unfinished frame, and return the whole ones that it was hiding."""
        return self._scan(self._held, more_to_come=False)

    def _scan(self, data: bytes, more_to_come: bool) -> list[Frame]:
        header, prefix, measure, decode = self._header, self._prefix, self._measure, self._decode
        frames = []
        at, end, used = 0, len(data), 0
        while at < end:
            start = data.find(header, at)
            if start < 0:
                at = self._header_begins(data, at) if more_to_come else end
                break
            length = measure(data, start) if start + prefix <= end else prefix
            # A header may start anywhere in a bad frame, so those cost one byte, not their length.
            at, stop = start + 1, start + length
            if stop <= end:
                try:
                    frames.append(decode(data[start:stop]))
                except FrameError:
                    continue
                at = stop
                used += length
            elif more_to_come and length <= self._longest:
                at = start
                break
        self._held = data[at:]
        self.skipped += at - used
        return frames

    def _header_begins(self, data: bytes, at: int) -> int:
        """Where, from `at` on, the data ends in the first bytes of a header."""
        tail = range(max(at, len(data) - len(self._header) + 1), len(data))
        return next((i for i in tail if self._header.startswith(data[i:])), len(data))
