"""The ik node."""
