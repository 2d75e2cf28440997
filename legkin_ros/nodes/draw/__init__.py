"""The draw node."""
