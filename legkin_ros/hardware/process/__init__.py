"""The control loop in a process of its own, which alone has the servos' ports."""
