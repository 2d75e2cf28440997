"""A robot on servos:  ros2 launch legkin_ros hardware.launch.py robot:=quadruped emulate:=true"""

from launch import LaunchDescription

from legkin_ros.nodes.bringup.launching import launch_description
from legkin_ros.nodes.bringup.wiring_hardware import HardwareOptions, hardware_processes


def generate_launch_description() -> LaunchDescription:
    return launch_description(HardwareOptions, hardware_processes)
