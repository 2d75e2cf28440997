"""The table of real servos that `servos: {model: NAME}` picks from.

Figures are at the output shaft, in SI units, and are named as the fields of `Servo`. Each row lists
what a maker has published or somebody has measured; the rest is guessed by the rules in `figures`.
docs/servo_models.md names the sources.
"""

import math
from dataclasses import dataclass
from typing import Any, Literal

CORRECTION = 0.08  # rad: covers the sag of a small arm whose servos are half as stiff as stated

_COUNT = math.tau / 4096
_MICROSECOND = math.radians(0.1)  # of a hobby servo's pulse

# The guesses. All but the first are in the middle of what was measured on the other servos.
_FULL_TORQUE_AT = 0.12  # rad from the goal
_LEAST_LAG = 0.03  # s, damping over stiffness
_SPIN_UP = 0.03  # s, the rotor's inertia over its back-EMF damping
_FRICTION = 0.03  # of the stall torque


@dataclass(frozen=True)
class ServoModel:
    """One row.

    Attributes:
        kind: a "bus" servo takes a goal position and reports its own; a "hobby" servo reports
            nothing; an "impedance" motor takes gains, a speed and a torque too.
        known: the figures that have a source.
        gear: the reduction that `hardware.joints` counts in its `gear`, and these figures include.
    """

    kind: Literal["bus", "hobby", "impedance"]
    known: dict[str, float]
    gear: float = 1.0

    def figures(self) -> dict[str, Any]:
        """Every field of `Servo` that the model decides: the known ones, and guesses."""
        if self.kind == "impedance":
            return {"input": "impedance", "armature": 0.005} | self.known
        stall, hobby = self.known["stall_torque"], self.kind == "hobby"
        kp = self.known.get("kp", stall / _FULL_TORQUE_AT)
        drag = stall / self.known["no_load_speed"]
        guesses = {
            "kp": kp,
            "kd": max(drag, kp * _LEAST_LAG),
            "armature": drag * _SPIN_UP,
            "friction": stall * _FRICTION,
            "delay": 0.02 if hobby else 0.01,  # a hobby servo gets a pulse only every 20 ms
            "resolution": _MICROSECOND if hobby else _COUNT,
            "backlash": math.radians(1.0 if hobby else 0.5),
            "correction": 0.0 if hobby else CORRECTION,
        }
        return {"input": "position", "feedback": not hobby} | guesses | self.known


def _row(
    kind: Literal["bus", "hobby"], stall_torque: float, no_load_speed: float, **known: float
) -> ServoModel:
    return ServoModel(kind, {"stall_torque": stall_torque, "no_load_speed": no_load_speed} | known)


_STS = {"delay": 0.02, "resolution": _COUNT, "dead_band": 2 * _COUNT, "backlash": 0.0148}
_STS_MOTOR = {"kd": 0.61, "friction": 0.052, "armature": 0.028}
_AX_COUNT = math.radians(300) / 1023

SERVO_MODELS: dict[str, ServoModel] = {
    # The STS3215's stiffness is at P = 16, as lerobot leaves it. The factory's P = 32 doubles it.
    "sts3215": _row("bus", 1.91, 4.4, kp=8.9, **_STS_MOTOR, **_STS),
    "sts3215_5v": _row("bus", 1.59, 3.7, kp=6.0, **_STS_MOTOR, **_STS),
    "sts3215_12v": _row("bus", 2.94, 4.7, kp=22, kd=1.06, friction=0.196, armature=0.032, **_STS),
    "xl330_m288": _row(
        "bus", 0.52, 10.8, kp=0.55, kd=0.041, friction=0.013, armature=0.0018, resolution=_COUNT
    ),
    "xl430_w250": _row("bus", 1.5, 6.4, kp=5.5, resolution=_COUNT),
    "xm430_w350": _row("bus", 4.1, 4.8, kp=19, resolution=_COUNT, backlash=math.radians(0.25)),
    "ax12a": _row("bus", 1.5, 6.2, kp=9, resolution=_AX_COUNT, dead_band=2 * _AX_COUNT),
    "lx16a": _row("bus", 1.67, 6.5, resolution=math.radians(0.24)),
    "sg90": _row("hobby", 0.18, 10.5, dead_band=7 * _MICROSECOND),
    "mg996r": _row("hobby", 1.08, 7.5, dead_band=5 * _MICROSECOND),
    "ds3218": _row("hobby", 2.11, 7.5, dead_band=math.radians(0.4)),
    "go_m8010_6": ServoModel("impedance", {"stall_torque": 23.7, "no_load_speed": 30}, gear=6.33),
}
