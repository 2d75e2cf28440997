"""The ROS nodes and their wiring: the only code that imports ROS."""
