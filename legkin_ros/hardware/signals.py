"""Stopping the servos before a signal ends or suspends the program."""

import signal
import threading
from collections.abc import Callable
from types import FrameType

# Each of these ends or suspends a process that has not said otherwise.
SUSPENDING = (signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)
ENDING = (
    *(signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGALRM),
    *(signal.SIGUSR1, signal.SIGUSR2, signal.SIGXCPU, signal.SIGVTALRM, signal.SIGPROF),
)

_stops: list[Callable[[], None]] = []


def stop_on_signals(stop: Callable[[], None]) -> Callable[[], None]:
    """Call `stop` first whenever a signal is about to end or suspend this process.

    A signal that the program handles itself is left to it. Python lets only the main thread
    install handlers, so on any other this does nothing.

    Returns:
        A function that undoes this.
    """
    _stops.append(stop)
    _swap(signal.SIG_DFL, _handle)

    def undo() -> None:
        if stop in _stops:
            _stops.remove(stop)
        if not _stops:
            _swap(_handle, signal.SIG_DFL)

    return undo


def _swap(old: object, new: signal.Handlers | Callable[[int, FrameType | None], None]) -> None:
    if threading.current_thread() is threading.main_thread():
        for number in (*SUSPENDING, *ENDING):
            if signal.getsignal(number) == old:
                signal.signal(number, new)


def _handle(number: int, _frame: FrameType | None) -> None:
    try:
        for stop in _stops[:]:
            stop()
    finally:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        signal.signal(number, _handle)  # it was suspended, and has been woken
