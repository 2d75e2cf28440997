"""Measuring a robot: signs and zeros, geometry and lag."""
