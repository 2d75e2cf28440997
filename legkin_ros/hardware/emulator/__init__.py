"""Servos imitated register by register, on pseudo-terminals, with a simulator as their physics."""
