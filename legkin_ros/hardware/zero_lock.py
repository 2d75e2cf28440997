"""Remembers that a motor lost count of its rotor turns, until the user confirms the rest pose."""

import hashlib
import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


class ZeroLock:
    """Kept in a file as well, so that restarting the driver does not pass for a confirmation."""

    def __init__(self, ports: Iterable[str]) -> None:
        key = hashlib.sha256(repr((os.getuid(), sorted(ports))).encode()).hexdigest()[:16]
        folder = Path(os.environ.get("XDG_RUNTIME_DIR") or tempfile.gettempdir())
        self._path = folder / f"legkin-rest-{key}"
        self._who = "a motor" if self._path.exists() else ""

    @property
    def fault(self) -> str:
        return self._who and (
            f"{self._who} may have lost power, and with it the count of its rotor turns; put the "
            "robot in its rest pose, then call confirm_rest or run `legkin home --at-rest`"
        )

    def begin(self, joint: str, lasting: bool) -> None:
        self._who = self._who or joint
        if lasting:
            with suppress(OSError):  # nothing may get in the way of stopping
                self._path.touch()

    def end(self) -> None:
        self._who = ""
        self._path.unlink(missing_ok=True)
