"""Which processes have a serial port open. Linux shows those of other users only to root."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_PSEUDO_TERMINALS = range(136, 144)  # major device numbers


def is_pseudo_terminal(status: os.stat_result) -> bool:
    """Whether the device with this `status` is the near end of a pseudo-terminal."""
    return os.major(status.st_rdev) in _PSEUDO_TERMINALS


def holders(path: str) -> list[str]:
    """The name and number of each process that has the port at `path` open.

    A process that also has the far end of a pseudo-terminal is what the port leads to, such as an
    emulator, and is left out.
    """
    try:
        device, status = os.path.realpath(path), os.stat(path)
    except OSError:
        return []  # opening it will say why
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has ended, or is another user's
            files = dict(_open_files(process))
            held = any(
                target == device and os.path.samestat(os.stat(process / "fd" / fd), status)
                for fd, target in files.items()
            )
            if held and not (is_pseudo_terminal(status) and _serves(process, files, status)):
                name = (process / "comm").read_text(errors="replace").strip()
                found.append(f"{name} (process {process.name})")
    return found


def _open_files(process: Path) -> Iterator[tuple[str, str]]:
    for entry in os.scandir(process / "fd"):
        with suppress(OSError):
            yield entry.name, os.readlink(entry.path)


def _serves(process: Path, files: dict[str, str], status: os.stat_result) -> bool:
    far_ends = [fd for fd, target in files.items() if target.endswith("/ptmx")]
    notes = "".join((process / "fdinfo" / fd).read_text() for fd in far_ends)
    return str(os.minor(status.st_rdev)) in re.findall(r"tty-index:\s*(\d+)", notes)
