"""A reply does not say what model sent it. One model is known to speak this protocol."""

MODEL = "GO-M8010-6"
