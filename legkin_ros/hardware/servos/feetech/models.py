"""The models that have the STS memory table, by model number."""

from legkin_ros.hardware.servos.registers.series import ModelEntry

MODELS = {777: ModelEntry("STS3215"), 2825: ModelEntry("STS3250")}

# The low byte of a model number names its series. These two share one table, except that only an
# STS has a value of its torque switch that damps.
SERIES = {8: "SMS", 9: "STS"}
