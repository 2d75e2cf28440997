"""The emulator node."""
