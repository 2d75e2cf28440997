"""Simulated plants: MuJoCo and PyBullet."""
