"""The models that speak Protocol 1.0, by model number."""

import math

from legkin_ros.hardware.servos.registers.series import ModelEntry

_RPM = math.tau / 60
_AX = ModelEntry("", 1023 / math.radians(300), centre=512, top=1023, speed_unit=0.111 * _RPM)
_MX = ModelEntry("", speed_unit=0.114 * _RPM)

MODELS = {
    12: _AX._replace(name="AX-12A"),
    18: _AX._replace(name="AX-18A"),
    29: _MX._replace(name="MX-28"),
    310: _MX._replace(name="MX-64"),
    320: _MX._replace(name="MX-106"),
}
