"""The control loop in this process, where time passes only while somebody waits."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress

from legkin_ros.control.admission import Admitted
from legkin_ros.control.clock import ClockPace
from legkin_ros.control.controller import Controller
from legkin_ros.control.goals import GoalError, GoalReport
from legkin_ros.control.link import Job
from legkin_ros.control.plant import State
from legkin_ros.control.setpoints import Setpoint
from legkin_ros.control.status import LoopStatus
from legkin_ros.errors import JobError
from legkin_ros.model.parts import Servo
from legkin_ros.motion.trajectory import Trajectory

_log = logging.getLogger(__name__)


class LocalLoop:
    """A `ControlLoop` over `controller`: for simulators, and emulated servos in lockstep."""

    age = 0.0
    trouble = ""

    def __init__(self, controller: Controller) -> None:
        self.controller, self.robot = controller, controller.robot
        self.listeners: list[Callable[[State], None]] = []
        self.pace = ClockPace()

    @property
    def status(self) -> LoopStatus:
        return self.controller.status()

    @property
    def goals(self) -> Mapping[str, GoalReport]:
        return self.controller.goals

    @property
    def state(self) -> State | None:
        return self.controller.state

    @property
    def period(self) -> float:
        return self.controller.plant.period

    @property
    def servos(self) -> tuple[Servo, ...]:
        return self.controller.plant.servos

    def refresh(self) -> Job[None]:
        yield from ()

    def send(self, trajectory: Trajectory, tag: str, start: float | None = None) -> None:
        with suppress(GoalError):
            self.controller.submit(trajectory, tag, start)

    def take(self, admitted: Admitted, tag: str, start: float | None) -> None:
        try:
            self.controller.take(admitted, tag, start)
        except GoalError as error:
            _log.warning("%s", error)

    def refuse(self, tag: str, error: JobError) -> None:
        _log.warning("%s", self.controller.refuse(tag, error))

    def cancel(self, tag: str) -> None:
        self.controller.cancel(tag)

    def send_setpoint(self, setpoint: Setpoint) -> None:
        with suppress(GoalError):
            self.controller.send_setpoint(setpoint)

    def limit_effort(self, joint: int, effort: float | None) -> None:
        self.controller.limit_effort(joint, effort)

    def enable(self) -> None:
        self.controller.enable()
        self.robot = self.controller.robot

    def stop(self) -> None:
        self.controller.stop()

    def relax(self) -> None:
        self.controller.relax()

    def wait(self, seconds: float) -> None:
        with suppress(GoalError):  # a fault shows in the status
            self.controller.run(seconds, self._tell if self.listeners else None)

    def _tell(self, state: State) -> None:
        for listener in self.listeners:
            listener(state)
