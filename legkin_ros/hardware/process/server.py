"""The servo process itself. It waits for nothing but its servos and its next cycle."""

import gc
import logging
import os
import select
import signal
import socket
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from legkin_ros.control.controller import Controller
from legkin_ros.control.goals import GoalError, GoalReason
from legkin_ros.control.local import LocalLoop
from legkin_ros.control.plant import State
from legkin_ros.errors import JobError, LegkinError
from legkin_ros.hardware.plant import HardwarePlant
from legkin_ros.hardware.process.messages import Call, CallResult, LoopSettings, News, PlantFacts
from legkin_ros.hardware.process.pipe import ObjectPipe, PeerGoneError
from legkin_ros.hardware.signals import ENDING, SUSPENDING
from legkin_ros.hardware.supervisor import Supervisor
from legkin_ros.sim.dynamics import InverseDynamics

_HALTS = ("stop", "relax", "abort")
_MOST_LETTERS = 50  # beyond these, the log of a program that is not listening is dropped
_PRIORITY = 20  # real-time, but below the kernel's threads for USB interrupts


class _Outbox(logging.Handler):
    """Keeps the log for the program to print, so that no terminal can hold up a cycle."""

    def __init__(self) -> None:
        super().__init__()
        self.letters: list[Any] = []

    def emit(self, record: logging.LogRecord) -> None:
        if len(self.letters) < _MOST_LETTERS:
            record.msg, record.args, record.exc_info = record.getMessage(), None, None
            self.letters.append(record)


class _Server:
    def __init__(
        self, pipe: ObjectPipe, outbox: _Outbox, settings: LoopSettings, plant: HardwarePlant
    ) -> None:
        robot = settings.robot
        self._pipe, self._letters, self._plant = pipe, outbox.letters, plant
        self._controller = controller = Controller(
            robot, plant, InverseDynamics(robot), feed_forward=settings.feed_forward
        )
        # A program that waits for its ports is a node, whose log is all that its user sees.
        self._supervisor = supervisor = Supervisor(
            controller, plant, enable=settings.enable, log_faults=settings.patient
        )
        loop = LocalLoop(controller)
        methods: list[Callable[..., Any]] = [
            *(loop.enable, loop.stop, loop.relax, loop.take, loop.refuse, loop.cancel),
            *(loop.send_setpoint, loop.limit_effort),
            *(supervisor.reports, supervisor.confirm_rest, supervisor.abort),
        ]
        self._methods = {method.__name__: method for method in methods}
        # A job reports its own refusals, so these do not log them.
        self._methods |= {"job_take": controller.take, "job_refuse": controller.refuse}
        self._calls: deque[Call] = deque()
        self._goals_sent: object = None
        self._facts_sent: object = None

    def run(self, goes_on: Callable[[], bool]) -> None:
        # A full collection over all that the imports made would stall a cycle for tens of ms.
        gc.collect()
        gc.freeze()
        with suppress(OSError):  # only root, or a user with an rtprio limit, may
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(_PRIORITY))
        due = time.monotonic()
        while goes_on():
            state = self._controller.cycle()
            self._supervisor.watch()
            self._tell(state)
            due = max(due + self._plant.period, time.monotonic())
            self._serve_until(due)

    def _serve_until(self, due: float) -> None:
        """At least one call is served in each cycle, and a stop as soon as it comes."""
        while True:
            wait = 0.0 if self._calls else max(due - time.monotonic(), 0.0)
            if select.select([self._pipe], [], [], wait)[0]:
                self._collect()
            if self._calls:
                self._run(self._calls.popleft())
            if time.monotonic() >= due:
                return

    def _collect(self) -> None:
        for call in self._pipe.receive():
            if call.name in _HALTS:
                self._run(call)
                # The robot is disabled now, so it refuses whatever else was waiting.
                while self._calls:
                    self._run(self._calls.popleft(), voided=True)
            elif self._calls and call.name == self._calls[-1].name == "send_setpoint":
                # Setpoints that queued up would be followed late, and long after the last one.
                merged = call.arguments[0].after(*self._calls[-1].arguments)
                self._calls[-1] = Call(call.name, (merged,))
            else:
                self._calls.append(call)

    def _run(self, call: Call, voided: bool = False) -> None:
        try:
            if voided and call.name == "enable":
                raise GoalError(GoalReason.STOPPED, "not enabled: a stop came after the request")
            reply = CallResult(call.serial, self._methods[call.name](*call.arguments))
        except LegkinError as error:
            reply = _failure(call.serial, error)
        if call.serial:
            self._letters.append(reply)
            self._tell(None)

    def _tell(self, state: State | None) -> None:
        controller, plant = self._controller, self._plant
        if (facts := (controller.robot, plant.period)) != self._facts_sent:
            self._facts_sent = facts
            self._letters.insert(0, PlantFacts(facts[0], plant.servos, facts[1], plant.unmeasured))
        status = controller.status()
        goals, same = status.goals, status.goals is self._goals_sent
        news = News(replace(status, goals={}) if same else status, same, state, self._letters)
        if self._pipe.send(news, block=False):
            self._goals_sent = goals
            self._letters.clear()


def _failure(serial: int, error: LegkinError) -> CallResult:
    return CallResult(serial, str(error), JobError if isinstance(error, JobError) else LegkinError)


def main() -> None:
    """Serve a program until either ends. The arguments are a socket's descriptor, and its ID."""
    signals: list[int] = []
    for number in (*ENDING, *SUSPENDING):
        signal.signal(number, lambda number, _: signals.append(number))
    program, outbox = int(sys.argv[2]), _Outbox()
    pipe = ObjectPipe(socket.socket(fileno=int(sys.argv[1])))
    logging.basicConfig(handlers=[outbox], level=logging.INFO)
    with suppress(PeerGoneError):
        select.select([pipe], [], [])
        settings = next(pipe.receive())
        try:
            with HardwarePlant(settings.robot, settings.ports, patient=settings.patient) as plant:
                # The socket stays open after the program's death if it had forked a child.
                _Server(pipe, outbox, settings, plant).run(
                    lambda: not signals and os.getppid() == program
                )
        except LegkinError as error:
            pipe.send(News(None, False, None, [_failure(0, error)]))


if __name__ == "__main__":
    main()
