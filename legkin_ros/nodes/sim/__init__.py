"""The sim node."""
