"""The walk node."""
