"""A serial port that explains its failures and finds its adapter again after an unplug."""

import errno
import fcntl
import os
import select
import termios
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import serial

from legkin_ros.control.clock import Clock
from legkin_ros.errors import LegkinError
from legkin_ros.hardware.port_holders import holders, is_pseudo_terminal

BY_ID = Path("/dev/serial/by-id")
# SerialException is an OSError. What flushing an unplugged port raises is not.
_FAILURES = (OSError, termios.error)

# Given descriptors and a time-out in seconds: those that are readable, or none once it has passed.
Wait = Callable[[list[int], float], list[int]]


def wait_readable(fds: list[int], timeout: float) -> list[int]:
    """The `Wait` of real time."""
    return select.select(fds, [], [], timeout)[0]


class PortError(LegkinError):
    """A port that cannot be opened or has gone; the message says what to do."""


class Device(NamedTuple):
    """An adapter, whatever path leads to it."""

    name: str
    created: int = 0  # tells a pseudo-terminal from earlier ones of the same number


class Port:
    """Closes itself on any failure: while it is held, an adapter comes back under a new name.

    Args:
        path: of the device, or of a link to it.
        baud: bits a second.
    """

    def __init__(self, path: str, baud: int) -> None:
        self.path = path
        self.baud = baud
        self.fd = -1
        self.device: Device | None = None  # once it has been opened
        self._lasting_path = os.path.expanduser(path)
        self._serial = serial.Serial(exclusive=True)

    @property
    def is_open(self) -> bool:
        """Whether this process holds the port."""
        return self.fd >= 0

    @property
    def is_there(self) -> bool:
        """Whether the device exists, open or not."""
        return os.path.exists(self._lasting_path)

    def open(self) -> None:
        """Take the port for this process alone. Raises PortError, with advice, if that fails."""
        # Looked for first: opening would already change the rate under the other program.
        if others := holders(self._lasting_path):
            who = " and ".join(others)
            raise PortError(f"{self.path}: busy; close the other program that has it open: {who}")
        try:
            self._serial.port, self._serial.baudrate = self._lasting_path, self.baud
            self._serial.open()
        except (*_FAILURES, ValueError) as error:
            raise PortError(f"{self.path}: {self._advice(error)}") from None
        self.fd = self._serial.fileno()
        self._lasting_path = _by_id(self._lasting_path)
        status = os.fstat(self.fd)
        if is_pseudo_terminal(status):
            # Not barred to others: the bar would outlive a killed driver, and keep out the next.
            self.device = Device(f"pts-{os.minor(status.st_rdev)}", status.st_ctime_ns)
        else:
            self.device = Device(Path(_by_id(os.path.realpath(self._lasting_path))).name)
            with suppress(OSError):  # pyserial's own lock binds only those who ask for it
                fcntl.ioctl(self.fd, termios.TIOCEXCL)
        # Pseudo-terminals and CH34x adapters refuse this, and work without it.
        with suppress(ValueError, NotImplementedError, OSError):
            self._serial.set_low_latency_mode(True)

    def close(self) -> None:
        """Let go of the port, if it is open."""
        if self.is_open:
            with suppress(OSError):
                fcntl.ioctl(self.fd, termios.TIOCNXCL)
        self.fd = -1
        with suppress(*_FAILURES):
            self._serial.close()

    def discard_input(self) -> None:
        """Drop what has arrived and was not read."""
        try:
            self._serial.reset_input_buffer()
        except _FAILURES as error:
            raise self._lost(error) from None

    def send(self, data: bytes) -> None:
        """Hand `data` to the adapter. Never blocks."""
        try:
            # Not pyserial's write, which spins or waits when the adapter takes no more.
            if data and os.write(self.fd, data) < len(data):
                raise BlockingIOError
        except _FAILURES as error:
            raise self._lost(error) from None

    def receive(self) -> bytes:
        """What has arrived. Call it only when `fd` is readable."""
        try:
            data = os.read(self.fd, 4096)
        except BlockingIOError:
            return b""
        except OSError as error:
            raise self._lost(error) from None
        if not data:  # how Linux shows a device that has gone
            raise self._lost(EOFError())
        return data

    def gather(self, seconds: float, clock: Clock, wait: Wait) -> bytes:
        """All that arrives within `seconds` on `clock`."""
        heard, deadline = b"", clock.now() + seconds
        while wait([self.fd], max(0.0, left := deadline - clock.now())):
            heard += self.receive()
            if left <= 0:
                break
        return heard

    def wire_time(self, size: int) -> float:
        """Seconds that so many bytes take, with their start and stop bits."""
        return 10 * size / self.baud

    def _lost(self, error: Exception) -> PortError:
        stuck = isinstance(error, BlockingIOError)
        if stuck:  # or closing would wait for stale commands to be sent
            with suppress(*_FAILURES):
                self._serial.reset_output_buffer()
        self.close()
        what = "takes no more data" if stuck else "was unplugged"
        return PortError(f"{self.path}: the adapter {what}; check its cable")

    def _advice(self, error: Exception) -> str:
        code = getattr(error, "errno", None)
        if code in (errno.ENOENT, errno.ENODEV, errno.ENXIO):
            return f"no such port; plug the adapter in, and look for its name in {BY_ID}"
        if code in (errno.EACCES, errno.EPERM):
            return "permission denied; run `sudo usermod -aG dialout $USER` and log in again"
        if code in (errno.EAGAIN, errno.EBUSY):
            return (
                "busy; close the other program that has it open "
                "(another legkin, a serial monitor or ModemManager)"
            )
        return f"not a serial port that can run at {self.baud} baud ({error})"


def _by_id(path: str) -> str:
    """The name that follows this very adapter from one plug-in to the next, if it has one."""
    device = os.path.realpath(path)
    return next((str(name) for name in BY_ID.glob("*") if os.path.realpath(name) == device), path)
