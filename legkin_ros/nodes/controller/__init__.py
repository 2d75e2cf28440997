"""The control loop's topics and services, and their client."""
