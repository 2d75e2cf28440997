"""Keeping Ctrl-C and its kin from cutting short what must be done whole."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Hold back the signals that end or suspend a program until the block is over.

    Yields:
        A list that gains the number of each one that comes.
    """
    caught: list[int] = []
    in_main = threading.current_thread() is threading.main_thread()  # only there do handlers run
    handlers = {}
    try:
        for number in _SIGNALS if in_main else ():
            if (handler := signal.getsignal(number)) not in (None, signal.SIG_IGN):
                handlers[number] = handler
                signal.signal(number, lambda number, _: caught.append(number))
        yield caught
    finally:
        for number, handler in reversed(handlers.items()):
            signal.signal(number, handler)
        for each in dict.fromkeys(caught):
            signal.raise_signal(each)
