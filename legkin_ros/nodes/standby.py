"""A thread that stands in for a node's executor while a callback keeps that busy."""

import logging
import math
import time
import traceback
from collections.abc import Callable
from threading import Event, Thread

_PATIENCE = 0.01  # s
_log = logging.getLogger(__name__)


class Standby:
    """Calls `urgent` every 10 ms for as long as nobody calls `check_in`."""

    def __init__(self, urgent: Callable[[], None]) -> None:
        self._urgent, self._closed, self._seen = urgent, Event(), math.inf
        self._thread = Thread(target=self._watch, name="standby", daemon=True)
        self._thread.start()

    def check_in(self) -> None:
        """Say that the executor is free."""
        self._seen = time.monotonic()

    def close(self) -> None:
        """End the thread."""
        self._closed.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._closed.wait(_PATIENCE):
            if time.monotonic() - self._seen > _PATIENCE:
                try:
                    self._urgent()
                except Exception:
                    _log.error("a request failed; the node goes on\n%s", traceback.format_exc())
