"""A plant's health as named reports, in the shape of ROS diagnostics."""

import math
from dataclasses import dataclass
from enum import IntEnum

from legkin_ros.hardware.bus import Bus
from legkin_ros.hardware.plant import HardwarePlant
from legkin_ros.hardware.servos.driver import Reading

_WARM = 10.0  # °C below the limit


class Level(IntEnum):
    """How bad things are, numbered as in diagnostic_msgs/DiagnosticStatus."""

    OK = 0
    WARN = 1
    ERROR = 2


@dataclass(frozen=True)
class HealthReport:
    """The fields of one diagnostic_msgs/DiagnosticStatus: of the buses, or of one joint."""

    level: Level
    name: str
    hardware_id: str
    message: str
    values: dict[str, str]


class Diagnostics:
    """Each call reports on the time since the one before."""

    def __init__(self, plant: HardwarePlant) -> None:
        self._plant = plant
        self._time = plant.clock.now()
        self._counts = {reading: (reading.heard, reading.lost) for reading in plant.readings}

    def reports(self, stopped_by: str = "") -> list[HealthReport]:
        """One for the whole robot, then one for each servo. `stopped_by` is a past fault."""
        plant = self._plant
        fault = plant.fault or stopped_by
        level = Level.ERROR if fault else Level.WARN if plant.timing.problem else Level.OK
        values = {
            "enabled": str(plant.enabled),
            "rate_hz": _number(plant.timing.rate),
            "nominal_rate_hz": _number(1 / plant.period),
            "bus_time_ms": _number(1e3 * plant.timing.bus_time),
        }
        message = fault or plant.timing.problem or ("enabled" if plant.enabled else "disabled")
        now = plant.clock.now()
        elapsed, self._time = now - self._time, now
        return [
            HealthReport(level, "buses", plant.robot.name, message, values),
            *(self._servo(b, r, elapsed, fault) for b in plant.buses for r in b.driver.readings),
        ]

    def _servo(self, bus: Bus, reading: Reading, elapsed: float, fault: str) -> HealthReport:
        channel = reading.channel
        heard, lost = self._counts[reading]
        self._counts[reading] = reading.heard, reading.lost
        trouble = str(self._plant.monitor.faults[channel.index] or "")
        if not trouble and fault.startswith(f"{channel.name} "):
            trouble = fault
        if trouble:
            level, message = Level.ERROR, trouble
        elif not bus.has_feedback:
            level, message = Level.WARN, "no feedback: joint_states repeats the command"
            message += reading.caution and f"; it {reading.caution}"
        elif reading.lost > lost:
            level, message = Level.WARN, "losing frames"
        elif reading.temperature > channel.max_temperature - _WARM:
            level, message = Level.WARN, "getting hot"
        else:
            level, message = Level.OK, "ok"
        measured = bus.has_feedback and not reading.missed and not bus.link.error
        values = {
            "rate_hz": _number((reading.heard - heard) / elapsed if elapsed else math.nan),
            "latency_ms": _number(1e3 * reading.latency if measured else math.nan),
            "lost_frames": _number(reading.lost if bus.has_feedback else math.nan, 0),
            "temperature_c": _number(reading.temperature if measured else math.nan, 0),
            "fault": trouble,
        }
        return HealthReport(
            level, channel.name, f"{bus.layout.port} ID {channel.id}", message, values
        )


def _number(value: float, decimals: int = 2) -> str:
    return "unknown" if math.isnan(value) else f"{value:.{decimals}f}"
