"""One bus: its servos, its driver and its port."""

import math

from legkin_ros.control.clock import Clock
from legkin_ros.hardware.exchange import BusLink
from legkin_ros.hardware.layout import BusLayout
from legkin_ros.hardware.port import Port, PortError, Wait
from legkin_ros.hardware.servos.family import servo_family
from legkin_ros.hardware.servos.text.frames import BOOT_TIME
from legkin_ros.model.profile.families import StopMode
from legkin_ros.model.profile.hardware import Hardware

_RETRY = 0.5  # s between attempts to open a port that is there


class Bus:
    """Args:
    layout: its port and its servos.
    hardware: the profile's section.
    """

    def __init__(self, layout: BusLayout, hardware: Hardware) -> None:
        self.layout = layout
        self.driver = servo_family(layout.protocol).driver(layout, hardware)
        self.link = BusLink(
            Port(layout.port, layout.baud), self.driver.decoder(), hardware.reply_timeout
        )
        self.has_feedback = layout.family.has_feedback
        self.counts_rotor_turns = layout.family.counts_rotor_turns
        self.stop_mode: StopMode = hardware.stop or layout.family.stops[0]
        self.ready_at = -math.inf  # when the far end will be listening
        self._next_attempt = -math.inf

    def connect(self, clock: Clock, wait: Wait) -> None:
        """Open the port if it is closed and was not tried just now. `link.error` says why not."""
        if self.link.port.is_open or clock.now() < self._next_attempt:
            return
        # Looking for a missing port disturbs nobody, and finds it the moment that it appears.
        self._next_attempt = clock.now() + _RETRY * self.link.port.is_there
        try:
            self.link.open(self.driver.greeting(), clock, wait)
        except PortError as error:
            self.link.error = str(error)
        if not self.has_feedback:
            self.ready_at = clock.now() + BOOT_TIME
