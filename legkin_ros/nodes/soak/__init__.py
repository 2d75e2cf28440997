"""A bad day for the simulated system, in a ROS domain of its own."""
