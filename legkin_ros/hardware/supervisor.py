"""What a loop on real servos needs besides following goals."""

import logging
import re
from typing import Protocol

from legkin_ros.control.controller import Controller
from legkin_ros.control.faults import Fault, FaultKind
from legkin_ros.errors import JobError
from legkin_ros.hardware.diagnostics import Diagnostics, HealthReport
from legkin_ros.hardware.plant import HardwarePlant

_log = logging.getLogger(__name__)


class ServoCare(Protocol):
    """A `Supervisor`, in this process or in the servos' own."""

    def reports(self) -> list[HealthReport]:
        """The health of the buses and of each servo, since the last call."""

    def confirm_rest(self) -> None:
        """Take the user's word that the robot lies in its rest pose. Raises JobError if not."""

    def abort(self, message: str) -> None:
        """Stop as for a fault of the program, which `message` describes."""


class Supervisor:
    """The `ServoCare` of `controller`, which drives `plant`. Call `watch` after each cycle.

    Args:
        enable: try once to switch on, when every servo first answers.
        log_faults: log each fault as it comes and goes.
    """

    def __init__(
        self,
        controller: Controller,
        plant: HardwarePlant,
        *,
        enable: bool = False,
        log_faults: bool = True,
    ) -> None:
        self._controller, self._plant = controller, plant
        self._enable, self._log_faults = enable, log_faults
        self._diagnostics = Diagnostics(plant)
        self._logged = ""

    def watch(self) -> None:
        """Log a new fault, and enable the robot if that is due."""
        if self._log_faults:
            self._log_fault()
        if self._enable and self._plant.answering:
            self._enable_once()

    def reports(self) -> list[HealthReport]:
        return self._diagnostics.reports(self._controller.fault)

    def confirm_rest(self) -> None:
        self._plant.confirm_rest()

    def abort(self, message: str) -> None:
        self._controller.stop(Fault(FaultKind.PROGRAM, "", message))

    def _enable_once(self) -> None:
        self._enable = False
        if self._plant.was_switched:  # a `stop` that came first must stand
            return
        try:
            self._controller.enable()
        except JobError as error:
            _log.error("%s; call the enable service once that is put right", error)
        else:
            _log.info("enabled")

    def _log_fault(self) -> None:
        fault = self._plant.fault
        # A fault's figures change from one reading to the next, which is no news.
        gist = fault and re.sub(r"[0-9]", "", fault)
        if gist != self._logged:
            self._logged = gist
            if fault:
                _log.error("%s", fault)
            else:
                _log.info("the fault has cleared; the robot can be enabled")
