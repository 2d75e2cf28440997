import logging
import runpy
from pathlib import Path

import pytest

pytest.importorskip("launch_ros", reason="launch_ros comes only with a ROS install")

from launch import LaunchContext
from launch_ros.utilities import evaluate_parameters

# Importing launch keeps every later logger from propagating, so other tests would miss warnings.
logging.setLoggerClass(logging.Logger)

LAUNCH = Path(__file__).parents[3] / "launch"


@pytest.fixture(autouse=True)
def with_rviz_and_state_publisher_in_the_index(tmp_path, monkeypatch):
    index = tmp_path / "share/ament_index/resource_index/packages"
    index.mkdir(parents=True)
    for package in ("rviz2", "robot_state_publisher"):
        (index / package).touch()
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path), prepend=":")


def nodes(file, **arguments):
    description = runpy.run_path(LAUNCH / file)["generate_launch_description"]()
    context = LaunchContext()
    context.launch_configurations.update(arguments)
    *declarations, function = description.entities
    for declaration in declarations:
        declaration.execute(context)
    return {
        node.node_executable: evaluate_parameters(context, node._Node__parameters)[0]
        for node in function.execute(context)
    }


def test_the_sim_launch_file_keeps_the_types_of_its_parameters():
    started = nodes("sim.launch.py", robot="a1", rviz="true", real_time_factor="2")
    assert list(started) == ["sim", "ik", "walk", "robot_state_publisher", "rviz2"]
    assert started["sim"]["real_time_factor"] == 2.0 and started["sim"]["base"] == ""
    assert started["robot_state_publisher"]["robot_description"].startswith("<?xml")
    assert all(parameters["use_sim_time"] is True for parameters in started.values())


def test_the_hardware_launch_file_runs_on_real_time_with_clicks_off():
    started = nodes("hardware.launch.py", robot="plotter", emulate="true")
    assert set(started) == {"emulator", "hardware", "ik", "draw", "robot_state_publisher"}
    assert started["ik"]["clicks"] is False and started["hardware"]["enable"] is False
    assert not any(parameters["use_sim_time"] for parameters in started.values())
