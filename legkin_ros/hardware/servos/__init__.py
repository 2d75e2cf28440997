"""The families of servos. Each is a folder with its frames, driver, emulator and table of models.

To add one, give its folder a `FAMILY`, and its name a line in `model.profile.families.FAMILIES`.
"""
