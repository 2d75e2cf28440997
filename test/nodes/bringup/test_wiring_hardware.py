import pytest

import legkin_ros as lk
from legkin_ros.nodes.bringup.wiring_hardware import HardwareOptions, hardware_processes


def wired(folder, **arguments):
    processes = hardware_processes(HardwareOptions.parse(arguments), folder)
    return {process.executable: process.parameters for process in processes}


def test_by_default_it_is_disabled_on_real_time_with_clicks_off(tmp_path):
    nodes = wired(tmp_path, robot="pen_arm")
    assert list(nodes) == ["hardware", "ik", "draw", "robot_state_publisher"]
    assert not any(parameters["use_sim_time"] for parameters in nodes.values())
    assert not (nodes["hardware"]["enable"] or nodes["hardware"]["link"] or nodes["ik"]["clicks"])


def test_the_emulator_shares_a_private_link_and_leaves_odom_to_the_walk_node(tmp_path):
    nodes = wired(tmp_path, robot="a1", emulate="true", protocol="unitree_go")
    assert list(nodes) == ["hardware", "emulator", "ik", "walk", "robot_state_publisher"]
    assert nodes["hardware"]["link"] == nodes["emulator"]["link"] == str(tmp_path / "port")
    assert not nodes["emulator"]["publish_tf"]


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ({"robot": "a1"}, "no `hardware:` section"),
        ({"protocol": "feetech"}, "needs emulate or ports"),
        ({"protocol": "fetech", "emulate": "true"}, "did you mean 'feetech'"),
        ({"ports": "one", "emulate": "true"}, "leave out ports"),
        ({"robot": "quadruped", "ports": "one"}, "one port for each bus"),
        ({"ports": " "}, "one port for each bus"),
        ({"nodes": "ik,drow"}, "did you mean 'draw'"),
        ({"nodes": "walk"}, "no node 'walk' in this launch of pen_arm"),
        ({"robot": "quadruped", "ports": "one,"}, "one port for each bus"),
    ],
)
def test_a_mistake_is_said_before_anything_starts(tmp_path, arguments, why):
    with pytest.raises(lk.LegkinError, match=why):
        wired(tmp_path, **arguments)


@pytest.mark.parametrize(
    ("arguments", "nodes"),
    [
        ({"nodes": "hardware"}, ["hardware"]),
        ({"nodes": "hardware", "emulate": "true"}, ["hardware", "emulator"]),
        ({"nodes": "draw, ik"}, ["ik", "draw"]),
        ({"nodes": "ik,robot_state_publisher"}, ["ik", "robot_state_publisher"]),
        ({"nodes": "ik", "rviz": "true"}, ["ik", "robot_state_publisher", "rviz2"]),
        # The laptop need not know the servo table.
        ({"nodes": "ik,walk", "robot": "a1"}, ["ik", "walk"]),
    ],
)
def test_nodes_chooses_what_starts_on_this_computer(tmp_path, arguments, nodes):
    assert list(wired(tmp_path, **arguments)) == nodes
