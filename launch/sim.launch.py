"""A robot in MuJoCo or PyBullet:  ros2 launch legkin_ros sim.launch.py robot:=a1 rviz:=true"""

from launch import LaunchDescription

from legkin_ros.nodes.bringup.launching import launch_description
from legkin_ros.nodes.bringup.wiring import SimOptions, sim_processes


def generate_launch_description() -> LaunchDescription:
    return launch_description(SimOptions, sim_processes)
