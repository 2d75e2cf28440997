"""The models of the SCS series, by model number. Each spreads its counts over its own angle."""

import math

from legkin_ros.hardware.servos.registers.series import ModelEntry

MODELS = {
    0x0504: ModelEntry("SCS0009", 1023 / math.radians(300), centre=512, top=1023),
    0x050F: ModelEntry("SCS15", 1023 / math.radians(220), centre=512, top=1023),
}
