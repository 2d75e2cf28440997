"""Servo buses as a plant, and their emulators."""
