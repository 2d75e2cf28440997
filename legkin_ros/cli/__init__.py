"""The legkin command."""
