"""Hiwonder servos cannot say what model they are, so each is taken for an LX-16A."""

import math

from legkin_ros.hardware.servos.registers.series import ModelEntry

LX_16A = ModelEntry("LX-16A", 1000 / math.radians(240), centre=500, top=1000)
