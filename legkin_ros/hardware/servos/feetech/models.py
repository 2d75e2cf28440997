"""The models that have the STS memory table, by model number."""

from legkin_ros.hardware.servos.registers.series import ModelEntry

MODELS = {777: ModelEntry("STS3215"), 2825: ModelEntry("STS3250")}

# The low byte of a model number names its series. All models of these two share one table.
SERIES = {8: "SMS", 9: "STS"}
