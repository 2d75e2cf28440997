"""A robot in MuJoCo or PyBullet:  ros2 launch legkin_ros sim.launch.py robot:=a1 rviz:=true"""

from pathlib import Path
from runpy import run_path

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    """The arguments and the nodes."""
    shared = run_path(str(Path(__file__).resolve().with_name("description.py")))
    return shared["describe"]()
