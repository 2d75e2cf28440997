"""A program's end of its servo process."""

import atexit
import logging
import math
import os
import select
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from queue import SimpleQueue
from tempfile import TemporaryFile
from threading import RLock, Thread
from typing import Any

from legkin_ros.control.admission import Admitted, admit
from legkin_ros.control.clock import ClockPace
from legkin_ros.control.goals import GoalError, GoalKind, GoalReason, GoalReport
from legkin_ros.control.link import Job
from legkin_ros.control.plant import State
from legkin_ros.control.setpoints import Setpoint
from legkin_ros.control.status import LoopStatus
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.hardware.diagnostics import HealthReport
from legkin_ros.hardware.plant import HardwarePlant
from legkin_ros.hardware.process.messages import Call, CallResult, LoopSettings, News, PlantFacts
from legkin_ros.hardware.process.pipe import ObjectPipe, PeerGoneError, socket_pair
from legkin_ros.hardware.signals import SignalGuard
from legkin_ros.motion.trajectory import Trajectory

_SILENT_AFTER = 30.0  # s; far longer than any bus may take to find a servo missing
_GRACE = 30.0  # s in which it must have stopped the servos and ended


class LoopProcess:
    """A `ControlLoop` and `ServoCare` in a process of its own, started with `settings`.

    That process has its own session, so the terminal's signals and Ctrl-S do not reach it. It stops
    the servos and ends when this one does, however that comes about. Its clock is
    `time.monotonic`. A thread that calls `wait` or anything that returns an answer takes `lock`.

    Raises:
        LegkinError: if the servo table is wrong, or a port cannot be opened.
    """

    def __init__(self, settings: LoopSettings) -> None:
        self.robot = settings.robot
        self.listeners: list[Callable[[State], None]] = []
        self.pace = ClockPace()
        self.state: State | None = None
        self.lock = RLock()
        self._settings = settings
        self._status: LoopStatus | None = None
        self._serials, self._replies = count(1), dict[int, CallResult]()
        self._ended, self._heard = "", math.inf
        self._records: SimpleQueue[logging.LogRecord | None] = SimpleQueue()
        self._logger = Thread(target=self._log, name="servo log", daemon=True)
        self._logger.start()
        self._errors = TemporaryFile()  # noqa: SIM115
        ours, theirs = socket_pair()
        with theirs:
            self.process = subprocess.Popen(
                [
                    *(sys.executable, "-P", "-m", "legkin_ros.hardware.process.server"),
                    *map(str, (theirs.fileno(), os.getpid())),
                ],
                stdin=subprocess.DEVNULL,
                stdout=self._errors,
                stderr=self._errors,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                env=os.environ | _environment(),
            )
        self._pipe = ObjectPipe(ours)
        self._guard = SignalGuard(lambda: self._post(Call("stop")))
        atexit.register(self.close)
        try:
            self._post(settings)
            self._until(lambda: self._status is not None or 0 in self._replies)
            if reply := self._replies.get(0):
                _result(reply)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Stop the servos, and wait until the ports are free."""
        atexit.unregister(self.close)
        self._guard.remove()
        self._ended = self._ended or "the connection is closed"
        self._pipe.close()
        try:
            self.process.wait(_GRACE)
        except subprocess.TimeoutExpired:
            self.process.kill()
        self._errors.close()
        self._records.put(None)
        self._logger.join(1.0)

    def fileno(self) -> int:
        """Readable when there is news."""
        return self._pipe.fileno()

    @property
    def status(self) -> LoopStatus:
        if self._status is None or self._ended:
            raise GoalError(GoalReason.NOT_READY, self.trouble)
        return self._status

    @property
    def goals(self) -> Mapping[str, GoalReport]:
        return self.status.goals

    @property
    def age(self) -> float:
        return time.monotonic() - self._status.time if self._status else 0.0

    @property
    def trouble(self) -> str:
        silence = time.monotonic() - self._heard
        # If news is waiting, it is this process that was held up, as by Ctrl-Z.
        if self._ended or silence < _SILENT_AFTER or self._has_news(0.0):
            return self._ended
        return f"the servo process has said nothing for {silence:.0f} s"

    def refresh(self) -> Job[None]:
        asked = time.monotonic()
        while not self._ended and self.status.time < asked > time.monotonic() - _SILENT_AFTER:
            yield

    def send(self, trajectory: Trajectory, tag: str, start: float | None = None) -> None:
        try:
            admitted = admit(self.robot, trajectory, planned=GoalKind.of(tag).planned)
        except JobError as error:
            self._post(Call("job_refuse", (tag, JobError(str(error)))))
        else:
            self._post(Call("job_take", (admitted, tag, start)))

    def take(self, admitted: Admitted, tag: str, start: float | None) -> None:
        self._post(Call("take", (admitted, tag, start)))

    def refuse(self, tag: str, error: JobError) -> None:
        plain = error if isinstance(error, GoalError) else JobError(str(error))
        self._post(Call("refuse", (tag, plain)))

    def cancel(self, tag: str) -> None:
        self._post(Call("cancel", (tag,)))

    def send_setpoint(self, setpoint: Setpoint) -> None:
        self._post(Call("send_setpoint", (setpoint,)))

    def limit_effort(self, joint: int, effort: float | None) -> None:
        self._call("limit_effort", joint, effort)

    def enable(self) -> None:
        self._call("enable")

    def stop(self) -> None:
        self._call("stop")

    def relax(self) -> None:
        self._call("relax")

    def reports(self) -> list[HealthReport]:
        return self._call("reports")

    def confirm_rest(self) -> None:
        self._call("confirm_rest")

    def abort(self, message: str) -> None:
        self._call("abort", message)

    def wait(self, seconds: float) -> None:
        if self._ended:
            time.sleep(seconds)
            return
        if self._has_news(seconds):
            self._heard = time.monotonic()
        with self.lock:
            try:
                for news in () if self._ended else self._pipe.receive():
                    self._hear(news)
            except PeerGoneError:
                self._mourn()

    def _has_news(self, seconds: float) -> bool:
        with suppress(OSError, ValueError):  # another thread has closed it
            return bool(select.select([self._pipe], [], [], seconds)[0])
        return False

    def _post(self, message: Call | LoopSettings) -> None:
        with suppress(PeerGoneError):  # `wait` finds that out too, after its last words
            self._pipe.send(message)

    def _call(self, name: str, *arguments: object) -> Any:
        serial = next(self._serials)
        self._post(Call(name, arguments, serial))
        self._until(lambda: serial in self._replies)
        return _result(self._replies.pop(serial))

    def _until(self, condition: Callable[[], bool]) -> None:
        with self.lock:
            while not condition():
                self.wait(0.05)
                if self.trouble and not condition():
                    raise GoalError(GoalReason.NOT_READY, self.trouble)

    def _hear(self, news: News) -> None:
        if status := news.status:
            self._status = replace(status, goals=self.goals) if news.same_goals else status
        for letter in news.letters:
            if isinstance(letter, CallResult):
                self._replies[letter.serial] = letter
            elif isinstance(letter, PlantFacts):
                self.robot, self.servos, self.period, self.unmeasured = letter
            else:
                self._records.put(letter)
        if news.state:
            self.state = news.state
            for listener in self.listeners:
                listener(news.state)

    def _mourn(self) -> None:
        status = self.process.wait()
        self._errors.seek(0)
        words = self._errors.read().decode(errors="replace").strip()
        self._ended = f"the servo process ended with status {status}" + (words and f":\n{words}")
        if status < 0 and self._status:  # it was killed, and so has not stopped the servos
            robot, ports = self._settings.robot, self._settings.ports
            with suppress(LegkinError), HardwarePlant(robot, ports) as plant:
                if self._status.state.enabled:
                    plant.stop_abandoned()

    def _log(self) -> None:
        """In a thread, since a paused terminal would hold up whoever prints."""
        for record in iter(self._records.get, None):
            if (logger := logging.getLogger(record.name)).isEnabledFor(record.levelno):
                logger.handle(record)


def _environment() -> dict[str, str]:
    # It imports what this process does. Its matrices are tiny: a pool of threads would only spin.
    folders = (os.path.abspath(folder) for folder in sys.path)
    return {"PYTHONPATH": os.pathsep.join(folders), "OPENBLAS_NUM_THREADS": "1"}


def _result(reply: CallResult) -> Any:
    if reply.error:
        raise reply.error(reply.value)
    return reply.value
