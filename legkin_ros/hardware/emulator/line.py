"""The adapter and its cable: a pseudo-terminal that can be as bad as a real one."""

import array
import fcntl
import os
import random
import tty
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from serial.serialposix import TCGETS2

from legkin_ros.errors import LegkinError
from legkin_ros.hardware.emulator.servo import ServoChain
from legkin_ros.hardware.servos.registers.emulator import RegisterChain


@dataclass(frozen=True)
class Noise:
    """What an adapter and its cable do to the frames."""

    echo: bool = False  # the host hears all that it sends
    split: bool = False  # replies come in pieces
    corrupt: float = 0.0  # the share of frames, in either direction, with one bit flipped
    drop: float = 0.0  # the share with one byte missing


class SerialLine:
    """Reached through the symbolic link `path`, which is there only while it is plugged in.

    Args:
        baud: the servos hear nothing at any other rate; None to have them hear at all rates.
    """

    def __init__(self, path: Path, chain: ServoChain, baud: int | None, noise: Noise, seed: int):
        self.path, self.chain, self.baud, self.noise = path, chain, baud, noise
        self.fd = self._far_fd = -1
        self.muted = False  # the servos obey, but their replies never arrive
        self.tap: Callable[[bytes], None] | None = None  # sees all that the host sends
        self.damaged = 0  # frames
        self._random = random.Random(seed)
        self._outgoing: deque[bytes] = deque()

    @property
    def has_more(self) -> bool:
        """Whether replies are still waiting to be sent to the host."""
        return bool(self._outgoing)

    def plug_in(self) -> None:
        """Make the port appear."""
        if self.path.exists() or (self.path.is_symlink() and not self._is_ours()):
            raise LegkinError(f"{self.path} is there already; give the link another name")
        self.fd, self._far_fd = os.openpty()
        tty.setraw(self._far_fd)
        os.set_blocking(self.fd, False)
        self.path.unlink(missing_ok=True)
        # Not /dev/pts/N: if this process is killed, that name passes to somebody's terminal.
        self.path.symlink_to(f"/proc/{os.getpid()}/fd/{self._far_fd}")

    def hang_up(self) -> None:
        """Make the port vanish, as when the adapter is unplugged."""
        if self.fd >= 0:
            if self._is_ours():
                self.path.unlink()
            os.close(self.fd)
            os.close(self._far_fd)
            self.fd = self._far_fd = -1
            self._outgoing.clear()

    def receive(self, now: float) -> None:
        """Take what the host has sent, and have the servos act on it."""
        try:
            data = os.read(self.fd, 4096)
        except BlockingIOError:
            return
        if self.tap:
            self.tap(data)
        replies = []
        rate = self.baud and self._host_baud()
        if isinstance(self.chain, RegisterChain):  # each of these can be set to a rate of its own
            self.chain.host_baud, rate = rate, self.baud
        if rate == self.baud:
            replies = [self._damage(reply) for reply in self.chain.hear(self._damage(data), now)]
        stream = data * self.noise.echo + b"".join(() if self.muted else replies)
        while stream:
            size = self._random.randint(1, 9) if self.noise.split else len(stream)
            self._outgoing.append(stream[:size])
            stream = stream[size:]

    def transmit(self) -> None:
        """Send the next piece, if there is one."""
        if self._outgoing:
            with suppress(BlockingIOError):  # nobody is reading, so the bytes are lost
                os.write(self.fd, self._outgoing.popleft())

    def _damage(self, frame: bytes) -> bytes:
        noise, chance = self.noise, self._random.random()
        if chance >= noise.corrupt + noise.drop or not frame:
            return frame
        self.damaged += 1
        at = self._random.randrange(len(frame))
        flipped = bytes([frame[at] ^ 1 << self._random.randrange(8)])
        return frame[:at] + flipped * (chance < noise.corrupt) + frame[at + 1 :]

    def _host_baud(self) -> int:
        settings = array.array("i", [0] * 64)
        fcntl.ioctl(self.fd, TCGETS2, settings)
        return settings[10]  # c_ospeed of struct termios2

    def _is_ours(self) -> bool:
        return self.path.is_symlink() and self.path.readlink().match("/proc/*/fd/*")
