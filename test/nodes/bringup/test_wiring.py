import xml.etree.ElementTree as ET

import pytest

import legkin_ros as lk
from legkin_ros.nodes.bringup.wiring import SimOptions, sim_processes


def wired(folder, **arguments):
    processes = sim_processes(SimOptions.parse({"state_publisher": "false", **arguments}), folder)
    return {process.executable: process.parameters for process in processes}


@pytest.mark.parametrize(
    ("arguments", "nodes"),
    [
        ({"robot": "pen_arm"}, ["sim", "ik", "draw"]),
        ({"robot": "a1"}, ["sim", "ik", "walk"]),
        ({"robot": "a1", "base": "fixed"}, ["sim", "ik"]),
    ],
)
def test_the_robot_decides_which_nodes_start_and_who_has_the_transform(tmp_path, arguments, nodes):
    parameters = wired(tmp_path, **arguments)
    assert list(parameters) == nodes
    assert parameters["sim"]["publish_tf"] == ("walk" not in nodes)
    assert all(values["use_sim_time"] is True for values in parameters.values())


def test_a_scene_file_reaches_the_nodes_by_its_full_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "desk.yaml").write_text("version: 1")
    scenes = {values["scene"] for values in wired(tmp_path, scene="desk.yaml").values()}
    assert scenes == {str(tmp_path / "desk.yaml")}


def test_robot_state_publisher_gets_the_whole_robot(tmp_path):
    parameters = wired(tmp_path, robot="a1", state_publisher="True")["robot_state_publisher"]
    links = ET.fromstring(parameters["robot_description"]).findall("link")
    assert {link.get("name") for link in links} == set(lk.load("a1").links)
    assert parameters["publish_frequency"] == 100.0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"robot": "a2"}, "a1"),
        ({"engine": "mujoko"}, "did you mean 'mujoco'"),
        ({"scene": "desk.yml"}, "no such scene file"),
        ({"rviz": "maybe"}, "rviz:=maybe"),
        ({"real_time_factor": "0,5"}, "real_time_factor:=0,5"),
        ({"namespace": "1st"}, "no digit first"),
        ({"click_tip": "pan"}, "did you mean 'pen'"),
        ({"engin": "mujoco"}, "did you mean 'engine'"),
    ],
)
def test_a_bad_argument_is_named_before_anything_starts(tmp_path, arguments, message):
    with pytest.raises(lk.LegkinError, match=message):
        wired(tmp_path, **arguments)
