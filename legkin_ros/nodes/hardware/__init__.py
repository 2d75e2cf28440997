"""The hardware node."""
