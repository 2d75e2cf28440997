"""A robot on servos:  ros2 launch legkin_ros hardware.launch.py robot:=quadruped emulate:=true"""

from pathlib import Path
from runpy import run_path

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    """The arguments and the nodes."""
    shared = run_path(str(Path(__file__).resolve().with_name("description.py")))
    return shared["describe"]("--hardware")
