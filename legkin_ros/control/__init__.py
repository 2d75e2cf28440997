"""The Plant seam and the trajectory follower that drives it."""
