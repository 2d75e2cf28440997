"""A log that a paused terminal cannot hold up."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread

_LAST_WORDS = 2.0  # s that the terminal is given at the end


@contextmanager
def unblocked_stderr() -> Iterator[None]:
    """Pass standard error through a pipe, which drops what does not fit instead of waiting.

    ROS writes its log with the GIL held, so after Ctrl-S one warning would freeze the whole node.
    """
    terminal = os.dup(2)
    if os.isatty(terminal):
        os.environ.setdefault("RCUTILS_COLORIZED_OUTPUT", "1")
    tap, pipe = os.pipe()
    os.set_blocking(pipe, False)
    os.dup2(pipe, 2)
    os.close(pipe)

    def pass_on() -> None:
        with suppress(OSError), open(terminal, "wb", closefd=False) as out:
            for data in iter(lambda: os.read(tap, 65536), b""):
                out.write(data)
                out.flush()

    thread = Thread(target=pass_on, name="stderr", daemon=True)
    thread.start()
    try:
        yield
    finally:
        with suppress(OSError):
            sys.stderr.flush()
        os.dup2(terminal, 2)
        thread.join(_LAST_WORDS)
