"""The profile and the calibration file, section by section."""
