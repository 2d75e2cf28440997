"""Gait, foot placement and state estimation."""
