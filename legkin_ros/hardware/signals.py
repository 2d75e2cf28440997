"""Stopping the servos before a signal ends or suspends the program, and never half way."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

# Each of these ends or suspends a process that has not said otherwise.
SUSPENDING = (signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)
ENDING = (
    *(signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGALRM),
    *(signal.SIGUSR1, signal.SIGUSR2, signal.SIGXCPU, signal.SIGVTALRM, signal.SIGPROF),
)
_INTERRUPTING = signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP


class SignalGuard:
    """Stops some servos whenever a signal is about to end or suspend this process.

    A signal that the program handles itself is left to it. Python lets only the main thread
    install handlers, so a guard that is made on any other has no effect of its own.

    Put each cycle's work in `with guard:`, which makes the stop wait for its end. Otherwise the
    rest of that cycle's goals could follow the stop.

    Args:
        stop: called before the process is suspended.
        end: called before it ends; by default `stop`.

    Attributes:
        lock: held during a cycle and during the stop, for work on other threads.
    """

    def __init__(self, stop: Callable[[], None], end: Callable[[], None] | None = None) -> None:
        self._stop, self._end, self.lock = stop, end or stop, threading.RLock()
        self._thread = 0  # that is in the middle of a cycle
        self._pending: list[int] = []
        _guards.append(self)
        _swap(signal.SIG_DFL, _handle)

    def __enter__(self) -> None:
        self.lock.acquire()
        self._thread = threading.get_ident()

    def __exit__(self, *_: object) -> None:
        self._thread = 0
        self.lock.release()
        while self._pending:
            signal.raise_signal(self._pending.pop())

    def remove(self) -> None:
        """Guard no longer."""
        if self in _guards:
            _guards.remove(self)
        if not _guards:
            _swap(_handle, signal.SIG_DFL)

    def postpones(self, number: int) -> bool:
        """Keep the signal `number` for later, if it has interrupted a cycle."""
        if is_cycling := self._thread == threading.get_ident():
            self._pending.append(number)
        return is_cycling

    def act(self, number: int) -> None:
        """Stop the servos for the signal `number`."""
        with self.lock:
            (self._stop if number in SUSPENDING else self._end)()


_guards: list[SignalGuard] = []
# A forked worker has the parent's ports open too, but its end must not stop the robot.
os.register_at_fork(after_in_child=_guards.clear)


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Hold back Ctrl-C and its kin until the block is over, whoever handles them.

    Yields:
        A list that gains the number of each one that comes.
    """
    caught: list[int] = []
    handlers = {}
    try:
        for number in _INTERRUPTING if _in_main_thread() else ():
            if (handler := signal.getsignal(number)) not in (None, signal.SIG_IGN):
                handlers[number] = handler
                signal.signal(number, lambda number, _: caught.append(number))
        yield caught
    finally:
        for number, handler in reversed(handlers.items()):
            signal.signal(number, handler)
        with ExitStack() as later:  # a KeyboardInterrupt must not swallow the others
            for each in set(caught):
                later.callback(signal.raise_signal, each)


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _swap(old: object, new: signal.Handlers | Callable[[int, FrameType | None], None]) -> None:
    for number in (*SUSPENDING, *ENDING) if _in_main_thread() else ():
        if signal.getsignal(number) == old:
            signal.signal(number, new)


def _handle(number: int, _frame: FrameType | None) -> None:
    if any(guard.postpones(number) for guard in _guards):
        return
    try:
        with ExitStack() as stops:  # one that fails must not keep the others from stopping
            for guard in _guards:
                stops.callback(guard.act, number)
    finally:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        signal.signal(number, _handle)  # it was suspended, and has been woken
