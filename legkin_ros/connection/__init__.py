"""`connect`: any robot from Python, simulated or on servos."""
