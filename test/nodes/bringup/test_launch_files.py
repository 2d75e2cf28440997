"""The launch files' own code, in an interpreter that sees only the standard library.

Ubuntu's `ros2` runs under the system's Python. The ROS wheels have no `launch`, so here its classes
only record their arguments; test_launching.py uses the real ones wherever they are installed.
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from ament_index_python.packages import get_package_prefix

LAUNCH = Path(__file__).parents[3] / "launch"

PROGRAM = """
import json, logging, runpy, sys
from types import SimpleNamespace as Record

file, prefix, given = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
sys.modules |= {
    "ament_index_python.packages": Record(get_package_prefix=lambda _: prefix),
    "launch": Record(LaunchContext=Record, LaunchDescription=list),
    "launch.actions": Record(
        DeclareLaunchArgument=lambda name, default_value, description: (name, default_value),
        OpaqueFunction=lambda function: function,
    ),
    "launch.logging": Record(get_logger=logging.getLogger),
    "launch_ros.actions": Record(Node=dict),
    "launch_ros.parameter_descriptions": Record(ParameterValue=lambda value, value_type: value),
}
*arguments, nodes = runpy.run_path(file)["generate_launch_description"]()
try:
    print(json.dumps(nodes(Record(launch_configurations=dict(arguments) | given))))
except RuntimeError as error:
    sys.exit(str(error))
"""


def launch(file, prefix=None, **arguments):
    prefix = prefix or get_package_prefix("legkin_ros")
    command = [sys.executable, "-I", "-S", "-c", PROGRAM, LAUNCH / file, prefix]
    return subprocess.run([*command, json.dumps(arguments)], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("file", "arguments", "names"),
    [
        ("sim.launch.py", {"robot": "a1"}, ["sim", "ik", "walk"]),
        ("hardware.launch.py", {"robot": "plotter", "nodes": "ik,draw"}, ["ik", "draw"]),
    ],
)
def test_a_launch_file_needs_none_of_our_dependencies(file, arguments, names):
    done = launch(file, namespace="left", state_publisher="false", **arguments)
    assert (done.returncode, done.stderr) == (0, "")
    nodes = json.loads(done.stdout)
    assert [node["executable"] for node in nodes] == names
    for node in nodes:
        assert node["namespace"] == "left" and ["/tf", "tf"] in node["remappings"]
        assert node["parameters"][0]["robot"] == arguments["robot"]
        assert node["parameters"][0]["use_sim_time"] is (file == "sim.launch.py")


def test_a_bad_argument_is_one_line():
    done = launch("sim.launch.py", rviz="maybe")
    assert done.returncode == 1
    assert done.stderr.startswith("legkin: rviz:=maybe") and done.stderr.count("\n") == 1


def test_missing_dependencies_are_one_line(tmp_path):
    program = (LAUNCH.parent / "tools/executable.py").read_text()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/legkin").write_text(f"#!{sys.executable} -S\n{program}")
    (tmp_path / "bin/legkin").chmod(0o755)
    done = launch("hardware.launch.py", prefix=tmp_path)
    assert done.returncode == 1
    assert "Run: make setup" in done.stderr and done.stderr.count("\n") == 1
